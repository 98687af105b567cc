// The clocks of one stage's rank classes, and the steps that move them.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "sim/walk/clock_ops.h"
#include "sim/walk/journal.h"

namespace rankcast {

/// By value: over references GCC makes a branch of it, which the walk cannot predict.
inline Seconds later(Seconds a, Seconds b) { return {a.value > b.value ? a.value : b.value}; }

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
  std::array<Burst, 2> sends;    // to the stage before and the stage after, where they run beside compute
  std::array<Burst, kSlots> slots;

  // What the compute stream has lost so far.
  Seconds late;        // idle before a span, as the host had not yet reached it
  Seconds host_bound;  // to its host in all, waits inside such stretches included
  Seconds bubble;
  Seconds receiving;  // from other stages
  Seconds slowed;     // by its own sends
  std::array<Seconds, kSlots> awaited;

  void run(const Span& span) {
    const Seconds unhindered = gpu + span.gpu_to_gpu;
    const Seconds end = later(unhindered, host + span.host_to_gpu);
    host = later(host + span.host_to_host, gpu + span.gpu_to_host);
    late += end - unhindered;
    host_bound += (end - unhindered) + (span.gpu_to_gpu - span.busy);
    gpu = end;
  }

  void wait_until(Seconds time) {
    const Seconds end = later(gpu, time);
    bubble += end - gpu;
    gpu = end;
  }
};

/// Whether two moves of a clock that now stands at `now` differ by no more than rounding.
inline bool is_same_shift(Seconds a, Seconds b, Seconds now) {
  return std::abs((a - b).value) <= now.value * 1e-13;
}

/// Whether every later round of `body` repeats the one that led from `before` to `after`. It does if each
/// class's clocks all advanced equally, and classes that wait for each other advanced alike.
bool is_periodic(std::span<const ClockOp> body, std::span<const Clocks> before,
                 std::span<const Clocks> after);

/// Continues the change from `before` to `clocks` for some more times.
void extrapolate(Clocks& clocks, const Clocks& before, double times);

/// Runs steps on the rank classes of one stage.
class ClockRunner {
 public:
  /// With `skips_rounds`, a loop that has become periodic jumps to its end.
  ClockRunner(bool skips_rounds, Journal* journal) : skips_rounds_(skips_rounds), journal_(journal) {}

  /// `first_class` is the number of `classes[0]` as a stage class, for the journal.
  void run(std::span<const ClockOp> steps, std::span<Clocks> classes, int first_class);

 private:
  void run(const ClockOp& step, std::span<Clocks> classes, int first_class);
  void meet(const ClockOp& step, std::span<Clocks> classes, int first_class);
  void repeat(std::span<const ClockOp> body, std::int64_t count, std::span<Clocks> classes, int first_class);

  bool skips_rounds_;
  Journal* journal_;
  std::int64_t repeated_steps_ = 0;
};

}  // namespace rankcast
