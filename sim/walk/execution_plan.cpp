#include "sim/walk/execution_plan.h"

#include <algorithm>
#include <span>

#include "sim/walk/routines.h"

namespace rankcast {
namespace {

RoutineId intern(ExecutionPlan& execution, const Routine& routine) {
  // Neighbouring chunks are most often alike, so the search runs from the end, and only so far.
  constexpr std::ptrdiff_t kLookBack = 64;
  const std::ptrdiff_t size = std::ssize(execution.routines);
  for (std::ptrdiff_t id = size - 1; id >= std::max<std::ptrdiff_t>(0, size - kLookBack); --id) {
    if (execution.routines[id] == routine) return static_cast<RoutineId>(id);
  }
  execution.routines.push_back(routine);
  return static_cast<RoutineId>(size);
}

/// Puts each layer's recomputed twin in its place, where it has one.
void use_twins(const Program& program, Pattern& pattern) {
  if (pattern.block != kNone && program.blocks[pattern.block].recomputed != kNone)
    pattern.block = program.blocks[pattern.block].recomputed;
  for (Pattern& inner : pattern.body) use_twins(program, inner);
}

/// The layers from `first` up to `end`, with what follows each of them. What comes before all layers belongs
/// to the first chunk, and what comes after all to the last.
Pattern blocks_of_chunk(const Program& program, const Pattern& whole, const Chunk& chunk, std::int64_t first,
                        std::int64_t first_kept, std::int64_t end) {
  const std::int64_t all = layers_in(whole);
  Pattern blocks;
  std::int64_t before = 0;  // layers
  for (const Pattern& item : whole.body) {
    const std::int64_t layers = layers_in(item);
    const auto within = [&](std::int64_t layer) {
      return std::clamp<std::int64_t>(layer - before, 0, layers);
    };
    const std::size_t appended = blocks.body.size();
    append_layers(item, within(first), within(first_kept), blocks.body);
    for (Pattern& recomputed : std::span(blocks.body).subspan(appended)) use_twins(program, recomputed);
    append_layers(item, within(first_kept), within(end), blocks.body);
    const bool is_inside = before == all ? chunk.is_last : first < before && before <= end;
    if (layers == 0 && (before == 0 ? chunk.is_first : is_inside)) blocks.body.push_back(item);
    before += layers;
  }
  return blocks;
}

std::vector<Chunk> cut_into_chunks(const Lowered& lowered, const Partition& partition, int count) {
  const Pattern whole = lowered.program.pattern();
  const bool recomputes = lowered.options.trains && lowered.options.recompute.layers != Recompute::None;
  std::vector<Chunk> chunks(count);
  chunks.front().is_first = chunks.back().is_last = true;
  std::int64_t first = 0;
  for (int index = 0; index < count; ++index) {
    const std::int64_t layers = count == 1 ? layers_in(whole) : partition.layers_per_stage[index];
    const std::int64_t recomputed =
        partition.recomputed_layers ? std::min<std::int64_t>(*partition.recomputed_layers, layers) : layers;
    chunks[index].blocks = blocks_of_chunk(lowered.program, whole, chunks[index], first,
                                           first + (recomputes ? recomputed : 0), first + layers);
    first += layers;
  }
  return chunks;
}

/// Finds what each chunk takes over, hands on and holds meanwhile. Returns what travels between them.
std::vector<Border> connect_chunks(const Lowered& lowered, std::vector<Chunk>& chunks) {
  const Program& program = lowered.program;
  const std::vector<int> segments = lowered.contexts.empty() ? std::vector<int>() : program.segments();
  std::vector<Border> borders(chunks.size() - 1);
  BlockId next = kNone;  // the first block at or after a chunk
  for (std::size_t index = chunks.size(); index-- > 0;) {
    Chunk& chunk = chunks[index];
    if (!chunk.blocks.empty()) next = first_block(chunk.blocks);
    if (index > 0)
      borders[index - 1] = chunks[index - 1].out =
          chunk.in = {program.blocks[next].inputs, program.blocks[next].input_gradients};
    for (const Context& context : lowered.contexts) {
      const int first = segments[next];
      const int last = chunk.blocks.empty() ? first : segments[last_block(chunk.blocks)];
      if (context.last_segment < first || context.first_segment > last) continue;
      const auto list = context.is_gradient ? &Border::gradients : &Border::tensors;
      (chunk.context.*list).push_back(context.storage);
      if (context.is_sent && context.first_segment < first)
        (borders[index - 1].*list).push_back(context.storage);
    }
  }
  return borders;
}

ExecutionOptions execution_options(const Setup& setup) {
  const Costs& costs = setup.runtime.costs;
  return {setup.strategy.partition, setup.strategy.overlap,
          microseconds(costs.microbatch_host_us) / setup.cluster.gpu().sustained.host,
          microseconds(costs.step_host_us), costs.publish_copy_us};
}

class PipelineWriter {
 public:
  PipelineWriter(const ExecutionOptions& options, const Lowered& lowered, Schedule schedule)
      : lowered_(lowered),
        routines_(options, lowered),
        chunks_(cut_into_chunks(lowered, options.partition, schedule.chunks)),
        last_microbatch_(static_cast<int>(ceil_div(schedule.microbatches, schedule.copies)) - 1),
        execution_{std::move(schedule)} {
    execution_.borders = connect_chunks(lowered, chunks_);
    progress_.resize(execution_.schedule.stage_of.size());
    for (int index = 0; index < std::ssize(progress_); ++index) {
      const bool is_like_previous = index > 0 && chunk_at(index) == chunk_at(index - 1);
      progress_[index].first_alike = is_like_previous ? progress_[index - 1].first_alike : index;
    }
  }

