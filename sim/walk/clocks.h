// The clocks of one stage's lanes, and the steps that move them.
#pragma once

#include <array>
#include <span>

#include "sim/walk/journal.h"
#include "sim/walk/steps.h"

namespace rankcast {

/// Transfers that follow one another without a gap.
struct Burst {
  Seconds start;
  Seconds end;
};

struct Clocks {
  Seconds host;
  Seconds gpu;
  Seconds mark;
  std::array<Burst, 2> streams;  // of the data-parallel communicator, and of the host link
  std::array<Burst, kSlots> slots;

  // What the compute stream has lost so far.
  Seconds starved;  // by its host
  Seconds bubble;
  std::array<Seconds, kSlots> awaited;

  void run(const Span& span) {
    const Seconds unhindered = gpu + span.gpu_to_gpu;
    const Seconds end = std::max(unhindered, host + span.host_to_gpu);
    host = std::max(host + span.host_to_host, gpu + span.gpu_to_host);
    starved += end - unhindered;
    gpu = end;
  }

  void wait_until(Seconds time) {
    if (time <= gpu) return;
    bubble += time - gpu;
    gpu = time;
  }
};

/// Runs steps on the lanes of one stage.
class StepRunner {
 public:
  /// With `skips_rounds`, a loop that has become periodic jumps to its end.
  StepRunner(bool skips_rounds, Journal* journal) : skips_rounds_(skips_rounds), journal_(journal) {}

  /// `first_class` is that of the first lane.
  void run(std::span<const Step> steps, std::span<Clocks> lanes, int first_class);

 private:
  void run(const Step& step, std::span<Clocks> lanes, int first_class);
  void meet(const Step& step, std::span<Clocks> lanes, int first_class);
  void repeat(std::span<const Step> body, std::int64_t count, std::span<Clocks> lanes, int first_class);

  bool skips_rounds_;
  Journal* journal_;
  std::int64_t repeated_steps_ = 0;
};

}  // namespace rankcast
