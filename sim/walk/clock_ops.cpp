#include "sim/walk/clock_ops.h"

#include <algorithm>
#include <cmath>

namespace rankcast {
namespace {

class Compiler {
 public:
  Compiler(const Setup& setup, const Workload& workload, int stage, Merging merging)
      : setup_(setup),
        costs_(setup.runtime.costs),
        workload_(workload),
        lowered_(*workload.lowered),
        stage_(stage),
        classes_(workload.classes.size()),
        merging_(merging),
        by_section_(merging != Merging::None && classes_ == 1 && workload.mesh_transfers.empty()),
        pending_(classes_),
        compiled_{{}, ByRankClass<Tally>(classes_)} {}

  CompiledRoutine run(const Routine& routine) && {
    for (std::size_t i = 0; i < routine.size(); ++i) {
      item_ = &routine[i];
      switch (item_->kind) {
        case Item::Kind::Execute:
          run_section();
          break;
        case Item::Kind::Issue:
          issue_section();
          break;
        case Item::Kind::Await:
          await();
          break;
        case Item::Kind::Pool:
          i += run_pool(pooled_items(routine, i)) - 1;
          break;
        case Item::Kind::Repeat:
          open_loop();
          break;
        case Item::Kind::End:
          close_loop();
          break;
        default:
          for (int rank_class = 0; rank_class < classes_; ++rank_class) work(rank_class, item_->span);
      }
    }
    flush_all();
    return std::move(compiled_);
  }

 private:
  struct Loop {
    std::size_t first_step;
    std::int64_t count;
    double rounds_outside;
    ByRankClass<Span> before;  // the work that was pending as it began
  };

  [[nodiscard]] const Prices& prices(int rank_class) const { return workload_.prices_of(stage_, rank_class); }

  void emit(ClockOp step, OpId op = kNone) {
    step.item = item_;
    step.op = op;
    compiled_.steps.push_back(step);
  }

  void work(int rank_class, const Span& span, OpId op = kNone) {
    if (merging_ == Merging::All) {
      pending_[rank_class] = pending_[rank_class].then(span);
    } else {
      emit({.kind = ClockOp::Kind::Run, .rank_class = rank_class, .span = span}, op);
    }
  }

  void flush(int rank_class) {
    if (pending_[rank_class] != Span{})
      emit({.kind = ClockOp::Kind::Run,
            .rank_class = rank_class,
            .span = std::exchange(pending_[rank_class], {})});
  }

  void flush_all() {
    for (int rank_class = 0; rank_class < classes_; ++rank_class) flush(rank_class);
  }

  [[nodiscard]] std::span<const CollectiveGroup> groups_of(OpId op) const {
    const int communicator = lowered_.communicator_of[op];
    return communicator == kNone ? std::span<const CollectiveGroup>()
                                 : workload_.classes.collective_groups[communicator];
  }

  /// False where the op runs nothing on this class, as when it was merged into its section's first op.
  [[nodiscard]] bool acts(int rank_class, OpId op) const {
    return workload_.counts_of(rank_class).instructions[op].kind != Instruction::Kind::None;
  }

  void meet(OpId op, ClockOp::Kind how) {
    for (const CollectiveGroup& group : groups_of(op)) {
      if (!acts(group.front(), op)) continue;
      for (const int rank_class : group) flush(rank_class);
      emit({.kind = how, .slot = item_->slot, .group = &group}, op);
    }
  }

  /// The host issues a collective before the group can meet.
  template <class CostOf>
  void run_op(OpId op, CostOf cost_of) {
    const bool meets = !groups_of(op).empty();
    for (int rank_class = 0; meets && rank_class < classes_; ++rank_class) {
      if (acts(rank_class, op)) work(rank_class, Span::kernel(cost_of(rank_class).issue, {}), op);
    }
    meet(op, ClockOp::Kind::Meet);
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      if (!acts(rank_class, op)) continue;
      const Cost& cost = cost_of(rank_class);
      work(rank_class,
           meets ? Span::gpu(cost.compute + cost.exposed) : span_of(lowered_.program.ops[op], cost), op);
    }
  }

