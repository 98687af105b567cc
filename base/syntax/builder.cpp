// The limits on a document's size and depth, and the check for repeated keys.
#include "base/syntax/builder.h"

#include <boost/container/small_vector.hpp>
#include <functional>
#include <utility>

#include "base/text.h"

namespace rankcast::syntax {
namespace {

// Two million nodes with short texts. A list that grows takes half as much again for a moment.
constexpr Bytes kLargestDocument = 240 * kMiB;

/// Sorts hashes, which on a map of a million keys is several times as fast as filling a hash table.
void check_keys(const std::vector<Node>& values) {
  boost::container::small_vector<std::pair<std::size_t, const Node*>, 32> hashed;
  hashed.reserve(values.size());
  for (const Node& value : values) hashed.emplace_back(std::hash<std::string>()(value.key()), &value);
  std::ranges::sort(hashed);
  for (auto first = hashed.begin(); first != hashed.end(); ++first) {
    for (auto other = first + 1; other != hashed.end() && other->first == first->first; ++other) {
      const Node& repeat = *other->second;
      if (repeat.key() != first->second->key()) continue;
      fail(repeat.place(), "the key {} is repeated (first on line {}); keep one of them",
           excerpt(repeat.key()), first->second->place().line);
    }
  }
}

}  // namespace

void Builder::key(std::string_view name, int offset) {
  key_ = name;
  key_offset_ = offset;
  has_key_ = true;
}

Node& Builder::add(Node::Kind kind, std::string_view scalar, int offset) {
  Place at = place(has_key_ ? key_offset_ : offset);
  Node* const added = open_.empty() ? &(root_ = Node(kind, std::string(scalar), std::move(at)))
                                    : &open_.back()->emplace(key_, kind, scalar, std::move(at));
  has_key_ = false;

  size_ += Bytes{static_cast<std::int64_t>(sizeof(Node) + added->key().size() + scalar.size())};
  if (size_ > kLargestDocument)
    fail(added->place(), "the document is over the limit of about two million values; split it");
  if (added->is_list() || added->is_map()) open_.push_back(added);
  if (std::ssize(open_) > kDeepestNesting) {
    fail(added->place(), "the document nests deeper than the limit of {} levels", kDeepestNesting);
  }
  return *added;
}

Node& Builder::close() {
  Node& closed = *open_.back();
  open_.pop_back();
  if (closed.is_map()) check_keys(closed.children());
  return closed;
}

}  // namespace rankcast::syntax