  ExecutionPlan write() && {
    const Schedule& schedule = execution_.schedule;
    std::vector<ChunkOrder> orders;
    execution_.stages.reserve(schedule.actions.size());
    for (const std::vector<Action>& actions : schedule.actions)
      link_chunks(orders.emplace_back(chunks_of(actions)));
    for (int stage = 0; stage < std::ssize(orders); ++stage)
      execution_.stages.push_back(write_stage(schedule.actions[stage], orders[stage]));
    for (int stage = 0; stage < std::ssize(orders); ++stage) tally_stage(stage);
    if (lowered_.options.trains) add_ties();
    return std::move(execution_);
  }

 private:
  /// A stage's chunks, in the order in which it first runs them.
  using ChunkOrder = std::vector<int>;

  /// The entry of `Progress::done` that each kind of work counts in.
  static constexpr std::array<std::uint8_t, 4> kTallyOf{0, 1, 2, 1};

  /// Of one chunk of one copy.
  struct Progress {
    Progress() { routines.fill(kNone); }

    std::array<int, 3> done{};  // forwards, backwards that end with the weights, and those that do not
    BlockId following = kNone;  // the first block of the chunk that the stage starts next
    int first_alike = 0;        // of the equal chunks that end with this one. They share its `routines`
    std::array<RoutineId, 32> routines{};  // by work and occasion
  };

  [[nodiscard]] const Chunk& chunk_at(int index) const { return chunks_[index % execution_.schedule.chunks]; }

  [[nodiscard]] ChunkOrder chunks_of(const std::vector<Action>& actions) const {
    const auto held =
        std::ranges::count(execution_.schedule.stage_of, execution_.schedule.stage_of[actions.front().chunk]);
    ChunkOrder order;
    order.reserve(held);
    for (const Action& action : actions) {
      if (std::ranges::find(order, action.chunk) == order.end()) order.push_back(action.chunk);
      if (std::ssize(order) == held) break;
    }
    return order;
  }

  /// The first block of the chunks from `first` on; none if they are all empty.
  [[nodiscard]] BlockId first_block_of(const ChunkOrder& order, std::size_t first) const {
    for (std::size_t i = first; i < order.size(); ++i) {
      if (!chunk_at(order[i]).blocks.empty()) return first_block(chunk_at(order[i]).blocks);
    }
    return kNone;
  }

  void link_chunks(const ChunkOrder& order) {
    for (std::size_t i = 0; i < order.size(); ++i)
      progress_[order[i]].following = first_block_of(order, i + 1);
  }

  StagePlan write_stage(const std::vector<Action>& actions, const ChunkOrder& order) {
    StagePlan stage;
    boost::container::small_vector<std::int64_t, 16> copies(lowered_.program.blocks.size());
    copies[kRuntimeBlock] = 1;
    for (const int index : order) {
      for_each_block(chunk_at(index).blocks,
                     [&](BlockId block, Multiplicity each) { copies[block] += each.copies; });
    }
    stage.owned.reserve(copies.size());
    for (BlockId block = 0; block < std::ssize(copies); ++block) {
      if (copies[block] > 0) stage.owned.push_back({block, copies[block]});
    }

    stage.start = intern(execution_, routines_.start(stage.owned, first_block_of(order, 0)));
    stage.actions = routines_for(actions);
    const bool ends_like_previous =
        !execution_.stages.empty() && execution_.stages.back().owned == stage.owned;
    stage.sync =
        ends_like_previous ? execution_.stages.back().sync : intern(execution_, routines_.sync(stage.owned));
    stage.update = ends_like_previous ? execution_.stages.back().update
                                      : intern(execution_, routines_.update(stage.owned));
    return stage;
  }

