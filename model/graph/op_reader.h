// Reads what one op of a program file says beyond its inputs and its layout.
#pragma once

#include <span>

#include "base/values.h"
#include "model/graph/program.h"

namespace rankcast {

const OpKind& read_op_kind(const Node& name);

/// A name, or a list of names.
std::span<const Node> one_or_many(const Node& node);

/// Appends the op with its outputs, its attributes and its stated costs.
OpId read_op(const Node& node, Fields& fields, std::span<const TensorId> inputs, Program& program);

}  // namespace rankcast
