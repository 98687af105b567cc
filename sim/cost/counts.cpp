#include "sim/cost/counts.h"

#include <algorithm>
#include <cmath>

#include "sim/cost/kernel_of.h"

namespace rankcast {
namespace {

class Counter {
 public:
  Counter(const KernelChoice& kernels, const Lowered& lowered, std::span<const std::int64_t> places)
      : kernels_(kernels),
        options_(lowered.options),
        lowered_(lowered),
        program_(lowered.program),
        places_(places) {}

  Counts run() && {
    counts_.parameters.resize(program_.blocks.size());
    counts_.gradients.resize(program_.blocks.size());
    counts_.shapes.reserve(program_.tensors.size());
    counts_.sizes.reserve(program_.tensors.size());
    for (const Tensor& tensor : program_.tensors) count_tensor(tensor);
    counts_.instructions.resize(program_.ops.size());
    for (SectionId section = 0; section < lowered_.sections(); ++section) {
      if (lowered_.ops[section].empty()) continue;
      for (const OpId id : lowered_.ops[section]) counts_.instructions[id] = instruction_of(program_.ops[id]);
      const Phase phase = phase_of(section);
      if (reduces_in_buckets(options_, phase)) fill_buckets(lowered_.ops[section]);
      if (!is_pass(phase)) flatten(lowered_.ops[section]);
    }
    return std::move(counts_);
  }

 private:
  void count_tensor(const Tensor& tensor) {
    const std::int64_t place = places_[tensor.layout.mesh];
    if (place == kNone) {
      counts_.shapes.emplace_back();
      counts_.sizes.emplace_back();
      return;
    }
    const Mesh& mesh = program_.meshes[tensor.layout.mesh];
    const std::int64_t elements =
        elements_of(counts_.shapes.emplace_back(mesh.local_shape(tensor.shape, tensor.layout, place)));
    const Bytes whole = bytes_of(tensor.dtype, elements);
    counts_.sizes.push_back(tensor.size_factor == 1 ? whole : scaled(whole, tensor.size_factor));
    if (tensor.role == Role::Accumulator)
      counts_.gradients[tensor.block] += bytes_of(options_.optimization.grad_reduce_dtype, elements);
    if (tensor.role == Role::Parameter) {
      counts_.parameters[tensor.block] +=
          elements_of(mesh.local_shape(tensor.shape, {0, tensor.layout.dims}, place));
    }
  }

  /// With uneven shards all members move buffers as large as the first one's.
  [[nodiscard]] Bytes buffer_of(TensorId id, AxisSet group) const {
    const Tensor& tensor = program_.tensors[id];
    const Mesh& mesh = program_.meshes[tensor.layout.mesh];
    const std::int64_t leader = mesh.group_leader(places_[tensor.layout.mesh], group);
    return bytes_of(tensor.dtype, elements_of(mesh.local_shape(tensor.shape, tensor.layout, leader)));
  }

  [[nodiscard]] Instruction reshard(const Op& op) const {
    if (op.move == Move::Slice) return {};
    const bool gathers = op.move == Move::AllGather;
    if (op.hiding != Hiding::Ring) {
      return {Instruction::Kind::Transfer, collective_of(op.move), 1,
              buffer_of(gathers ? op.output() : op.input(), op.axes)};
    }
    const std::int64_t members = program_.mesh_of(op.input()).group_size(op.axes);
    return {Instruction::Kind::Transfer, CollectiveOp::Send, real(members - 1),
            buffer_of(gathers ? op.input() : op.output(), op.axes)};
  }

  [[nodiscard]] Instruction instruction_of(const Op& op) const {
    if (op.kernel == KernelClass::Reshard && op.move == Move::Send) return {Instruction::Kind::MeshTransfer};
    if (op.kernel == KernelClass::Marker || places_[op.placement.mesh] == kNone) return {};
    if (op.kernel == KernelClass::Reshard) return reshard(op);
    if (op.kernel == KernelClass::HostCopy) {
      Instruction copy{Instruction::Kind::HostCopy};
      for (const Operand& input : op.inputs) copy.bytes += counts_.sizes[input.tensor];
      if (op.phase == Phase::Offload || op.phase == Phase::Reload)
        copy.bytes = scaled(copy.bytes, options_.offloaded_share);
      return copy;
    }
    const std::optional<Kernel> kernel = kernel_of(kernels_, program_, op, counts_.shapes);
    if (!kernel && !op.time) return {};
    if (op.phase == Phase::Update && options_.updates_on_host()) {
      return {.kind = Instruction::Kind::HostUpdate, .bytes = std::get<Streaming>(*kernel).traffic};
    }
    return {.kind = Instruction::Kind::Compute,
            .calls = op.kernel == KernelClass::Attention ? real(op.groups) : 1,
            .kernel = kernel};
  }