  /// Kept apart from its callers, so that its few values stay in registers.
  [[gnu::noinline]] std::vector<RoutineId> routines_for(std::span<const Action> actions) {
    std::vector<RoutineId> ids(actions.size());
    Progress* const all = progress_.data();
    const int last = last_microbatch_;
    bool is_second_of_pair = false;
    for (RoutineId* id = ids.data(); const Action& action : actions) {
      Progress& progress = all[action.chunk];
      const int done = progress.done[kTallyOf[static_cast<std::size_t>(action.work)]]++;
      const auto pairing = is_second_of_pair || action.overlaps_next ? Pairing::Paired : Pairing::Alone;
      is_second_of_pair = action.overlaps_next;
      const RoutineId usual = progress.routines[key_of(action.work, {.pairing = pairing})];
      *id++ = done > 0 && done < last && usual != kNone ? usual : write_routine(action, done, pairing);
    }
    return ids;
  }

  void tally_stage(int stage) {
    StagePlan& own = execution_.stages[stage];
    own.peak_microbatches = peak_microbatches(execution_.schedule, stage);
    own.calls.resize(execution_.routines.size());
    const Window window = execution_.schedule.window(stage);
    const auto count = [&, calls = own.calls.data()](std::size_t begin, std::size_t end, int times) {
      for (const RoutineId id : std::span(own.actions).subspan(begin, end - begin)) calls[id] += times;
    };
    count(0, window.begin, 1);
    count(window.begin, window.end, 1 + execution_.schedule.period.extra_rounds);
    count(window.end, own.actions.size(), 1);
    for (const RoutineId id : {own.start, own.sync, own.update}) ++own.calls[id];
  }

  static unsigned key_of(Work work, const Occasion& occasion) {
    return static_cast<unsigned>(work) * 8 + (occasion.first ? 1 : 0) + (occasion.last ? 2 : 0) +
           (occasion.pairing == Pairing::Paired ? 4 : 0);
  }

  /// `done` is how many such actions the chunk has behind it.
  [[gnu::noinline]] RoutineId write_routine(const Action& action, int done, Pairing pairing) {
    Progress& own = progress_[action.chunk];
    const bool has_weights = action.work == Work::Backward || action.work == Work::BackwardWeight;
    const Occasion occasion{.first = done == 0 && action.work != Work::BackwardInput,
                            .last = done >= last_microbatch_ && has_weights,
                            .pairing = pairing,
                            .following = own.following};
    Progress& shared = progress_[own.first_alike];
    // A first forward prefetches for the chunk that follows it, so it is shared only where that is alike too.
    const bool is_own = action.work == Work::Forward && occasion.first && own.following != shared.following;
    const unsigned key = key_of(action.work, occasion);
    RoutineId& id = (is_own ? own : shared).routines[key];
    if (id == kNone) id = intern(execution_, routines_.action(chunk_at(action.chunk), action.work, occasion));
    return own.routines[key] = id;
  }

  void add_ties() {
    const Schedule& schedule = execution_.schedule;
    const int first = schedule.stage_of.front();
    const int last = schedule.stage_of[schedule.chunks - 1];
    for (const TensorId copy : lowered_.program.tied_copies) {
      if (first != last) execution_.ties.push_back({first, last, copy});
    }
    for (int chunk = 0; schedule.copies == 2 && chunk < schedule.chunks / 2; ++chunk) {
      execution_.ties.push_back({schedule.stage_of[chunk], schedule.stage_of[schedule.chunks + chunk]});
    }
  }

  const Lowered& lowered_;
  Routines routines_;
  std::vector<Chunk> chunks_;
  int last_microbatch_;  // of those that pass through one copy
  ExecutionPlan execution_;
  std::vector<Progress> progress_;
};

}  // namespace

PipelineTraits traits_of(const Schedule& schedule) {
  return {.stages = static_cast<int>(schedule.actions.size()),
          .splits_backward = schedule.splits_backward(),
          .ends_meet = schedule.stage_of.front() == schedule.stage_of[schedule.chunks - 1],
          .single_microbatch = schedule.microbatches == 1};
}

ExecutionPlan plan_execution(const Setup& setup, const Lowered& lowered, Schedule schedule) {
  return PipelineWriter(execution_options(setup), lowered, std::move(schedule)).write();
}

std::shared_ptr<const ExecutionPlan> LatestPlan::get(const Setup& setup, const Lowered& lowered,
                                                     Schedule schedule) {
  ExecutionOptions options = execution_options(setup);
  std::unique_lock lock(mutex_);
  if (plan_ && options == options_ && schedule == plan_->schedule) return plan_;
  lock.unlock();
  auto plan =
      std::make_shared<const ExecutionPlan>(PipelineWriter(options, lowered, std::move(schedule)).write());
  lock.lock();
  options_ = std::move(options);
  return plan_ = std::move(plan);
}

}  // namespace rankcast
