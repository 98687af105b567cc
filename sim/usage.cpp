#include "sim/usage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "sim/walk/clock_ops.h"
#include "sim/walk/links.h"

namespace rankcast {
namespace {

/// How often a stage runs each section in a step. Pooled ones count only `with_pooled`.
std::vector<double> section_calls(const Workload& workload, const ExecutionPlan& execution, int stage,
                                  bool with_pooled) {
  std::vector<double> calls(workload.lowered->sections());
  const std::vector<std::int64_t>& routines = execution.stages[stage].calls;
  for (std::size_t id = 0; id < routines.size(); ++id) {
    if (routines[id] == 0) continue;
    for_each_item(execution.routines[id], static_cast<double>(routines[id]),
                  [&](const Item& item, double times) {
                    if (item.section != kNone && (with_pooled || item.kind != Item::Kind::Pool))
                      calls[item.section] += times * static_cast<double>(item.count);
                  });
  }
  return calls;
}

class CollectiveList {
 public:
  CollectiveList(const Setup& setup, const Workload& workload, int stage, int rank_class)
      : setup_(setup),
        workload_(workload),
        lowered_(*workload.lowered),
        stage_(stage),
        rank_class_(rank_class) {}

  /// A bucket that is only partly full is still one call.
  std::vector<CollectiveUse> finish() && {
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      uses_[i].count = std::max<std::int64_t>(1, std::llround(calls_[i]));
      uses_[i].bytes = scaled(uses_[i].bytes, calls_[i] / real(uses_[i].count));
    }
    return std::move(uses_);
  }

  void add_op(OpId op, double times) {
    const Instruction& instruction = workload_.counts_of(rank_class_).instructions[op];
    if (instruction.kind == Instruction::Kind::MeshTransfer) add_mesh_transfer(op, times);
    if (instruction.kind != Instruction::Kind::Transfer) return;
    add_calls(op, bucketed(lowered_.options, lowered_.program.ops[op].phase, instruction),
              workload_.prices_of(stage_, rank_class_).cost(op), times);
  }

  void add_pooled(const Routine& routine) {
    const auto first = std::ranges::find(routine, Item::Kind::Pool, &Item::kind);
    if (first == routine.end()) return;
    for (const PooledCall& call :
         pool(setup_, workload_, stage_, rank_class_, pooled_items(routine, first - routine.begin()))) {
      add_calls(call.op, call.instruction, call.cost, 1);
    }
  }

  void add_between_stages(const ExecutionPlan& execution) {
    const Schedule& schedule = execution.schedule;
    const double microbatches = real(schedule.all_microbatches()) / schedule.copies;
    for (std::size_t chunk = 0; chunk + 1 < schedule.stage_of.size(); ++chunk) {
      const int from = schedule.stage_of[chunk];
      const int to = schedule.stage_of[chunk + 1];
      if ((chunk + 1) % schedule.chunks == 0 || from == to || (from != stage_ && to != stage_)) continue;
      const Border& cut = execution.borders[chunk % schedule.chunks];
      for (const CollectiveOp op : {CollectiveOp::Send, CollectiveOp::Recv}) {
        const bool is_forward = (op == CollectiveOp::Send) == (from == stage_);
        if (!is_forward && !lowered_.options.trains) continue;
        const StageTransfer transfer =
            hop(setup_, workload_, is_forward ? cut.tensors : cut.gradients, from, to, rank_class_);
        add(op, Lowered::kPipeline, 2, transfer.collective.bytes, microbatches, transfer.time);
      }
    }
    for (const Tie& tie : execution.ties) {
      if (tie.first != stage_ && tie.second != stage_) continue;
      const StageTransfer transfer = tie_reduction(setup_, workload_, execution, tie, rank_class_);
      if (transfer.collective.bytes > Bytes{})
        add(CollectiveOp::AllReduce, Lowered::kPipeline, 2, transfer.collective.bytes, 1, transfer.time);
    }
  }

 private:
  void add(CollectiveOp op, int label, std::int64_t group_size, Bytes bytes, double calls, Seconds each) {
    const auto [place, is_new] = places_.try_emplace({op, label, group_size, bytes}, uses_.size());
    if (is_new) uses_.push_back({op, lowered_.labels[label], group_size, bytes});
    calls_.resize(uses_.size());
    calls_[place->second] += calls;
    uses_[place->second].time += each * calls;
  }

  void add_calls(OpId op, const Instruction& instruction, const Cost& cost, double times) {
    const Communicator& communicator = lowered_.communicators[lowered_.communicator_of[op]];
    const std::int64_t members = lowered_.program.meshes[communicator.mesh].group_size(communicator.axes);
    const double calls = instruction.calls;
    add(instruction.collective, communicator.label, members, instruction.bytes, calls * times,
        cost.wire / calls);
    if (instruction.collective == CollectiveOp::Send) {
      add(CollectiveOp::Recv, communicator.label, members, instruction.bytes, calls * times,
          cost.wire / calls);
    }
  }

  void add_mesh_transfer(OpId op, double times) {
    const std::int64_t rank = workload_.classes.all[rank_class_].rank_in_stage;
    for (const TimedSend& send : mesh_transfer_of(workload_.mesh_transfers, op).sends) {
      if (send.from == rank) add(CollectiveOp::Send, Lowered::kPipeline, 2, send.bytes, times, send.time);
      if (send.to == rank) add(CollectiveOp::Recv, Lowered::kPipeline, 2, send.bytes, times, send.time);
    }
  }

