// Gradients' way to the update, and the update's way back to the weights. ZeRO is only a choice of layouts
// here: of the accumulator, of the optimizer's state and of the stored weight. The reshard pass finds the
// collectives.
#include <algorithm>
#include <map>

#include "graph/totals.h"
#include "sim/passes/passes.h"

namespace rankcast {
namespace {

/// Five Newton-Schulz rounds on an m x n matrix with m <= n take 4 m^2 n + 2 m^3 FLOPs each
/// (arXiv:2502.16982).
Flops orthogonalisation_flops(const Shape& shape) {
  const auto [m, n] = std::minmax(shape.back(), shape[shape.size() - 2]);
  const double for_each_weight =
      5 * static_cast<double>(m) * (4 + 2 * static_cast<double>(m) / static_cast<double>(n));
  return {for_each_weight * static_cast<double>(elements_of(shape))};
}

/// The share of a rank's shard that the update works on at once.
double share_updated_at_once(Program& program, const LoweringOptions& options) {
  if (options.policy.most_widened == Bytes{}) return 1;
  program.depends_on_lengths = true;
  const double shard =
      count_parameters(program).trained / real(program.meshes.front().size * options.pipeline.stages);
  return std::min(1.0, options.policy.most_widened.real() / (bytes_of(DType::Fp32).real() * shard));
}

class OptimizerBuilder {
 public:
  OptimizerBuilder(Program program, const LoweringOptions& options)
      : program_(std::move(program)),
        options_(options),
        policy_(options.policy),
        setup_(options.optimization),
        zero_(options.sharding.zero),
        share_at_once_(share_updated_at_once(program_, options)),
        accumulators_(program_.tensors.size(), kNone),
        contributions_(program_.tensors.size()) {}

  Program run() && {
    const std::vector<OpId> order = std::exchange(program_.order, {});
    program_.order.reserve(order.size() * 2);
    for (const OpId id : order) {
      if (!program_.ops[id].is(Purpose::Accumulate)) continue;
      ++contributions_[program_.ops[id].layout_from];
      if (options_.reduces_every_microbatch()) ++sum_for(program_.ops[id]).missing;
    }
    for (const OpId id : order) {
      if (program_.ops[id].is(Purpose::Accumulate)) {
        accumulate(id);
      } else {
        program_.order.push_back(id);
      }
    }
    for (TensorId parameter = 0; parameter < std::ssize(accumulators_); ++parameter) {
      if (accumulators_[parameter] == kNone) accumulators_[parameter] = idle_accumulator(parameter);
      if (accumulators_[parameter] != kNone) update(parameter);
    }
    return std::move(program_);
  }

 private:
  /// A tensor with the shape of a parameter, whole on each replica or sharded over them.
  TensorId state(TensorId parameter, Role role, DType dtype, bool sharded) {
    const TensorId id = program_.derive(parameter, role);
    program_.tensors[id].dtype = dtype;
    program_.tensors[id].layout.flat = sharded ? program_.tensors[parameter].replicas : AxisList{};
    return id;
  }

  /// An op of the block that owns its tensors.
  Op& add(std::string_view kind, Phase phase, std::initializer_list<TensorId> inputs, TensorId output) {
    const BlockId owner = program_.tensors[output != kNone ? output : *inputs.begin()].block;
    return append_op(program_, kind, owner, phase, inputs, output);
  }

  /// Whether an op runs once for each copy of a parameter, and not in a loop that shares it.
  [[nodiscard]] bool runs_with_owner(const Op& op, TensorId parameter) const {
    const Block& owner = program_.blocks[program_.tensors[parameter].block];
    return program_.blocks[op.block].loop == owner.loop && !owner.only_parameters;
  }

  /// PyTorch keeps gradients and moments in the type of their weight, with no master copy. That is not the
  /// job's type for a module that trains in 16 bits beside fp32 adapters, nor for an fp32 one in a 16-bit
  /// model.
  [[nodiscard]] bool trains_in_own_type(TensorId parameter) const {
    const Tensor& weight = program_.tensors[parameter];
    const auto is_wide = [](DType dtype) { return bytes_of(dtype) >= bytes_of(DType::Fp32); };
    return policy_.fp32_weights &&
           (setup_.master_weights ? weight.is_adapter && !is_wide(weight.dtype)
                                  : is_wide(weight.dtype) && !is_wide(setup_.grad_dtype));
  }

  [[nodiscard]] DType dtype_for(TensorId parameter, DType usual) const {
    return trains_in_own_type(parameter) ? program_.tensors[parameter].dtype : usual;
  }

