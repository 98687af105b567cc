#include "plan/program/document.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "base/values.h"

namespace rankcast::program_plan {
namespace {

/// A copy of a map, with `value` in place of the one under `key`, which is not copied.
Node replaced(const Node& map, std::string_view key, Node value) {
  Node copy = Node::map(map.place());
  for (const Node& child : map.children()) copy.append(child.key(), child.key() == key ? Node() : child);
  copy.set(key, std::move(value));
  return copy;
}

class Editor {
 public:
  explicit Editor(const Edits& edits) : edits_(edits) {}

  Node program(const Node& original) {
    Node tensors = Node::map(original.find("tensors")->place());
    for (const Node& tensor : original.find("tensors")->children())
      tensors.append(tensor.key(), next(tensor));
    Node copy = Node::map(original.place());
    for (const Node& part : original.children())
      copy.append(part.key(), part.key() == "ops" || part.key() == "tensors" ? Node() : part);
    copy.set("tensors", std::move(tensors));
    copy.set("ops", ops(*original.find("ops")));
    return called(original.key(), std::move(copy));
  }

 private:
  Node next(const Node& entry) {
    const auto edit = edits_.find(number_++);
    if (edit == edits_.end()) return entry;
    return edit->second.is_map() && edit->second.find("op") != nullptr ? edit->second
                                                                       : merged(entry, edit->second);
  }

  Node ops(const Node& list) {
    Node copy = Node::list(list.place());
    for (const Node& op : list.children()) {
      const Node* body = op.find("body");
      if (Node each = body != nullptr ? replaced(op, "body", ops(*body)) : next(op); !each.is_null())
        copy.push(std::move(each));
    }
    return copy;
  }

  const Edits& edits_;
  int number_ = 0;
};

bool any_is_annotated(const Node& entries) {
  return std::ranges::any_of(entries.children(), [](const Node& entry) {
    const Node* body = entry.find("body");
    return entry.find("mesh") != nullptr || entry.find("dims_mapping") != nullptr ||
           entry.find("in_dims_mappings") != nullptr || (body != nullptr && any_is_annotated(*body));
  });
}

}  // namespace

Entries::Entries(const Node& program) {
  for (const Node& tensor : program.find("tensors")->children()) numbers_.emplace(&tensor, numbers_.size());
  number_ops(*program.find("ops"));
}

void Entries::number_ops(const Node& ops) {
  for (const Node& op : ops.children()) {
    if (const Node* body = op.find("body")) {
      number_ops(*body);
    } else {
      numbers_.emplace(&op, numbers_.size());
    }
  }
}

Node respelt(const Node& program) {
  if (program.is_scalar() || program.is_null()) return program;
  const bool holds_names = same_word(program.key(), "tensors") || same_word(program.key(), "meshes") ||
                           same_word(program.key(), "carry");
  Node copy = program.is_map() ? Node::map(program.place()) : Node::list(program.place());
  for (const Node& child : program.children()) {
    std::string key = child.key();
    for (char& letter : key)
      letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (program.is_list()) {
      copy.push(respelt(child));
    } else if (holds_names) {
      copy.append(child.key(), respelt(called("", child)));
    } else if (key != "meshes" || !child.is_map() || !child.children().empty()) {
      copy.append(key, respelt(child));
    }
  }
  return called(program.key(), std::move(copy));
}

Node edited(const Node& program, const Edits& edits) { return Editor(edits).program(program); }

Node on_mesh(const Node& program, std::span<const NamedAxis> axes) {
  Node shape = Node::list();
  Node names = Node::list();
  for (const NamedAxis& axis : axes) {
    shape.push(Node::integer(axis.size));
    names.push(Node::text(axis.name));
  }
  Node mesh = Node::map();
  mesh.set("shape", std::move(shape));
  mesh.set("axes", std::move(names));
  Node copy = Node::map(program.place());
  copy.append("meshes", Node::map()).set("mesh", std::move(mesh));
  for (const Node& part : program.children()) {
    if (part.key() != "meshes") copy.append(part.key(), part);
  }
  return called(program.key(), std::move(copy));
}

Node with_loop_entries(const Node& program) {
  Node ops = Node::list(program.find("ops")->place());
  bool follows_loop = false;  // which has fixed the layout already
  for (const Node& op : program.find("ops")->children()) {
    const bool is_pattern = same_word(op.find("op")->scalar(), "pattern");
    const Node* carry = (is_pattern ? op.find("body")->children().front() : op).find("carry");
    for (const Node& entry :
         carry != nullptr && !follows_loop ? std::span(carry->children()) : std::span<const Node>()) {
      if (program.find("tensors")->find(entry.key()) != nullptr) continue;
      Node identity = Node::map(entry.place());
      identity.set("op", Node::text("identity"));
      identity.set("in", Node::text(entry.key()));
      identity.set("out", Node::text(entry.key()));
      ops.push(std::move(identity));
    }
    follows_loop = op.find("body") != nullptr;
    ops.push(op);
  }
  return called(program.key(), replaced(program, "ops", std::move(ops)));
}

bool is_bare_identity(const Node& op) {
  const auto first = [&](std::string_view key) { return one_or_many(*op.find(key)).front().scalar(); };
  return op.children().size() == 3 && same_word(first("op"), "identity") && first("in") == first("out");
}

bool is_annotated(const Node& program) {
  return any_is_annotated(*program.find("tensors")) || any_is_annotated(*program.find("ops"));
}

Node to_node(const DimsMapping& mapping, std::size_t dims) {
  Node list = Node::list();
  for (std::size_t dim = 0; dim < dims; ++dim) {
    const AxisList split = mapping.at(dim);
    Node axes = Node::list();
    for (int i = 0; i < split.size(); ++i) axes.push(Node::integer(split[i]));
    list.push(split.size() > 1 ? std::move(axes) : Node::integer(split.empty() ? -1 : split[0]));
  }
  return list;
}

}  // namespace rankcast::program_plan
