#include "sim/walk/routines.h"

#include <algorithm>

namespace rankcast {
namespace {

/// A block with those that run just before and after it.
struct Unit {
  BlockId previous = kNone;
  BlockId block = kNone;
  BlockId next = kNone;
};

/// The host's time for a section's collectives, where it copies each rank's piece of each weight apart.
Seconds piecewise_time(const ExecutionOptions& execution, const Lowered& lowered, SectionId section) {
  if (execution.piece_copy_us == 0) return {};
  std::int64_t pieces = 0;
  for (const OpId id : lowered.ops[section]) {
    const Op& op = lowered.program.ops[id];
    if (op.move == Move::AllGather || op.move == Move::ReduceScatter)
      pieces += lowered.program.mesh_of(op.input()).group_size(op.axes);
  }
  return microseconds(execution.piece_copy_us * real(pieces));
}

/// The host's work in a step while its GPU has none.
Seconds step_host_time(const ExecutionOptions& execution, const Lowered& lowered,
                       std::span<const BlockCopies> owned) {
  Seconds time = execution.step_host;
  for (const BlockCopies& run : owned)
    time +=
        piecewise_time(execution, lowered, section_of(run.block, Phase::AllGatherParams)) * real(run.count);
  return time;
}

}  // namespace

/// Writes one routine.
class Routines::Writer {
 public:
  Writer(Routines& routines, const Occasion& occasion)
      : step_fetch_(routines.step_fetch_),
        lowered_(routines.lowered_),
        execution_(routines.execution_),
        options_(lowered_.options),
        overlap_(execution_.overlap),
        occasion_(occasion),
        routine_(routines.routine_) {
    routine_.clear();
  }

  void run(BlockId block, Phase phase) {
    if (has(block, phase))
      routine_.push_back(
          {.kind = Item::Kind::Execute, .section = section_of(block, phase), .pairing = occasion_.pairing});
  }

  void issue(BlockId block, Phase phase, Slot slot, SectionId beside) {
    if (has(block, phase))
      routine_.push_back(
          {.kind = Item::Kind::Issue, .section = section_of(block, phase), .slot = slot, .beside = beside});
  }

  void await(Slot slot) { routine_.push_back({.kind = Item::Kind::Await, .slot = slot}); }

  void host(const Span& span) {
    if (span != Span{}) routine_.push_back({.kind = Item::Kind::Host, .span = span});
  }

  template <class Body>
  void repeat(std::int64_t count, Body body) {
    const std::size_t before = routine_.size();
    if (count > 0) body();
    if (count <= 1 || routine_.size() == before) return;
    routine_.insert(routine_.begin() + static_cast<std::ptrdiff_t>(before),
                    {Item::Kind::Repeat, kNone, count});
    routine_.push_back({Item::Kind::End});
  }

  void run_all(std::span<const BlockCopies> runs, Phase phase) {
    for (const BlockCopies& each : runs) repeat(each.count, [&] { run(each.block, phase); });
  }

  void pool_all(std::span<const BlockCopies> runs, Phase phase) {
    for (const BlockCopies& each : runs) {
      if (has(each.block, phase))
        routine_.push_back({Item::Kind::Pool, section_of(each.block, phase), each.count});
    }
  }

  void forward(const Chunk& chunk) {
    hand(Item::Kind::Allocate, chunk.in.tensors);
    hand(Item::Kind::Allocate, chunk.context.tensors);
    const bool once = step_fetch_.has_value();
    if (once && occasion_.first) fetch_ = step_fetch_;
    if (!once && options_.sharding.zero == 3) fetch_ = Phase::Gather;
    if (fetch_ == Phase::Gather) for_each_root(chunk.blocks, [&](BlockId block) { gather_now(block); });
    if (!once) prefetch(first_block(chunk.blocks), kNone);
    const bool loads_data =
        chunk.is_first && options_.policy.syncs_each_microbatch && !options_.policy.captures_step;
    for_each_unit(chunk.blocks, {kNone, kNone, once ? occasion_.following : kNone},
                  prefetches() || offloads(),
                  [&](const Unit& unit) { forward(unit, loads_data && unit.previous == kNone); });
    if (offloads() && !chunk.blocks.empty()) evict(last_block(chunk.blocks));
    if (!options_.trains) {
      release_unless_kept(chunk.blocks);
      hand(Item::Kind::Free, chunk.context.tensors);
    }
    if (!options_.policy.keeps_stage_output || !options_.trains) hand(Item::Kind::Free, chunk.out.tensors);
  }