  /// `first` is the backward's first contribution.
  TensorId add_accumulator(const Op& first) {
    const bool sharded = options_.reduces_every_microbatch();
    const bool is_deferred = zero_ >= 2 && !sharded;
    const TensorId id = state(
        first.layout_from, Role::Accumulator,
        dtype_for(first.layout_from, is_deferred ? setup_.grad_reduce_dtype : setup_.grad_dtype), sharded);
    // An update in the backward takes each gradient as it comes, but a tied weight's waits for the rest.
    if (setup_.in_backward && contributions_[first.layout_from] == 1) program_.tensors[id].size_factor = 0;
    const bool is_adopted =
        options_.pipeline.single_microbatch && !sharded && runs_with_owner(first, first.layout_from);
    if (policy_.lazy_gradients)
      program_.tensors[id].birth = is_adopted ? Birth::AsComputed : Birth::FirstBackward;
    program_.tensors[id].on_host = sharded && options_.updates_on_host();
    return id;
  }

  /// A framework that allocates gradients up front also keeps them, and optimizer state, for a model's
  /// trained weights that no op reads, such as those of a tower without input.
  TensorId idle_accumulator(TensorId parameter) {
    const Tensor& weight = program_.tensors[parameter];
    if (weight.role != Role::Parameter || weight.frozen || policy_.lazy_gradients ||
        !program_.states_replicas)
      return kNone;
    const AxisSet replicas = weight.replicas.set();
    const bool sharded = options_.reduces_every_microbatch();
    const TensorId id = state(parameter, Role::Accumulator, setup_.grad_dtype, sharded);
    program_.tensors[id].layout.partial = sharded ? 0 : replicas;
    program_.tensors[id].on_host = sharded && options_.updates_on_host();
    return id;
  }

  void accumulate(OpId id) {
    Op& op = program_.ops[id];
    const TensorId parameter = op.layout_from;
    if (accumulators_[parameter] == kNone) accumulators_[parameter] = add_accumulator(op);
    if (options_.reduces_every_microbatch()) return scatter(id, parameter);
    const TensorId accumulator = op.layout_from = accumulators_[parameter];
    op.outputs.push_back(whole_operand(program_, accumulator));
    const Accumulation how = policy_.accumulation;
    const bool from_matmul = op.cause != kNone && program_.ops[op.cause].kernel == KernelClass::Contraction;
    if (how == Accumulation::InPlace || (how == Accumulation::Fused && from_matmul)) {
      op.fused = true;
      // An added parameter shares its gradient with an activation.
      if (program_.tensors[op.input()].parameter == parameter)
        program_.tensors[op.input()].aliases = accumulator;
    }
    if (how == Accumulation::AfterBackward && runs_with_owner(op, parameter)) op.phase = Phase::Pack;
    op.fused = op.fused || (policy_.lazy_gradients && options_.pipeline.single_microbatch);
    op.passes = 1.5;  // it also reads the accumulator
    if (setup_.in_backward && update_scratch_bytes() > 0) {
      const TensorId scratch = scratch_for(parameter, Role::Scratch, update_scratch_bytes(), false);
      append_op(program_, "fill", op.block, op.phase, {}, scratch).fused = true;
    }
    program_.order.push_back(id);
  }

  /// The gradients of one parameter in one unit: a tied weight gets several.
  struct Sum {
    int missing = 0;
    TensorId so_far = kNone;
  };

  Sum& sum_for(const Op& contribution) {
    return sums_[{unit_of(program_, contribution.block, contribution.layout_from), contribution.layout_from}];
  }

  /// ZeRO 2 and 3: a unit's whole gradients are packed, reduce-scattered and freed in every microbatch.
  void scatter(OpId id, TensorId parameter) {
    const Op contribution = program_.ops[id];  // a copy: the list grows
    Sum& sum = sum_for(contribution);
    TensorId gradient = contribution.input();
    if (sum.so_far != kNone) {
      const TensorId total = state(parameter, Role::Gradient, program_.tensors[gradient].dtype, false);
      append_op(program_, "add", contribution.block, contribution.phase, {sum.so_far, gradient}, total)
          .in_place = true;
      gradient = total;
    }
    sum.so_far = gradient;
    if (--sum.missing > 0) return;

    const BlockId unit = unit_of(program_, contribution.block, parameter);
    const TensorId accumulator = accumulators_[parameter];
    const TensorId packed = state(parameter, Role::Gradient, setup_.grad_reduce_dtype, false);
    const bool in_place =
        !policy_.packs_gradients && program_.tensors[packed].dtype == program_.tensors[gradient].dtype;
    Op& pack = append_op(program_, "clone", unit, Phase::Pack, {gradient}, packed);
    pack.in_place = pack.fused = in_place;
    append_op(program_, "accumulate", unit, Phase::Reduce, {packed}, accumulator).fused = true;
    if (options_.updates_on_host())
      append_op(program_, "host_copy", unit, Phase::Reduce, {accumulator}, kNone);
    append_op(program_, "hold", unit, Phase::FreeReduceBuffer, {packed}, kNone);
    // One flat gradient is concatenated from all of the model's at once.
    if (options_.is_one_unit()) append_op(program_, "hold", unit, Phase::FreeReduceBuffer, {gradient}, kNone);
  }

