// Building and searching documents.
#include "base/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace rankcast {

Node::Node() = default;
Node::Node(const Node& other) = default;
Node::Node(Node&& other) noexcept = default;
Node& Node::operator=(const Node& other) = default;
Node& Node::operator=(Node&& other) noexcept = default;
Node::~Node() = default;

Node::Node(Kind kind, std::string scalar, Place place)
    : kind_(kind), place_(std::move(place)), scalar_(std::move(scalar)) {}

Node::Node(Kind kind, std::string_view scalar) : kind_(kind), scalar_(scalar) {}

Node Node::null(Place place) { return {Kind::Null, {}, std::move(place)}; }
Node Node::plain(std::string text, Place place) { return {Kind::Plain, std::move(text), std::move(place)}; }
Node Node::text(std::string text, Place place) { return {Kind::Text, std::move(text), std::move(place)}; }
Node Node::word(std::string_view text) { return {Kind::Plain, text}; }
Node Node::integer(std::int64_t value) { return word(fmt::format_int(value).c_str()); }
Node Node::number(double value) { return plain(fmt::to_string(value)); }
Node Node::boolean(bool value) { return word(value ? "true" : "false"); }
Node Node::list(Place place) { return {Kind::List, {}, std::move(place)}; }
Node Node::map(Place place) { return {Kind::Map, {}, std::move(place)}; }

const Node* Node::find(std::string_view key) const {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find(children_, key, &Node::key_);
  return found == children_.end() || found->is_null() ? nullptr : &*found;
}

const Node* Node::find_path(std::string_view dotted) const {
  const std::size_t dot = dotted.find('.');
  const Node* child = find(dotted.substr(0, dot));
  return child == nullptr || dot == std::string_view::npos ? child : child->find_path(dotted.substr(dot + 1));
}

void Node::reserve(std::size_t children) { children_.reserve(children); }

Node& Node::push(Node item) {
  if (is_null()) kind_ = Kind::List;
  item.rename(key_);
  return children_.emplace_back(std::move(item));
}

Node& Node::emplace(std::string_view key, Kind kind, std::string_view scalar, Place place) {
  Node& child = children_.emplace_back();
  child.kind_ = kind;
  child.place_ = std::move(place);
  child.key_.append(is_map() ? key : key_);
  child.scalar_.append(scalar);
  return child;
}

Node& Node::adopt(std::string_view key, Node&& value) {
  if (is_null()) kind_ = Kind::Map;
  if (!is_map()) {
    fail(value.place_.file ? value.place_ : place_, "cannot set {} in {}, which is not a map", excerpt(key),
         key_.empty() ? "the document" : excerpt(key_));
  }
  value.rename(key);
  return children_.emplace_back(std::move(value));
}

Node& Node::assign(std::string_view key, Node&& value) {
  constexpr std::size_t kUsualKeys = 8;
  if (children_.empty()) children_.reserve(kUsualKeys);
  const auto found = std::ranges::find(children_, key, &Node::key_);
  if (!is_map() || found == children_.end()) return adopt(key, std::move(value));
  value.rename(key);
  return *found = std::move(value);
}

Node& Node::append(std::string_view key, Node value) { return adopt(key, std::move(value)); }
Node& Node::set(std::string_view key, Node value) { return assign(key, std::move(value)); }

Node& Node::set_path(std::string_view dotted, Node value) {
  if (std::ranges::count(dotted, '.') >= kDeepestNesting) {
    fail(value.place_, "{} nests deeper than the limit of {} levels", excerpt(dotted), kDeepestNesting);
  }
  const std::size_t dot = dotted.rfind('.');
  Node& parent = dot == std::string_view::npos ? *this : map_at(dotted.substr(0, dot), value.place_);
  return parent.assign(dotted.substr(dot + 1), std::move(value));
}

Node& Node::map_at(std::string_view dotted, const Place& place) {
  const std::size_t dot = dotted.find('.');
  const std::string_view head = dotted.substr(0, dot);
  const auto found = std::ranges::find(children_, head, &Node::key_);
  Node& child = is_map() && found != children_.end() ? *found : adopt(head, map(place));
  return dot == std::string_view::npos ? child : child.map_at(dotted.substr(dot + 1), place);
}

void Node::erase(std::string_view key) {
  const auto found = std::ranges::find(children_, key, &Node::key_);
  if (is_map() && found != children_.end()) children_.erase(found);
}

void Node::rename(std::string_view key) {
  key_ = key;
  if (!is_list()) return;
  for (Node& item : children_) item.rename(key_);
}

Node called(std::string_view key, Node value) {
  value.rename(key);
  return value;
}

Node placed(Node value, const Place& place) {
  value.place_ = place;
  for (Node& child : value.children_) child = placed(std::move(child), place);
  return value;
}

Node merged(Node base, const Node& overrides) {
  if (!base.is_map() || !overrides.is_map()) return overrides;
  std::unordered_map<std::string_view, const Node*> unused(overrides.children_.size());
  for (const Node& value : overrides.children_) unused.emplace(value.key_, &value);
  for (Node& below : base.children_) {
    if (const auto above = unused.extract(below.key_)) below = merged(std::move(below), *above.mapped());
  }
  for (const Node& value : overrides.children_) {
    if (unused.contains(value.key_)) base.children_.push_back(value);
  }
  return base;
}

}  // namespace rankcast
