// A job's `run` section: what bears on the whole run, but not on a step.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/key_info.h"
#include "base/node.h"
#include "base/units.h"

namespace rankcast {

/// As Megatron's --rampup-batch-size: the batch grows in equal increments, and each size gets an equal share
/// of the samples.
struct Rampup {
  std::int64_t start_batch = 0;
  std::int64_t increment = 0;
  std::int64_t samples = 0;
  Place place;
};

struct RunSettings {
  std::optional<Rampup> rampup;
  std::optional<BytesPerSecond> storage_bandwidth;
  std::optional<Seconds> checkpoint_pause;
  std::optional<Seconds> checkpoint_interval;
  std::optional<Seconds> node_mtbf;
  Seconds restart_time;
  double pue = 1;
};

/// `section` is null where the job has none.
RunSettings read_run(const Node* section);

std::vector<KeyInfo> run_keys();

}  // namespace rankcast
