// One kind of GPU: its data sheet, its usual board, and how close kernels come to the data sheet.
#pragma once

#include <string>

#include "base/dtype.h"
#include "base/units.h"

namespace rankcast {

/// The share of a kernel's isolated speed that is left in a long training run, under the power limit.
struct Sustained {
  double matmul = 1;
  double fp8_matmul = 1;
  double attention = 1;
  double streaming = 1;
};

struct Gpu {
  std::string name;    // the preset that it is, or starts from
  std::string family;  // GPUs of one family share fitted parameters: "a100", "h100"
  int generation = 0;  // compute capability, 80 or 90; for AMD the nearest in features
  int multiprocessors = 0;
  Bytes memory;  // as the runtime reports it
  BytesPerSecond memory_bandwidth;
  BytesPerSecond host_link;  // one direction, as measured
  Watts power;
  Bytes blas_workspace;  // for each thread that runs matmuls; counts as allocated
  Sustained sustained;

  /// Dense. Zero where the GPU lacks the type.
  [[nodiscard]] FlopsPerSecond peak(DType dtype) const;
};

}  // namespace rankcast