  /// Bytes that the update needs for each weight of its shard, beyond the persistent state.
  [[nodiscard]] double update_scratch_bytes() const {
    const bool widens = policy_.widens_gradients && setup_.master_weights && setup_.grad_dtype != DType::Fp32;
    return (policy_.update_scratch_bytes + (widens ? 4 : 0)) * share_at_once_;
  }

  /// The step's gradient, summed over all replicas.
  TensorId synchronised(TensorId parameter) {
    const TensorId accumulator = accumulators_[parameter];
    const DType wire = setup_.grad_reduce_dtype;
    const TensorId sent = state(parameter, Role::Gradient, wire, options_.reduces_every_microbatch());
    add("reshape", Phase::Sync, {accumulator}, sent);
    const bool scatters = zero_ >= 2 || (zero_ == 1 && policy_.scatters_gradients);
    const TensorId summed = state(parameter, Role::Gradient, wire, scatters);
    add("identity", Phase::Sync, {sent}, summed);
    return summed;
  }

  /// In fp32 if it has that size, and else in the type of the weight.
  TensorId scratch_for(TensorId parameter, Role role, double bytes_a_weight, bool sharded) {
    const DType own = program_.tensors[parameter].dtype;
    const DType dtype = bytes_a_weight == bytes_of(DType::Fp32).real() ? DType::Fp32 : own;
    const TensorId scratch = state(parameter, role, dtype, sharded);
    program_.tensors[scratch].size_factor = bytes_a_weight / bytes_of(dtype).real();
    return scratch;
  }

  /// Memory that lives from before the update to the end of the step.
  void add_scratch(TensorId parameter, Role role, double bytes_a_weight, bool sharded) {
    if (bytes_a_weight == 0) return;
    const TensorId scratch = scratch_for(parameter, role, bytes_a_weight, sharded);
    add("fill", Phase::Prepare, {}, scratch).fused = true;
    add("hold", Phase::FreeGrads, {scratch}, kNone);
  }

  TensorId add_state(TensorId parameter, DType dtype, double share) {
    const TensorId id = state(parameter, Role::OptimizerState, dtype, zero_ >= 1);
    program_.tensors[id].size_factor = share;
    if (options_.updates_on_host() && setup_.host_share < 1) {  // the GPU keeps and updates the rest
      program_.tensors[id].size_factor *= setup_.host_share;
      program_.tensors[state(parameter, Role::OptimizerState, dtype, zero_ >= 1)].size_factor =
          share * (1 - setup_.host_share);
    }
    program_.tensors[id].on_host = options_.updates_on_host() || setup_.paged;
    program_.tensors[id].outside_allocator = setup_.paged && !options_.updates_on_host();
    program_.tensors[id].on_disk = setup_.nvme.contains(Offload::Optimizer);
    return id;
  }

  [[nodiscard]] DType moment_dtype(TensorId parameter, Optimizer optimizer) const {
    if (optimizer != Optimizer::Adam8bit) return dtype_for(parameter, setup_.state_dtype);
    const auto looks_up = [&](const Op& op) {
      return op.kernel == KernelClass::Scattered &&
             std::ranges::count(op.inputs, parameter, &Operand::tensor) > 0;
    };
    return policy_.wide_lookup_moments && std::ranges::any_of(program_.ops, looks_up) ? DType::Fp32
                                                                                      : DType::Int8;
  }

  /// The moments, and a master copy of a 16-bit weight.
  Operands add_states(TensorId parameter, Optimizer optimizer) {
    const Tensor weight = program_.tensors[parameter];
    const DType moment = moment_dtype(parameter, optimizer);
    Operands states{
        whole_operand(program_, add_state(parameter, moment, moments_of(optimizer, weight.shape)))};
    if (setup_.master_weights && bytes_of(weight.dtype) < bytes_of(DType::Fp32) &&
        !trains_in_own_type(parameter)) {
      states.push_back(whole_operand(program_, add_state(parameter, DType::Fp32, 1)));
    }
    return states;
  }

