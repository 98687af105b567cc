#include "sim/walk/clocks.h"

#include <algorithm>
#include <cmath>

namespace rankcast {
namespace {

constexpr std::int64_t kMostRepeatedSteps = 400'000'000;
constexpr std::int64_t kStepsARound = 8;  // what a round costs beside its steps

Burst& stream_of(Clocks& clocks, Slot slot) { return clocks.streams[slot == Slot::Host ? 1 : 0]; }

/// A gap that is only rounding does not end a burst.
void start_no_sooner(Burst& stream, Seconds time) {
  if (time > stream.end * (1 + 1e-11)) stream.start = time;
  stream.end = std::max(stream.end, time);
}

/// How far one round of a loop moved a lane.
class Pace {
 public:
  Pace(const Clocks& before, const Clocks& after)
      : before_(before), after_(after), shift_(after.gpu - before.gpu), noise_(after.gpu * 1e-13) {}

  /// Whether it moved every clock that matters by the same time.
  [[nodiscard]] bool is_even() const {
    const bool host_stays_ahead = after_.host - before_.host < shift_ && before_.starved == after_.starved;
    const auto bursts = [&](const Burst& a, const Burst& b) { return keeps_up(a, b); };
    return (host_stays_ahead || is_shift(after_.host - before_.host)) &&
           std::ranges::equal(before_.streams, after_.streams, bursts) &&
           std::ranges::equal(before_.slots, after_.slots, bursts);
  }

  [[nodiscard]] bool equals(const Pace& other) const { return is_shift(other.shift_); }

  /// A lane that did not wait for a quicker one never will.
  [[nodiscard]] bool trails(const Pace& other) const {
    return shift_ > other.shift_ && before_.bubble == after_.bubble;
  }

 private:
  [[nodiscard]] bool is_shift(Seconds change) const {
    return std::abs((change - shift_).value) <= noise_.value;
  }

  /// The start of a burst matters only while it lies ahead of the compute stream.
  [[nodiscard]] bool keeps_up(const Burst& a, const Burst& b) const {
    const bool is_over = a.end == b.end && a.end <= before_.gpu;
    return is_over || (is_shift(b.end - a.end) &&
                       (is_shift(b.start - a.start) || (a.start == b.start && a.start <= before_.gpu)));
  }

  const Clocks& before_;
  const Clocks& after_;
  Seconds shift_;
  Seconds noise_;
};

/// Whether all later rounds of a loop repeat the one that led from `before` to `after`. They do if no lane
/// drifts from one that it waits for, as no duration depends on when it starts.
bool is_periodic(std::span<const Step> body, std::span<const Clocks> before, std::span<const Clocks> after) {
  const auto pace = [&](std::size_t lane) { return Pace(before[lane], after[lane]); };
  for (std::size_t lane = 0; lane < after.size(); ++lane) {
    if (!pace(lane).is_even()) return false;
  }
  return after.size() == 1 || std::ranges::all_of(body, [&](const Step& step) {
           if (step.kind == Step::Kind::WaitFor)
             return pace(step.lane).equals(pace(step.other)) || pace(step.lane).trails(pace(step.other));
           const auto keeps_pace = [&](int lane) { return pace(lane).equals(pace(step.meeting->front())); };
           return step.meeting == nullptr || std::ranges::all_of(*step.meeting, keeps_pace);
         });
}

/// Continues the change from `before` to `clocks` for some more rounds.
void extrapolate(Clocks& clocks, const Clocks& before, double rounds) {
  const auto advance = [&](Seconds& now, Seconds then) { now += (now - then) * rounds; };
  const auto advance_burst = [&](Burst& now, const Burst& then) {
    advance(now.start, then.start);
    advance(now.end, then.end);
  };
  for (const auto member : {&Clocks::host, &Clocks::gpu, &Clocks::starved, &Clocks::bubble})
    advance(clocks.*member, before.*member);
  for (std::size_t i = 0; i < clocks.streams.size(); ++i) advance_burst(clocks.streams[i], before.streams[i]);
  for (std::size_t i = 0; i < kSlots; ++i) {
    advance_burst(clocks.slots[i], before.slots[i]);
    advance(clocks.awaited[i], before.awaited[i]);
  }
}

}  // namespace

void StepRunner::run(std::span<const Step> steps, std::span<Clocks> lanes, int first_class) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.kind == Step::Kind::Run && journal_ == nullptr) {
      lanes[step.lane].run(step.span);
    } else if (step.kind == Step::Kind::Repeat) {
      repeat(steps.subspan(i + 1, step.other), step.count, lanes, first_class);
      i += step.other;
    } else if (step.meeting != nullptr) {
      meet(step, lanes, first_class);
    } else {
      run(step, lanes, first_class);
    }
  }
}