  void backward(const Chunk& chunk, Work work) {
    const Pattern blocks = reversed(chunk.blocks);
    const bool inputs = work != Work::BackwardWeight;
    const bool weights = work != Work::BackwardInput;
    if (inputs) begin_input_gradients(chunk, first_block(blocks));
    const bool reduces_beside =
        weights && overlap_.grad_reduce && (options_.sharding.zero >= 2 || occasion_.last);
    for_each_unit(blocks, {}, prefetches() || offloads() || reduces_beside, [&](const Unit& unit) {
      if (inputs) input_gradients(unit);
      if (weights) weight_gradients(unit);
    });
    if (weights) finish_gradients(blocks);
    if (inputs) end_input_gradients(chunk, blocks);
    if (!weights) return;
    hand(Item::Kind::Free, chunk.context.tensors);
    hand(Item::Kind::Free, chunk.context.gradients);
  }

 private:
  [[nodiscard]] bool has(BlockId block, Phase phase) const {
    return block != kNone && !lowered_.is_empty(section_of(block, phase));
  }
  [[nodiscard]] bool offloads() const { return options_.offloads_activations(); }
  [[nodiscard]] bool prefetches() const { return fetch_ && overlap_.param_gather; }
  [[nodiscard]] bool reshards() const {
    return options_.sharding.zero == 3 && options_.sharding.reshard_after_forward;
  }
  [[nodiscard]] bool is_root(BlockId block) const {
    return block != kNone && lowered_.program.blocks[block].is_root;
  }

  void hand(Item::Kind kind, const TensorIds& tensors) {
    for (const TensorId tensor : tensors) routine_.push_back({.kind = kind, .tensor = tensor});
  }

  /// Whether the item is a block without weights between two layers. Transfers that overlap pass over it.
  [[nodiscard]] bool is_joint(std::span<const Pattern> items, std::size_t i) const {
    if (i == 0 || i >= items.size() - 1 || !items[i - 1].is_layer || !items[i + 1].is_layer) return false;
    const BlockId block = items[i].block;
    return block != kNone && !items[i].is_layer && !has(block, Phase::Gather) && !has(block, Phase::Update);
  }

  /// Calls `body` for each block of a pattern, in order; `around` has the pattern's own neighbours. A block's
  /// neighbours are the same in all rounds but the first and the last. So where they matter, those two rounds
  /// are written out and the others are a loop.
  template <class Body>
  void for_each_unit(const Pattern& pattern, const Unit& around, bool neighbours_matter, const Body& body) {
    const auto round = [&](BlockId previous, BlockId next) {
      if (pattern.block != kNone) body(Unit{previous, pattern.block, next});
      const std::vector<Pattern>& items = pattern.body;
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (is_joint(items, i)) {
          body(Unit{items[i].block, items[i].block, kNone});
          continue;
        }
        const std::size_t back = is_joint(items, i - 1) ? 2 : 1;
        const std::size_t ahead = is_joint(items, i + 1) ? 2 : 1;
        const Unit beside{i > 0 ? last_block(items[i - back]) : previous, kNone,
                          i + 1 < items.size() ? first_block(items[i + ahead]) : next};
        for_each_unit(items[i], beside, neighbours_matter, body);
      }
    };
    if (pattern.count == 1 || !neighbours_matter)
      return repeat(pattern.count, [&] { round(around.previous, around.next); });
    round(around.previous, first_block(pattern));
    repeat(pattern.count - 2, [&] { round(last_block(pattern), first_block(pattern)); });
    round(last_block(pattern), around.next);
  }

  template <class Body>
  void for_each_root(const Pattern& pattern, const Body& body) {
    for_each_block(pattern, [&](BlockId block, Multiplicity each) {
      if (is_root(block)) repeat(each.runs, [&] { body(block); });
    });
  }