  /// Muon leaves vectors and the vocabulary's tables to Adam.
  [[nodiscard]] Optimizer optimizer_of(const Tensor& weight) const {
    const bool is_matrix = weight.shape.size() >= 2 && !weight.is_table;
    return setup_.optimizer == Optimizer::Muon && !is_matrix ? Optimizer::Adam : setup_.optimizer;
  }

  /// Returns the updated shard.
  TensorId step(TensorId parameter, TensorId gradient) {
    const Tensor weight = program_.tensors[parameter];
    const Optimizer optimizer = optimizer_of(weight);
    program_.depends_on_lengths |= optimizer == Optimizer::Adafactor || optimizer == Optimizer::Muon;
    const Operands states = add_states(parameter, optimizer);
    const TensorId updated = state(parameter, Role::Scratch, weight.dtype, zero_ >= 1);
    program_.tensors[updated].aliases = parameter;
    Op& op = add("update", Phase::Update, {gradient}, updated);
    for (const Operand& each : states) op.inputs.push_back(each);
    // Each operand is read and written.
    op.passes = options_.updates_on_host() ? 2 : 2 * policy_.optimizer_passes;
    if (optimizer == Optimizer::Muon) op.flops = orthogonalisation_flops(weight.shape);
    return updated;
  }

  void all_gather_params(TensorId parameter, TensorId updated) {
    // The gather fills one flat buffer. Any further scratch is in pieces, one for each rank.
    const double flat =
        std::min(policy_.publish_scratch_bytes, bytes_of(program_.tensors[parameter].dtype).real());
    add_scratch(parameter, Role::Resharded, flat, false);
    add_scratch(parameter, Role::Scratch, policy_.publish_scratch_bytes - flat, false);
    add("identity", Phase::AllGatherParams, {updated},
        state(parameter, Role::Scratch, program_.tensors[parameter].dtype, false));
  }

  void update(TensorId parameter) {
    const Tensor weight = program_.tensors[parameter];
    const bool on_host = options_.updates_on_host();
    if (policy_.copies_into_buckets && !weight.replicas.empty())
      state(parameter, Role::Workspace, weight.dtype, false);
    const TensorId gradient = synchronised(parameter);
    if (policy_.flattens_gradients && !weight.replicas.empty())
      add_scratch(parameter, Role::Resharded, bytes_of(setup_.grad_reduce_dtype).real(), false);
    const double width = bytes_of(dtype_for(parameter, setup_.state_dtype)) / bytes_of(setup_.state_dtype);
    if (!on_host && !setup_.in_backward)
      add_scratch(parameter, Role::Scratch, update_scratch_bytes() * width, zero_ >= 1);
    if (on_host && !options_.reduces_every_microbatch()) add("host_copy", Phase::Update, {gradient}, kNone);
    const TensorId updated = step(parameter, gradient);
    if (on_host && !weight.on_host) add("host_copy", Phase::Update, {updated}, kNone);
    if ((zero_ == 1 || zero_ == 2) && !weight.replicas.empty()) all_gather_params(parameter, updated);
  }

  Program program_;
  const LoweringOptions& options_;
  const Policy& policy_;
  const Optimization& setup_;
  int zero_;
  double share_at_once_;
  std::vector<TensorId> accumulators_;  // by parameter
  std::vector<int> contributions_;      // by parameter: the gradients that a backward makes of it
  std::map<std::pair<BlockId, TensorId>, Sum> sums_;
};

}  // namespace

double moments_of(Optimizer optimizer, const Shape& shape) {
  const bool is_matrix = shape.size() >= 2;
  switch (optimizer) {
    case Optimizer::Adam:
    case Optimizer::Adam8bit:
      return 2;
    case Optimizer::Lion:
    case Optimizer::Muon:
    case Optimizer::Sgd:
      return 1;
    case Optimizer::Adafactor:  // a matrix keeps the means of its rows and of its columns
      return is_matrix
                 ? 1 / static_cast<double>(shape.back()) + 1 / static_cast<double>(shape[shape.size() - 2])
                 : 1;
  }
  return 0;
}

Program add_optimizer(Program program, const LoweringOptions& options) {
  return OptimizerBuilder(std::move(program), options).run();
}

}  // namespace rankcast
