#include "sim/walk/clocks.h"

#include <algorithm>
#include <cmath>

namespace rankcast {
namespace {

constexpr std::int64_t kMostRepeatedSteps = 400'000'000;

Burst& stream_of(Clocks& clocks, Slot slot) { return clocks.streams[slot == Slot::Host ? 1 : 0]; }

/// A gap that is only rounding does not end a burst.
void start_no_sooner(Burst& stream, Seconds time) {
  if (time > stream.end * (1 + 1e-11)) stream.start = time;
  stream.end = std::max(stream.end, time);
}

/// Tells whether one round of a loop moved every clock that matters by the same time. All later rounds then
/// do too, as no duration depends on when it starts.
class Period {
 public:
  Period(std::span<const Clocks> before, std::span<const Clocks> after) {
    for (std::size_t lane = 0; lane < after.size(); ++lane) {
      shift_ = std::max(shift_, after[lane].gpu - before[lane].gpu);
      noise_ = std::max(noise_, after[lane].gpu * 1e-13);
    }
    holds_ = std::ranges::equal(before, after,
                                [&](const Clocks& a, const Clocks& b) { return is_periodic(a, b); });
  }

  [[nodiscard]] bool holds() const { return holds_; }

 private:
  [[nodiscard]] bool is_shifted(Seconds before, Seconds after) const {
    return std::abs((after - before - shift_).value) <= noise_.value;
  }

  /// The start of a burst matters only while it lies ahead of the compute stream.
  [[nodiscard]] bool is_periodic(const Burst& a, const Burst& b, const Clocks& before) const {
    const bool is_over = a.end == b.end && a.end <= before.gpu;
    return is_over || (is_shifted(a.end, b.end) &&
                       (is_shifted(a.start, b.start) || (a.start == b.start && a.start <= before.gpu)));
  }

  [[nodiscard]] bool is_periodic(const Clocks& a, const Clocks& b) const {
    if (a.gpu == b.gpu && a.host == b.host && a.mark == b.mark && a.streams[0].end == b.streams[0].end)
      return true;
    const bool host_stays_ahead = b.host - a.host < shift_ && a.starved == b.starved;
    const auto bursts = [&](const Burst& x, const Burst& y) { return is_periodic(x, y, a); };
    return is_shifted(a.gpu, b.gpu) && (host_stays_ahead || is_shifted(a.host, b.host)) &&
           std::ranges::equal(a.streams, b.streams, bursts) && std::ranges::equal(a.slots, b.slots, bursts);
  }

  Seconds shift_;
  Seconds noise_;
  bool holds_ = false;
};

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
    if ((repeated_steps_ += std::ssize(body) + 8) > kMostRepeatedSteps) {
      fail({}, "the step's loops are too long to walk round by round; use fewer rounds{}",
           skips_rounds_ ? "" : ", or leave out --no-fold");
    }
    if (!watches || !Period({before.data(), before.size()}, lanes).holds()) continue;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      extrapolate(lanes[lane], before[lane], static_cast<double>(left));
    return;
  }
}

}  // namespace rankcast
