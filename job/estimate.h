// The answer for one job.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "job/job.h"
#include "job/methods/step_phase.h"
#include "sim/simulation.h"

namespace rankcast {

class LoweringCache;

enum class Verdict : std::uint8_t { Fits, Tight, Oom };

constexpr auto names_of(Verdict /*tag*/) {
  return std::to_array<Named<Verdict>>(
      {{"fits", Verdict::Fits}, {"tight", Verdict::Tight}, {"oom", Verdict::Oom}});
}

/// A simulated step, with what follows from it for the job.
struct Estimate : Simulation {
  Job job;  // with `layers_per_stage` worked out
  std::int64_t parameters = 0;
  std::int64_t active_parameters = 0;
  std::int64_t tower_parameters = 0;  // of vision and audio towers, which the two above leave out
  std::optional<std::int64_t> trained_parameters;  // where that is not all of them
  std::int64_t gpus = 0;                           // that take part
  Flops model_flops;
  std::vector<PhaseEstimate> phases;  // their times add up to the step
  Seconds beside_update;  // the part of the step, and of each rank's compute, in which no update is simulated
  std::array<Seconds, 2> step_time_range;
  std::optional<double> tokens_per_s;  // none for a program
  double mfu = 0;
  std::optional<double> logged_mfu;  // as the job's framework would log it

  Bytes peak_allocated;  // each the highest of any rank
  Bytes peak_reserved;
  Bytes peak_device;
  std::size_t limiting = 0;  // the entry of `ranks` with the least headroom
  Bytes headroom;            // negative where the job does not fit
  Bytes memory_margin;       // the estimate's own error; within it the verdict is `Tight`
  Bytes host_memory;         // on the fullest node: at start-up, in a step or while a checkpoint is saved
  Bytes host_shortfall;      // by which that exceeds the node's memory
  bool fits = false;
  Verdict verdict = Verdict::Oom;

  std::vector<std::string> warnings;  // the job's, and the simulator's own
};

/// The rank with the least headroom.
const RankEstimate& limiting_rank(const Estimate& estimate);
/// The rank that waits least for others, and so sets the pace.
const RankEstimate& busiest_rank(const Estimate& estimate);
std::optional<double> tokens_per_s_per_gpu(const Estimate& estimate);
double model_tflops_per_gpu(const Estimate& estimate);

/// Makes `memory` the peak of `estimate.ranks[index]`, if it leaves less room than the step does. `when`
/// names that moment, and `tensors` are those that live in it.
void raise_peak(Estimate& estimate, std::size_t index, std::string_view when, RankMemory memory,
                std::vector<LiveTensors> tensors);
/// One entry for each kind of memory, for a moment that is not simulated tensor by tensor.
std::vector<LiveTensors> lumped(const RankMemory& memory, std::string_view temporary);

/// With a cache, jobs that differ only in their hardware, their costs or their schedule's length share one
/// graph.
Estimate estimate(Job job, const EstimateOptions& options = {}, LoweringCache* cache = nullptr);

/// The middle values on the way to an estimate.
enum class Dump : std::uint8_t { Program, Completed, Differentiated, Lowered, Schedule, Dot };

constexpr auto names_of(Dump /*tag*/) {
  using enum Dump;
  return std::to_array<Named<Dump>>({{"program", Program},
                                     {"completed", Completed},
                                     {"differentiated", Differentiated},
                                     {"lowered", Lowered},
                                     {"schedule", Schedule},
                                     {"dot", Dot}});
}

std::string dump(const Job& job, Dump stage);

}  // namespace rankcast
