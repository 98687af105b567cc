// Picks a schedule's generator, and answers questions about any schedule.
#include "sim/schedule/schedule.h"

#include <algorithm>
#include <stdexcept>

#include "sim/schedule/generators.h"

namespace rankcast {
namespace schedules {

Schedule looped_placement(const PipelineShape& shape) {
  Schedule schedule;
  schedule.chunks = shape.stages * shape.virtual_stages;
  schedule.microbatches = shape.microbatches;
  schedule.stage_of.reserve(static_cast<std::size_t>(schedule.chunks));
  for (int chunk = 0; chunk < schedule.chunks; ++chunk) schedule.stage_of.push_back(chunk % shape.stages);
  schedule.actions.reserve(static_cast<std::size_t>(shape.stages));
  return schedule;
}

Schedule v_placement(const PipelineShape& shape) {
  Schedule schedule =
      looped_placement({.stages = shape.stages, .virtual_stages = 2, .microbatches = shape.microbatches});
  std::reverse(schedule.stage_of.begin() + shape.stages, schedule.stage_of.end());
  return schedule;
}

void check_size(const PipelineShape& shape, const Place& origin) {
  if (std::min({shape.stages, shape.virtual_stages, shape.microbatches}) < 1) {
    fail(origin, "a pipeline needs at least one stage, one chunk a stage and one microbatch");
  }
  const std::int64_t chunks = std::int64_t{shape.stages} * shape.virtual_stages;
  if (chunks > kMostPipelineChunks) {
    fail(origin, "pp x virtual_stages = {} chunks is above the limit of {}; lower either", chunks,
         kMostPipelineChunks);
  }
  if (chunks * shape.microbatches > kMostPasses) {
    fail(origin,
         "{} microbatches a step are above the limit of {} for this pipeline; raise micro_batch or lower "
         "global_batch",
         shape.microbatches, kMostPasses / chunks);
  }
}

}  // namespace schedules

namespace {

Schedule training_schedule(ScheduleKind kind, const PipelineShape& shape) {
  using enum ScheduleKind;
  switch (kind) {
    case GPipe:
      return schedules::gpipe(shape);
    case OneFOneB:
    case Interleaved:
      return shape.virtual_stages == 1 ? schedules::one_f_one_b(shape) : schedules::interleaved(shape);
    case ZbH1:
      return schedules::zb_h1(shape);
    case Zb2p:
      return schedules::zb_2p(shape);
    case ZbV:
      return schedules::zb_v(shape);
    case DualPipe:
      return schedules::dualpipe(shape);
    case DualPipeV:
      return schedules::dualpipe_v(shape);
    case File:
      break;
  }
  throw std::logic_error("a schedule from a file is read, not generated");
}

/// Whether the steady state is one forward and one backward by turns, up to the very last forward.
bool alternates(ScheduleKind kind) {
  return kind == ScheduleKind::OneFOneB || kind == ScheduleKind::Interleaved;
}

/// The last round before the rank runs its last forward, or in other schedules that of any of its chunks.
Window steady_window(ScheduleKind kind, const Schedule& schedule, const std::vector<Action>& actions) {
  const int of_a_copy = schedule.microbatches / schedule.copies;
  const auto is_last_forward = [&](const Action& action) {
    return action.work == Work::Forward && action.microbatch % of_a_copy == of_a_copy - 1;
  };
  const auto last = alternates(kind)
                        ? std::ranges::find_if(actions.rbegin(), actions.rend(), is_last_forward).base() - 1
                        : std::ranges::find_if(actions, is_last_forward);
  const auto first = std::find_if(std::reverse_iterator(last), actions.rend(), [&](const Action& action) {
    return action.microbatch == last->microbatch - schedule.period.shift && action.work == Work::Forward &&
           action.chunk == last->chunk;
  });
  return {static_cast<std::size_t>(first.base() - 1 - actions.begin()),
          static_cast<std::size_t>(last - actions.begin())};
}

void put_backwards_first(Schedule& schedule) {
  for (std::vector<Action>& actions : schedule.actions) {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      if (!actions[i].overlaps_next) continue;
      std::swap(actions[i], actions[i + 1]);
      std::swap(actions[i].overlaps_next, actions[i + 1].overlaps_next);
    }
  }
}

Schedule generate(ScheduleKind kind, PipelineShape shape, int extra_rounds) {
  shape.microbatches -= extra_rounds * shape.stages;
  Schedule schedule = training_schedule(kind, shape);
  if (shape.forward_only) schedules::keep_forwards(schedule);
  if (extra_rounds > 0) {
    schedule.period = {extra_rounds, shape.stages / schedule.copies};
    for (const std::vector<Action>& actions : schedule.actions)
      schedule.period.windows.push_back(steady_window(kind, schedule, actions));
  }
  if (shape.backward_first) put_backwards_first(schedule);
  return schedule;
}

}  // namespace

