// A norm that a module writes out in several kernels learns the same as one kernel, so a plan may fuse it.
#pragma once

#include <string>
#include <vector>

#include "graph/program.h"

namespace rankcast::program_plan {

struct FusedNorms {
  Node file;
  std::vector<std::string> names;  // of the norms' results
};

/// With one `rms_norm` for each `x * rsqrt(mean(x²) + eps) * weight` and the casts around it, as in
/// Transformers' LlamaRMSNorm. A norm stays as it is if one of its ops is annotated or timed, or if another
/// op reads a tensor inside it. `program` is what `file` reads as.
FusedNorms with_fused_norms(const Node& file, const Program& program);

}  // namespace rankcast::program_plan