  void run_mesh_transfer(const MeshTransfer& mesh_transfer) {
    flush_all();
    for (int rank_class = 0; rank_class < classes_; ++rank_class)
      emit({.kind = ClockOp::Kind::Mark, .rank_class = rank_class});
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      const auto receive = mesh_transfer.receives.find(workload_.classes.all[rank_class].rank_in_stage);
      if (receive == mesh_transfer.receives.end()) continue;
      for (const std::int64_t sender : receive->second.senders) {
        emit({.kind = ClockOp::Kind::WaitFor,
              .rank_class = rank_class,
              .other = workload_.classes.class_of(sender)},
             mesh_transfer.op);
      }
      work(rank_class, Span::gpu(receive->second.duration), mesh_transfer.op);
      compiled_.tallies[rank_class].expose(Lowered::kPipeline, receive->second.duration * rounds_, false);
    }
  }

  void run_section() {
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      const SectionPrice& price = prices(rank_class).section(item_->section, item_->pairing);
      compiled_.tallies[rank_class].add(price.tally, rounds_);
      if (by_section_ || merging_ != Merging::All) work(rank_class, by_section_ ? price.span : Span{});
    }
    if (by_section_) return;
    for (const OpId op : lowered_.ops[item_->section]) {
      if (workload_.counts_of(0).instructions[op].kind == Instruction::Kind::MeshTransfer) {
        run_mesh_transfer(mesh_transfer_of(workload_.mesh_transfers, op));
      } else {
        run_op(op,
               [&](int rank_class) -> const Cost& { return prices(rank_class).cost(op, item_->pairing); });
      }
    }
  }

  /// How long the issued transfer would take if no network held it back. A slow network makes it last longer,
  /// but on fewer channels, so the multiprocessor time and the memory traffic that it takes stay about the
  /// same.
  [[nodiscard]] Seconds unthrottled(int rank_class) const {
    Seconds time;
    for (const OpId op : lowered_.ops[item_->section]) {
      const Instruction& instruction = workload_.counts_of(rank_class).instructions[op];
      if (instruction.kind != Instruction::Kind::Transfer) continue;
      Footprint links = prices(rank_class).hardware.links[lowered_.communicator_of[op]];
      links.domains = 1;
      links.most_in_domain = links.ranks;
      time += collective_time(setup_, links, {instruction.collective, instruction.bytes});
    }
    const Phase phase = phase_of(item_->section);
    return phase == Phase::Gather || phase == Phase::Reduce ? time / costs_.shard_bandwidth : time;
  }

  /// What a hidden transfer costs the work beside it: multiprocessors and memory bandwidth, and a share of
  /// the NICs.
  [[nodiscard]] Seconds slowdown(int rank_class) const {
    if (item_->beside == kNone) return {};
    const SectionPrice& beside = prices(rank_class).section(item_->beside);
    return std::min(unthrottled(rank_class) * costs_.overlap_slowdown,
                    beside.tally.compute * costs_.most_slowdown) +
           std::min(prices(rank_class).section(item_->section).network, beside.network) *
               costs_.nic_contention;
  }

  void issue_section() {
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      work(rank_class, Span::kernel(prices(rank_class).section(item_->section).span.host_to_host, {}));
      flush(rank_class);
    }
    const auto queue = [&](int rank_class, Seconds time, OpId op) {
      emit({.kind = ClockOp::Kind::Queue,
            .slot = item_->slot,
            .rank_class = rank_class,
            .span = Span::gpu(time)},
           op);
    };
    if (by_section_) queue(0, prices(0).section(item_->section).span.gpu_to_gpu, kNone);
    for (const OpId op : by_section_ ? std::span<const OpId>() : lowered_.ops[item_->section]) {
      meet(op, ClockOp::Kind::Align);
      for (int rank_class = 0; rank_class < classes_; ++rank_class) {
        if (acts(rank_class, op))
          queue(rank_class, prices(rank_class).cost(op).compute + prices(rank_class).cost(op).wire, op);
      }
    }
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      const Seconds lost = slowdown(rank_class);
      compiled_.tallies[rank_class].compute += lost * rounds_;
      if (lost > Seconds{}) work(rank_class, Span::gpu(lost), kSlowdown);
    }
  }

  void await() {
    flush_all();
    for (int rank_class = 0; rank_class < classes_; ++rank_class)
      emit({.kind = ClockOp::Kind::Await, .slot = item_->slot, .rank_class = rank_class});
  }

  std::size_t run_pool(std::span<const Item> items) {
    ByRankClass<std::vector<PooledCall>> calls;
    boost::container::small_vector<OpId, 4> ops;
    for (int rank_class = 0; rank_class < classes_; ++rank_class) {
      for (const PooledCall& call : calls.emplace_back(pool(setup_, workload_, stage_, rank_class, items))) {
        const int label = lowered_.communicators[lowered_.communicator_of[call.op]].label;
        compiled_.tallies[rank_class].expose(label, call.cost.exposed, reduces(call.instruction.collective));
        ops.push_back(call.op);
      }
    }
    std::ranges::sort(ops);
    ops.erase(std::ranges::unique(ops).begin(), ops.end());
    for (const OpId op : ops) {
      run_op(op, [&](int rank_class) -> const Cost& {
        return std::ranges::find(calls[rank_class], op, &PooledCall::op)->cost;
      });
    }
    return items.size();
  }

  void open_loop() {
    loops_.push_back({compiled_.steps.size(), item_->count, rounds_,
                      std::exchange(pending_, ByRankClass<Span>(classes_))});
    rounds_ *= static_cast<double>(item_->count);
  }

  /// A body that merged whole is a power of its span. Any other stays a loop.
  void close_loop() {
    const Loop loop = std::move(loops_.back());
    loops_.pop_back();
    rounds_ = loop.rounds_outside;
    std::vector<ClockOp>& steps = compiled_.steps;
    if (steps.size() == loop.first_step) {
      for (int rank_class = 0; rank_class < classes_; ++rank_class)
        pending_[rank_class] = loop.before[rank_class].then(pending_[rank_class].times(loop.count));
      return;
    }
    flush_all();
    const std::size_t body_end = steps.size();
    pending_ = loop.before;
    flush_all();
    emit({.kind = ClockOp::Kind::Repeat,
          .other = static_cast<int>(body_end - loop.first_step),
          .count = loop.count});
    std::rotate(steps.begin() + static_cast<std::ptrdiff_t>(loop.first_step),
                steps.begin() + static_cast<std::ptrdiff_t>(body_end), steps.end());
  }

  const Setup& setup_;
  const Costs& costs_;
  const Workload& workload_;
  const Lowered& lowered_;
  int stage_;
  int classes_;
  Merging merging_;
  bool by_section_;  // with one class no collective makes a rank wait, so a section is one span
  const Item* item_ = nullptr;
  double rounds_ = 1;
  ByRankClass<Span> pending_;  // work that is not yet a step
  boost::container::small_vector<Loop, 2> loops_;
  CompiledRoutine compiled_;
};

}  // namespace