  const Setup& setup_;
  const Workload& workload_;
  const Lowered& lowered_;
  int stage_;
  int rank_class_;
  std::vector<CollectiveUse> uses_;  // in the order in which they first appear
  std::vector<double> calls_;
  std::map<std::tuple<CollectiveOp, int, std::int64_t, Bytes>, std::size_t> places_;
};

std::string_view pass_of(const Op& op) {
  if (op.replay) return "replay";
  if (op.phase <= Phase::Evict) return "forward";
  return op.phase <= Phase::Release ? "backward" : "optimizer";
}

std::vector<std::vector<std::int64_t>> shapes_of(const Counts& counts, const Operands& operands) {
  std::vector<std::vector<std::int64_t>> shapes;
  for (const Operand& operand : operands)
    shapes.emplace_back(counts.shapes[operand.tensor].begin(), counts.shapes[operand.tensor].end());
  return shapes;
}

/// The first rank class that lies in the op's mesh.
int first_class_running(const Workload& workload, const Op& op) {
  const auto rank_class = std::ranges::find_if(
      workload.classes.all, [&](const RankClass& each) { return each.places[op.placement.mesh] != kNone; });
  return static_cast<int>(rank_class - workload.classes.all.begin());
}

OpUse use_of(const Setup& setup, const Workload& workload, int stage, OpId id, std::span<const OpId> reshards,
             double calls) {
  const Program& program = workload.lowered->program;
  const Op& op = program.ops[id];
  const int rank_class = first_class_running(workload, op);
  const Counts& counts = workload.counts_of(rank_class);
  const Instruction& instruction = counts.instructions[id];
  const Cost& cost = workload.prices_of(stage, rank_class).cost(id);
  CollectiveList caused(setup, workload, stage, rank_class);
  for (const OpId reshard : reshards) caused.add_op(reshard, 1);
  return {!program.has_unique_names
              ? fmt::format("{}: {}", program.blocks[op.block].name, describe(program, op))
              : describe(program, op),
          std::string(op.kind->name),
          std::string(pass_of(op)),
          workload.lowered->grid.rank(stage, workload.classes.all[rank_class].rank_in_stage),
          std::llround(calls),
          shapes_of(counts, op.inputs),
          shapes_of(counts, op.outputs),
          instruction.kernel,
          instruction.kernel ? flops_of(*instruction.kernel) * instruction.calls : Flops{},
          cost.compute + cost.wire,
          std::move(caused).finish()};
}

/// An annotation's reshard is listed with the op whose output it annotates, where that came just before.
void list_section(const Setup& setup, const Workload& workload, int stage, SectionId section, double calls,
                  std::vector<OpUse>& uses) {
  const std::vector<Op>& ops = workload.lowered->program.ops;
  std::vector<OpId> reshards;
  TensorId listed = kNone;
  for (const OpId id : workload.lowered->ops[section]) {
    const Op& op = ops[id];
    if (op.kernel == KernelClass::Reshard) reshards.push_back(id);
    if (op.kernel == KernelClass::Reshard || op.kernel == KernelClass::Marker) continue;
    OpUse use = use_of(setup, workload, stage, id, reshards, calls);
    const bool annotates_previous = op.is(Purpose::Relayout) && !op.time &&
                                    (reshards.empty() ? op.input() : ops[reshards.front()].input()) == listed;
    if (annotates_previous) {
      std::ranges::move(use.reshards, std::back_inserter(uses.back().reshards));
    } else if ((op.is_listed && !op.replay) || use.kernel || use.time > Seconds{} || !use.reshards.empty()) {
      uses.push_back(std::move(use));
      listed = op.outputs.empty() ? kNone : op.output();
    }
    reshards.clear();
  }
}

}  // namespace

std::vector<CollectiveUse> list_collectives(const Setup& setup, const Workload& workload,
                                            const ExecutionPlan& execution, int stage, int rank_class) {
  const Lowered& lowered = *workload.lowered;
  const std::vector<double> calls = section_calls(workload, execution, stage, false);
  CollectiveList list(setup, workload, stage, rank_class);
  for (const OpId id : lowered.program.order) {
    const Op& op = lowered.program.ops[id];
    if (const double times = calls[section_of(op.block, op.phase)]; times > 0) list.add_op(id, times);
  }
  list.add_between_stages(execution);
  for (const RoutineId id : {execution.stages[stage].sync, execution.stages[stage].update})
    list.add_pooled(execution.routines[id]);
  return std::move(list).finish();
}

std::vector<OpUse> list_ops(const Setup& setup, const Workload& workload, const ExecutionPlan& execution) {
  const Lowered& lowered = *workload.lowered;
  std::vector<std::vector<double>> calls;
  calls.reserve(execution.stages.size());
  for (int stage = 0; stage < std::ssize(execution.stages); ++stage)
    calls.push_back(section_calls(workload, execution, stage, true));
  std::vector<OpUse> uses;
  std::vector<bool> listed(lowered.sections());
  for (const OpId id : lowered.program.order) {
    const SectionId section = section_of(lowered.program.ops[id].block, lowered.program.ops[id].phase);
    if (listed[section]) continue;
    listed[section] = true;
    const auto first =
        std::ranges::find_if(calls, [&](const std::vector<double>& stage) { return stage[section] > 0; });
    if (first != calls.end())
      list_section(setup, workload, static_cast<int>(first - calls.begin()), section, (*first)[section],
                   uses);
  }
  return uses;
}

std::string describe(const Program& program, const Op& op) {
  // Outside the passes, the first op of a kind carries the work of all its block's tensors (cost/counts.cpp).
  if (op.phase == Phase::Offload || op.phase == Phase::Evict || op.phase == Phase::Reload)
    return "saved activations";
  if (!is_pass(op.phase)) return "all weights";
  if (op.gradient_of == kNone) return std::string(op.name);
  return fmt::format("{} ({} gradient)", op.name,
                     program.tensors[op.output()].parameter != kNone ? "weight" : "input");
}

}  // namespace rankcast
