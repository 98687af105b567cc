#include "job/nodes.h"

#include <utility>

namespace rankcast {

// Only a map gives a node its key.
Node called(std::string_view key, Node value) { return std::move(Node::map().set(key, std::move(value))); }

Node placed(const Node& value, const Place& place) {
  if (value.is_null()) return Node::null(place);
  if (value.kind() == Node::Kind::Plain) return Node::plain(value.scalar(), place);
  if (value.kind() == Node::Kind::Text) return Node::text(value.scalar(), place);
  Node copy = value.is_map() ? Node::map(place) : Node::list(place);
  for (const Node& child : value.children()) {
    if (value.is_map()) {
      copy.append(child.key(), placed(child, place));
    } else {
      copy.push(placed(child, place));
    }
  }
  return copy;
}

}  // namespace rankcast