CompiledRoutine compile(const Setup& setup, const Workload& workload, int stage, const Routine& routine,
                        Merging merging) {
  return Compiler(setup, workload, stage, merging).run(routine);
}

std::span<const Item> pooled_items(const Routine& routine, std::size_t first) {
  const std::span<const Item> rest = std::span(routine).subspan(first);
  return {rest.begin(),
          std::ranges::find_if(rest, [](const Item& item) { return item.kind != Item::Kind::Pool; })};
}

std::vector<PooledCall> pool(const Setup& setup, const Workload& workload, int stage, int rank_class,
                             std::span<const Item> items) {
  const Lowered& lowered = *workload.lowered;
  std::vector<PooledCall> calls;
  for (const Item& item : items) {
    for (const OpId op : lowered.ops[item.section]) {
      const Instruction& instruction = workload.counts_of(rank_class).instructions[op];
      if (instruction.kind != Instruction::Kind::Transfer) continue;
      auto call = std::ranges::find_if(calls, [&](const PooledCall& known) {
        return known.instruction.collective == instruction.collective &&
               lowered.communicator_of[known.op] == lowered.communicator_of[op];
      });
      if (call == calls.end()) call = calls.insert(call, {op, {instruction.kind, instruction.collective, 0}});
      call->instruction.bytes += instruction.bytes * item.count;
      call->instruction.calls += instruction.calls * real(item.count);
    }
  }
  for (PooledCall& call : calls) {
    const Phase phase = phase_of(items.front().section);
    call.instruction.calls =
        reduces_in_buckets(lowered.options, phase) ? std::ceil(call.instruction.calls - 1e-9) : 1;
    call.instruction = bucketed(lowered.options, phase, call.instruction);
    call.cost = collective_cost(
        setup, workload.prices_of(stage, rank_class).hardware.links[lowered.communicator_of[call.op]],
        call.instruction);
  }
  return calls;
}

}  // namespace rankcast
