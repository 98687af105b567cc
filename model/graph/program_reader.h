// A job's `program`: tensors, ops and loops as a user writes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/node.h"
#include "model/graph/program.h"

namespace rankcast {

struct ProgramUse {
  std::int64_t cluster_ranks = 1;
  bool needs_loss = false;
  bool trains = false;
};

/// Every tensor and op of the result has its mesh; dims mappings that were left out are still open. The
/// program refers to the names in `node`, which must outlive it.
Program read_program(const Node& node, const ProgramUse& use, std::vector<std::string>& warnings);

}  // namespace rankcast