  /// The host has waited for the GPU, which then has nothing to do.
  void copy_pieces(BlockId block, Phase phase) {
    if (const Seconds time = piecewise_time(execution_, lowered_, section_of(block, phase)); time > Seconds{})
      host(Span::sync().then(Span::kernel(time, {})));
  }

  void gather_now(BlockId block) {
    copy_pieces(block, Phase::Gather);
    run(block, Phase::Gather);
    run(block, Phase::Unpack);
  }

  void prefetch(BlockId block, SectionId beside) {
    if (prefetches() && !(is_root(block) && fetch_ == Phase::Gather))
      issue(block, *fetch_, Slot::Fetch, beside);
  }

  /// Makes a unit's weights ready, and asks for those of the next.
  void fetch(const Unit& unit, Phase pass) {
    if (!fetch_) return;
    const bool is_whole = is_root(unit.block) && fetch_ == Phase::Gather;
    if (overlap_.param_gather) {
      if (!is_whole) await(Slot::Fetch);
    } else if (!is_whole) {
      run(unit.block, *fetch_);
    }
    if (!is_whole && fetch_ == Phase::Gather) copy_pieces(unit.block, Phase::Gather);
    if (!is_whole) run(unit.block, Phase::Unpack);
    prefetch(unit.next, section_of(unit.block, pass));
  }

  void evict(BlockId block) {
    if (!has(block, Phase::Evict)) return;
    await(Slot::Host);
    run(block, Phase::Evict);
  }

  void forward(const Unit& unit, bool waits_for_gpu) {
    fetch(unit, Phase::Forward);
    if (waits_for_gpu) host(Span::sync().then(Span::kernel(execution_.microbatch_host, {})));
    run(unit.block, Phase::Forward);
    if (reshards() && !is_root(unit.block)) run(unit.block, Phase::Release);
    if (!offloads()) return;
    evict(unit.previous);
    issue(unit.block, Phase::Offload, Slot::Host, kNone);
  }

  /// Without a backward, what would stay gathered for it is freed as the forward ends.
  void release_unless_kept(const Pattern& blocks) {
    for_each_block(blocks, [&](BlockId block, Multiplicity each) {
      if (!options_.gathers_once_a_step() && (is_root(block) || !reshards()))
        repeat(each.runs, [&] { run(block, Phase::Release); });
    });
  }

  void begin_input_gradients(const Chunk& chunk, BlockId first) {
    hand(Item::Kind::Allocate, chunk.out.gradients);
    hand(Item::Kind::Allocate, chunk.context.gradients);
    if (reshards()) fetch_ = Phase::Gather;
    prefetch(first, kNone);
    issue(first, Phase::Reload, Slot::Host, kNone);
  }

  void end_input_gradients(const Chunk& chunk, const Pattern& blocks) {
    for_each_block(blocks, [&](BlockId block, Multiplicity each) {
      repeat(each.runs, [&] { run(block, Phase::EndBackward); });
    });
    if (!options_.gathers_once_a_step())
      for_each_root(blocks, [&](BlockId block) { run(block, Phase::Release); });
    hand(Item::Kind::Free, chunk.in.gradients);
    if (options_.policy.keeps_stage_output) hand(Item::Kind::Free, chunk.out.tensors);
  }

  void input_gradients(const Unit& unit) {
    fetch(unit, Phase::Backward);
    if (offloads()) await(Slot::Host);
    issue(unit.next, Phase::Reload, Slot::Host, kNone);
    run(unit.block, Phase::Backward);
    if (!is_root(unit.block) && !options_.gathers_once_a_step()) run(unit.block, Phase::Release);
  }

  /// One reduction is in flight at a time: its buffer is freed before the next is filled.
  void free_reduce_buffer(BlockId block) {
    if (!overlap_.grad_reduce || !has(block, Phase::FreeReduceBuffer)) return;
    await(Slot::Reduce);
    run(block, Phase::FreeReduceBuffer);
  }

  void reduce(BlockId block, SectionId beside) {
    copy_pieces(block, Phase::Reduce);
    run(block, Phase::Pack);
    if (overlap_.grad_reduce) return issue(block, Phase::Reduce, Slot::Reduce, beside);
    run(block, Phase::Reduce);
    run(block, Phase::FreeReduceBuffer);
  }