void StepRunner::run(const Step& step, std::span<Clocks> lanes, int first_class) {
  Clocks& clocks = lanes[step.lane];
  Burst& slot = clocks.slots[static_cast<std::size_t>(step.slot)];
  const auto note = [&](Entry::Kind kind, Seconds start, Seconds end, int cause = kNone) {
    if (journal_ != nullptr)
      journal_->note(first_class + step.lane, {kind, start, end, step.item, step.op, cause});
  };
  const Seconds start = clocks.gpu;
  switch (step.kind) {
    case Step::Kind::Run:
      clocks.run(step.span);
      note(Entry::Kind::Starved, start, clocks.gpu - step.span.gpu_to_gpu);
      return note(Entry::Kind::Work, std::max(start, clocks.gpu - step.span.gpu_to_gpu), clocks.gpu);
    case Step::Kind::Queue: {
      Burst& stream = stream_of(clocks, step.slot);
      start_no_sooner(stream, clocks.gpu);
      note(Entry::Kind::Hidden, stream.end, stream.end + step.span.gpu_to_gpu);
      stream.end += step.span.gpu_to_gpu;
      slot = stream;
      return;
    }
    case Step::Kind::Await:
      if (slot.end <= clocks.gpu) return;
      clocks.wait_until(slot.start);
      note(Entry::Kind::Wait, start, clocks.gpu);
      note(Entry::Kind::Awaited, clocks.gpu, slot.end);
      clocks.awaited[static_cast<std::size_t>(step.slot)] += slot.end - clocks.gpu;
      clocks.gpu = slot.end;
      return;
    case Step::Kind::Mark:
      clocks.mark = clocks.gpu;
      return;
    default:
      clocks.wait_until(lanes[step.other].mark);
      note(Entry::Kind::Wait, start, clocks.gpu, first_class + step.other);
  }
}

void StepRunner::meet(const Step& step, std::span<Clocks> lanes, int first_class) {
  const bool on_stream = step.kind == Step::Kind::Align;
  const auto arrival = [&](int lane) {
    return on_stream ? std::max(lanes[lane].gpu, stream_of(lanes[lane], step.slot).end) : lanes[lane].gpu;
  };
  const int last = std::ranges::max(*step.meeting, {}, arrival);
  const Seconds start = arrival(last);
  for (const int lane : *step.meeting) {
    if (on_stream) {
      start_no_sooner(stream_of(lanes[lane], step.slot), start);
      continue;
    }
    if (journal_ != nullptr)
      journal_->note(first_class + lane,
                     {Entry::Kind::Wait, lanes[lane].gpu, start, step.item, step.op, first_class + last});
    lanes[lane].wait_until(start);
  }
}

void StepRunner::repeat(std::span<const Step> body, std::int64_t count, std::span<Clocks> lanes,
                        int first_class) {
  boost::container::small_vector<Clocks, 2> before;
  for (std::int64_t left = count - 1; left >= 0; --left) {
    const bool watches = skips_rounds_ && left > 1;
    if (watches) before.assign(lanes.begin(), lanes.end());
    run(body, lanes, first_class);
    repeated_steps_ += std::ssize(body) + kStepsARound;
    if (repeated_steps_ > kMostRepeatedSteps) {
      fail({}, "the step's loops are too long to walk round by round; use fewer rounds{}",
           skips_rounds_ ? "" : ", or leave out --no-fold");
    }
    if (!watches || !is_periodic(body, {before.data(), before.size()}, lanes)) continue;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      extrapolate(lanes[lane], before[lane], static_cast<double>(left));
    return;
  }
}

}  // namespace rankcast