void schedules::keep_forwards(Schedule& schedule) {
  for (std::vector<Action>& actions : schedule.actions) {
    std::erase_if(actions, [](const Action& action) { return action.work != Work::Forward; });
    for (Action& action : actions) action.overlaps_next = false;
  }
}

Schedule generate_schedule(ScheduleKind kind, const PipelineShape& shape) {
  schedules::check_size(shape, {});
  return generate(kind, shape, 0);
}

Schedule generate_periodic_schedule(ScheduleKind kind, const PipelineShape& shape) {
  schedules::check_size(shape, {});
  // A round has one microbatch for each stage. Every schedule but GPipe is steady in its third, if a fourth
  // follows, and plain alternation needs no fourth. Interleaving makes a larger group of each microbatch that
  // is left over, and runs those groups first.
  const int listed = alternates(kind) && !shape.overlap_passes ? 3 : 4;
  const int round = shape.stages;
  const int left_over = shape.microbatches % round;
  const int larger_groups = kind == ScheduleKind::Interleaved && left_over > 0 ? left_over + 1 : 0;
  const int extra_rounds = shape.microbatches / round - listed - larger_groups;
  if (extra_rounds <= 0 || kind == ScheduleKind::GPipe) return generate(kind, shape, 0);
  return generate(kind, shape, extra_rounds);
}

Window Schedule::window(int stage) const {
  return period.windows.empty() ? Window{actions[stage].size(), actions[stage].size()}
                                : period.windows[stage];
}

int Schedule::microbatch_at(int stage, std::size_t position) const {
  const Action& action = actions[stage][position];
  const int passed = action.chunk / chunks + (position >= window(stage).end ? 1 : 0);
  return action.microbatch + passed * period.extra_rounds * period.shift;
}

std::vector<ScheduleKind> generated_schedules() {
  std::vector<ScheduleKind> kinds;
  for (const auto& [name, kind] : names_of(ScheduleKind{})) {
    if (name == name_of(kind)) kinds.push_back(kind);
  }
  return kinds;
}

bool Schedule::splits_backward() const {
  return std::ranges::any_of(actions, [](const std::vector<Action>& list) {
    return std::ranges::find(list, Work::BackwardWeight, &Action::work) != list.end();
  });
}

std::string to_text(const Action& action) {
  return fmt::format("{}{}{}", action.chunk, kWorkLetters[static_cast<std::size_t>(action.work)],
                     action.microbatch);
}

int peak_microbatches(const Schedule& schedule, int stage) {
  const std::vector<Action>& actions = schedule.actions.at(static_cast<std::size_t>(stage));
  int held = 0;
  int peak = 0;
  for (const Action& action : actions) {
    if (action.work == Work::Forward) peak = std::max(peak, ++held);
    if (action.work == Work::Backward || action.work == Work::BackwardWeight) --held;
  }
  // Where no backward follows, a microbatch is let go when its forward ends.
  return held > 0 ? 1 : peak;
}

}  // namespace rankcast
