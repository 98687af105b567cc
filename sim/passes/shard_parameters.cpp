// Where weights lie between their uses. Under ZeRO 3 a parameter is stored in flat shards, and each unit's
// ops read a whole copy of it. The reshard pass turns the difference into an all-gather.
#include <map>
#include <set>

#include "graph/totals.h"
#include "sim/passes/passes.h"

namespace rankcast {
namespace {

bool is_outside_layers(const Block& block) {
  return !block.is_layer && block.loop == 0 && !block.only_parameters;
}

bool has_tied_parameter(const Program& program) {
  return std::ranges::any_of(program.ops, [&](const Op& op) {
    return is_outside_layers(program.blocks[op.block]) &&
           std::ranges::any_of(op.inputs, [&](const Operand& input) {
             const Tensor& tensor = program.tensors[input.tensor];
             return tensor.role == Role::Parameter && tensor.block != op.block;
           });
  });
}

/// Without a pipeline, the blocks outside the layers are one unit if the framework has a root unit, or if
/// they share a weight.
void mark_root_unit(Program& program, const LoweringOptions& options) {
  if (options.sharding.zero < 2) return;
  const bool has_root =
      options.pipeline.stages == 1 && (options.policy.root_unit || has_tied_parameter(program));
  for (Block& block : program.blocks)
    block.is_root = options.is_one_unit() || (has_root && is_outside_layers(block));
}

bool has_replicas(const Program& program) {
  return std::ranges::any_of(program.tensors, [](const Tensor& tensor) { return !tensor.replicas.empty(); });
}

bool ends_outside_layers(const Program& program) {
  return is_outside_layers(program.blocks[last_block(program.stacks.back().pattern)]);
}

void add_workspaces(Program& program, const LoweringOptions& options) {
  const auto add = [&](std::string_view name, Bytes size) {
    if (size > Bytes{}) program.add({name, {size.value}, DType::Uint8, Role::Workspace, kRuntimeBlock, {0}});
  };
  // The backward runs on a thread of its own, which gets a second cuBLAS handle.
  if (options.policy.blas_workspaces)
    add("cuBLAS workspace", options.blas_workspace * (options.trains ? 2 : 1));
  add("kernel workspace", options.policy.workspace);
  if (!options.trains || options.policy.reduction_buffer == Bytes{}) return;
  if (options.sharding.zero == 0 && !has_replicas(program)) return;
  add("reduction buffer", options.policy.reduction_buffer);
  if (!options.policy.lazy_gradients || options.pipeline.stages > 1 || !ends_outside_layers(program)) return;
  program.tensors.back().block = last_block(program.stacks.back().pattern);
  program.tensors.back().birth = Birth::FirstBackward;
}

struct ReadWeights {
  std::int64_t elements = 0;
  DType widest = DType::Bf16;
};

ReadWeights weights_read_by(const Program& program, BlockId block) {
  std::set<TensorId> read;
  for (const Op& op : program.ops) {
    for (const Operand& input : op.inputs) {
      if (op.block == block && program.tensors[input.tensor].role == Role::Parameter)
        read.insert(input.tensor);
    }
  }
  ReadWeights weights;
  for (const TensorId id : read) {
    const Tensor& tensor = program.tensors[id];
    weights.elements += elements_of(tensor.shape);
    if (tensor.shape.size() > 1 && bytes_of(tensor.dtype) > bytes_of(weights.widest))
      weights.widest = tensor.dtype;
  }
  return weights;
}

/// DeepSpeed's stage 3 prefetches up to a limit on all gathered weights, and frees none that it will soon
/// need again (zero/partitioned_param_coordinator.py). So as the forward turns into the backward, the last
/// layers fill what the head leaves of that limit, and they take the head's place once it is freed.
void keep_gathered(Program& program, const LoweringOptions& options) {
  const bool makes_copies = has_replicas(program) || options.offload.contains(Offload::Parameters);
  if (options.policy.kept_gathered == Bytes{} || !options.trains || !makes_copies ||
      !ends_outside_layers(program))
    return;
  program.depends_on_lengths = true;
  const BlockId last = last_block(program.stacks.back().pattern);
  const auto [elements, dtype] = weights_read_by(program, last);
  // The limit counts elements, and a profile states it for 16 bits each.
  const double most = options.policy.kept_gathered / bytes_of(DType::Bf16);
  const Bytes limit = scaled(bytes_of(dtype), std::min(most, count_parameters(program).stored));
  const Bytes head = std::min(bytes_of(dtype, elements), limit);
  const auto keep = [&](std::string_view name, Bytes size, Phase from) {
    if (size == Bytes{}) return;
    const TensorId kept = program.add({name, {size.value}, DType::Uint8, Role::Scratch, last, {0}});
    append_op(program, "fill", last, from, {}, kept).fused = true;
    if (from == Phase::Forward)  // they are there before the block's own ops
      std::ranges::rotate(program.order, program.order.end() - 1);
    append_op(program, "hold", last, Phase::EndBackward, {kept}, kNone);
  };
  keep("weights that stay gathered", limit - head, Phase::Forward);
  if (!program.blocks[last].is_root) keep("prefetched weights", head, Phase::Weights);
}

void load_whole(Program& program, const Sharding& sharding) {
  if (sharding.startup == Startup::Sharded) return;
  for (TensorId id = 0; id < std::ssize(program.tensors); ++id) {
    if (program.tensors[id].role != Role::Parameter) continue;
    const DType stored = program.tensors[id].stored_dtype.value_or(program.tensors[id].dtype);
    const bool whole_stays_packed = program.tensors[id].frozen && is_low_bit(stored);
    Tensor& whole = program.tensors[program.derive(id, Role::Loaded)];
    whole.dtype = whole_stays_packed ? stored : sharding.startup_dtype.value_or(stored);
    whole.on_host = sharding.startup == Startup::Host;
  }
}

/// Adds the ops that make a stored parameter whole in `unit`, and returns the whole tensor.
TensorId gather(Program& program, TensorId stored, DType dtype, BlockId unit, bool unpacks) {
  const auto copy = [&](bool sharded) {
    const TensorId id = program.derive(stored, Role::Activation);
    Tensor& tensor = program.tensors[id];
    tensor.dtype = dtype;
    tensor.block = unit;
    tensor.parameter = stored;
    if (!sharded) tensor.layout.flat = {};
    return id;
  };
  TensorId sent = stored;
  if (program.tensors[stored].on_host) append_op(program, "host_copy", unit, Phase::Gather, {stored}, kNone);
  if (program.tensors[stored].on_host || program.tensors[stored].dtype != dtype)
    sent = append_op(program, "cast", unit, Phase::Gather, {stored}, copy(true)).output();
  const TensorId whole = append_op(program, "identity", unit, Phase::Gather, {sent}, copy(false)).output();
  if (unpacks && !program.tensors[stored].replicas.empty())
    append_op(program, "clone", unit, Phase::Unpack, {whole}, copy(false)).in_place = true;
  append_op(program, "hold", unit, Phase::Release, {whole}, kNone);
  return whole;
}

void shard(Program& program, const LoweringOptions& options) {
  std::vector<DType> read_dtypes;  // by tensor
  read_dtypes.reserve(program.tensors.size());
  for (Tensor& tensor : program.tensors) {
    read_dtypes.push_back(tensor.dtype);
    if (!is_state(tensor.role) || tensor.parameter == kNone) continue;
    tensor.layout.flat = program.tensors[tensor.parameter].replicas;
    tensor.dtype = tensor.stored_dtype.value_or(tensor.dtype);
    tensor.on_host = tensor.role == Role::Parameter && options.offload.contains(Offload::Parameters);
    tensor.on_disk = tensor.on_host && options.optimization.nvme.contains(Offload::Parameters);
  }
  std::map<std::pair<BlockId, TensorId>, TensorId> gathered;
  const auto written = static_cast<OpId>(program.ops.size());
  for (OpId id = 0; id < written; ++id) {
    for (std::size_t i = 0; i < program.ops[id].inputs.size(); ++i) {
      const TensorId stored = program.ops[id].input(i);
      if (program.tensors[stored].role != Role::Parameter || !program.ops[id].has_layouts()) continue;
      const BlockId unit = unit_of(program, program.ops[id].block, stored);
      const auto [entry, is_new] = gathered.try_emplace({unit, stored});
      if (is_new)
        entry->second = gather(program, stored, read_dtypes[stored], unit, options.policy.unpacks_weights);
      program.ops[id].inputs[i].tensor = entry->second;
    }
  }
}

}  // namespace

BlockId unit_of(const Program& program, BlockId reader, TensorId parameter) {
  const BlockId owner = program.tensors[parameter].block;
  return program.blocks[reader].is_root && program.blocks[owner].is_root ? owner : reader;
}

Op& append_op(Program& program, std::string_view kind, BlockId block, Phase phase,
              std::initializer_list<TensorId> inputs, TensorId output) {
  const Tensor& subject = program.tensors[output != kNone ? output : *inputs.begin()];
  Op& op = program.add(op_kind(kind), subject.name, block, phase);
  op.placement.mesh = subject.layout.mesh;
  op.layout_from = output;
  for (const TensorId input : inputs) op.inputs.push_back(whole_operand(program, input));
  if (output != kNone) op.outputs.push_back(whole_operand(program, output));
  return op;
}

Program shard_parameters(Program program, const LoweringOptions& options) {
  mark_root_unit(program, options);
  add_workspaces(program, options);
  load_whole(program, options.sharding);
  if (options.sharding.zero < 3) return program;
  keep_gathered(program, options);
  shard(program, options);
  return program;
}

}  // namespace rankcast