  /// Gradients join a bucket whole, and it is reduced once it is full: a tensor is never split between two
  /// (compute_bucket_assignment_by_size in PyTorch's reducer.cpp; reduce_ipg_grads in DeepSpeed). Each
  /// transfer is given the share of a call that it adds, so a block's last bucket counts as far as it is
  /// filled.
  void fill_buckets(std::span<const OpId> ops) {
    boost::container::small_vector<double, 8> filled(lowered_.communicators.size());
    for (const OpId id : ops) {
      Instruction& instruction = counts_.instructions[id];
      if (instruction.kind != Instruction::Kind::Transfer) continue;
      double& level = filled[lowered_.communicator_of[id]];
      instruction.calls = std::min(instruction.bytes / options_.policy.bucket, 1 - level);
      level = instruction.calls < 1 - level ? level + instruction.calls : 0;
    }
  }

  static void absorb(Instruction& first, const Instruction& other, bool in_buckets) {
    if (in_buckets) first.calls += other.calls;
    first.bytes += other.bytes;
    if (!first.kernel) return;
    std::get<Streaming>(*first.kernel).traffic += std::get<Streaming>(*other.kernel).traffic;
    std::get<Streaming>(*first.kernel).flops += std::get<Streaming>(*other.kernel).flops;
  }

  void flatten(std::span<const OpId> ops) {
    boost::container::small_vector<OpId, 8> firsts;
    for (const OpId id : ops) {
      Instruction& instruction = counts_.instructions[id];
      if (instruction.kind == Instruction::Kind::None || instruction.kind == Instruction::Kind::MeshTransfer)
        continue;
      const auto first = std::ranges::find_if(firsts, [&](OpId other) {
        return counts_.instructions[other].kind == instruction.kind &&
               counts_.instructions[other].collective == instruction.collective &&
               lowered_.communicator_of[other] == lowered_.communicator_of[id];
      });
      if (first == firsts.end()) {
        firsts.push_back(id);
      } else {
        const bool in_buckets = instruction.kind == Instruction::Kind::Transfer &&
                                reduces_in_buckets(options_, program_.ops[id].phase);
        absorb(counts_.instructions[*first], std::exchange(instruction, {}), in_buckets);
      }
    }
  }

  const KernelChoice& kernels_;
  const LoweringOptions& options_;
  const Lowered& lowered_;
  const Program& program_;
  std::span<const std::int64_t> places_;
  Counts counts_;
};

}  // namespace

CollectiveOp collective_of(Move move) {
  switch (move) {
    case Move::AllGather:
      return CollectiveOp::AllGather;
    case Move::ReduceScatter:
      return CollectiveOp::ReduceScatter;
    case Move::AllToAll:
      return CollectiveOp::AllToAll;
    default:
      return CollectiveOp::AllReduce;
  }
}

Counts count(const KernelChoice& kernels, const Lowered& lowered, std::span<const std::int64_t> places) {
  return Counter(kernels, lowered, places).run();
}

bool reduces_in_buckets(const LoweringOptions& options, Phase phase) {
  return options.policy.bucket > Bytes{} &&
         (phase == Phase::Sync || (phase == Phase::Reduce && options.sharding.zero == 2));
}

Instruction bucketed(const LoweringOptions& options, Phase phase, Instruction whole) {
  const Bytes bucket = options.policy.bucket;
  if (phase == Phase::AllGatherParams && bucket > Bytes{}) {
    whole.calls = std::max(1.0, std::ceil(whole.bytes / bucket));
  } else if ((phase == Phase::Gather || phase == Phase::Reduce) && !reduces_in_buckets(options, phase)) {
    whole.calls = real(options.policy.gathers_a_layer);
  }
  if (whole.collective != CollectiveOp::Send && whole.calls > 0)
    whole.bytes = {static_cast<std::int64_t>(std::ceil(whole.bytes.real() / whole.calls))};
  return whole;
}

}  // namespace rankcast