  /// FSDP's root unit has no gradient buffers until the backward ends. Blocks that only share a weight do.
  [[nodiscard]] bool is_late(BlockId block) const {
    return is_root(block) && (options_.policy.root_unit || options_.is_one_unit());
  }

  void sync(BlockId block, SectionId beside) {
    if (occasion_.last && overlap_.grad_reduce) issue(block, Phase::Sync, Slot::Reduce, beside);
  }

  void weight_gradients(const Unit& unit) {
    run(unit.block, Phase::Weights);
    const SectionId beside = unit.next != kNone ? section_of(unit.next, Phase::Backward) : kNone;
    if (options_.reduces_every_microbatch() && !is_root(unit.previous)) free_reduce_buffer(unit.previous);
    if (!is_root(unit.block) && options_.reduces_every_microbatch()) reduce(unit.block, beside);
    if (occasion_.first && !is_late(unit.block)) run(unit.block, Phase::AllocGrads);
    if (!is_root(unit.block)) sync(unit.block, beside);
  }

  void finish_gradients(const Pattern& blocks) {
    const bool reduces = options_.reduces_every_microbatch();
    if (!reduces)
      for_each_block(blocks, [&](BlockId block, Multiplicity each) {
        repeat(each.runs, [&] { run(block, Phase::Pack); });
      });
    if (!is_root(last_block(blocks))) free_reduce_buffer(last_block(blocks));
    for_each_root(blocks, [&](BlockId block) {
      if (reduces) reduce(block, kNone);
      if (occasion_.first && is_late(block)) run(block, Phase::AllocGrads);
      sync(block, kNone);
    });
    for_each_root(blocks, [&](BlockId block) { free_reduce_buffer(block); });
  }

  std::optional<Phase> step_fetch_;
  const Lowered& lowered_;
  const ExecutionOptions& execution_;
  const LoweringOptions& options_;
  const Overlap& overlap_;
  Occasion occasion_;
  std::optional<Phase> fetch_;  // what brings each unit's weights in this pass
  Routine& routine_;
};

Routines::Routines(const ExecutionOptions& execution, const Lowered& lowered)
    : execution_(execution), lowered_(lowered) {
  const LoweringOptions& options = lowered.options;
  const int zero = options.sharding.zero;
  if (options.gathers_once_a_step()) step_fetch_ = Phase::Gather;
  if (options.trains && execution.overlap.param_gather && (zero == 1 || zero == 2))
    step_fetch_ = Phase::AllGatherParams;
}

const Routine& Routines::start(std::span<const BlockCopies> owned, BlockId first) {
  Writer writer(*this, {});
  writer.run_all(owned, Phase::Load);
  writer.run_all(owned, Phase::Resident);
  if (step_fetch_ && execution_.overlap.param_gather) writer.issue(first, *step_fetch_, Slot::Fetch, kNone);
  return routine_;
}

const Routine& Routines::action(const Chunk& chunk, Work work, const Occasion& occasion) {
  Writer writer(*this, occasion);
  if (work == Work::Forward) {
    writer.forward(chunk);
  } else {
    writer.backward(chunk, work);
  }
  return routine_;
}

const Routine& Routines::sync(std::span<const BlockCopies> owned) {
  Writer writer(*this, {});
  if (execution_.overlap.grad_reduce) {
    writer.await(Slot::Reduce);
  } else {
    writer.pool_all(owned, Phase::Sync);
  }
  return routine_;
}

const Routine& Routines::update(std::span<const BlockCopies> owned) {
  Writer writer(*this, {});
  if (lowered_.options.gathers_once_a_step()) writer.run_all(owned, Phase::Release);
  writer.host(Span::sync().then(Span::kernel(step_host_time(execution_, lowered_, owned), {})));
  writer.run_all(owned, Phase::Prepare);
  writer.run_all(owned, Phase::Update);
  if (step_fetch_ != Phase::AllGatherParams) writer.pool_all(owned, Phase::AllGatherParams);
  writer.run_all(owned, Phase::FreeGrads);
  return routine_;
}

}  // namespace rankcast
