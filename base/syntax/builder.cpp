// The limits on a document's size and depth, and the check for repeated keys.
#include "base/syntax/builder.h"

#include <unordered_map>

#include "base/text.h"

namespace rankcast::syntax {
namespace {

// Two million nodes with short texts. A list that grows takes half as much again for a moment.
constexpr Bytes kLargestDocument = 240 * kMiB;

Node make_node(Node::Kind kind, std::string_view scalar, Place place) {
  switch (kind) {
    case Node::Kind::Plain:
      return Node::plain(std::string(scalar), std::move(place));
    case Node::Kind::Text:
      return Node::text(std::string(scalar), std::move(place));
    case Node::Kind::List:
      return Node::list(std::move(place));
    case Node::Kind::Map:
      return Node::map(std::move(place));
    case Node::Kind::Null:
      break;
  }
  return Node::null(std::move(place));
}

[[noreturn]] void refuse_repeat(const Node& first, const Node& second) {
  fail(second.place(), "the key {} is repeated (first on line {}); keep one of them", excerpt(second.key()),
       first.place().line);
}

void check_keys(const std::vector<Node>& values) {
  constexpr std::size_t kWorthHashing = 32;
  if (values.size() < kWorthHashing) {
    for (auto value = values.begin(); value != values.end(); ++value) {
      const auto first = std::ranges::find(values.begin(), value, value->key(), &Node::key);
      if (first != value) refuse_repeat(*first, *value);
    }
    return;
  }
  std::unordered_map<std::string_view, const Node*> seen(values.size());
  for (const Node& value : values) {
    const auto [first, is_new] = seen.emplace(value.key(), &value);
    if (!is_new) refuse_repeat(*first->second, value);
  }
}

}  // namespace

void Builder::key(std::string_view name, int offset) {
  key_ = name;
  key_offset_ = offset;
  has_key_ = true;
}

Node& Builder::add(Node::Kind kind, std::string_view scalar, int offset) {
  Node node = make_node(kind, scalar, place(has_key_ ? key_offset_ : offset));
  Node* added = &root_;
  if (open_.empty()) {
    root_ = std::move(node);
  } else {
    added = has_key_ ? &open_.back()->append(key_, std::move(node)) : &open_.back()->push(std::move(node));
  }
  has_key_ = false;

  size_ += Bytes{static_cast<std::int64_t>(sizeof(Node) + added->key().size() + scalar.size())};
  if (size_ > kLargestDocument) {
    fail(added->place(), "the document is over the limit of about two million values; split it");
  }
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
