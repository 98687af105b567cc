// A program's file, and copies of it with some keys changed.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "graph/program.h"
#include "job/resolve/program_outline.h"

namespace rankcast::program_plan {

/// The entries of a program's file are its tensors and then its ops, numbered as they are written. A change
/// of their keys leaves the numbers as they are.
class Entries {
 public:
  explicit Entries(const Node& program);
  [[nodiscard]] int number_of(const Node* entry) const { return numbers_.at(entry); }

 private:
  void number_ops(const Node& ops);

  std::unordered_map<const Node*, int> numbers_;
};

/// By entry, a map of the keys to set. An op whose edit is null is left out, and one whose edit names an `op`
/// is replaced.
using Edits = std::map<int, Node>;

/// With its keys in small letters and with underscores, as all else here expects them. The reader takes
/// others too.
Node respelt(const Node& program);

Node edited(const Node& program, const Edits& edits);

/// The program on one mesh of these axes.
Node on_mesh(const Node& program, std::span<const NamedAxis> axes);

/// With an `identity` on each activation that enters a top-level loop, so that a plan can choose the layout
/// in which it is carried.
Node with_loop_entries(const Node& program);

/// Whether an op is such an `identity`, which has no effect until it is annotated.
bool is_bare_identity(const Node& op);

/// Whether any tensor or op names a mesh or its axes.
bool is_annotated(const Node& program);

Node to_node(const DimsMapping& mapping, std::size_t dims);

}  // namespace rankcast::program_plan
