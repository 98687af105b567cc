// An op graph annotated with meshes and layouts, which holds a whole model. Its ops lie in blocks, and a
// block that runs many times stands in it once: the patterns of its stacks say in which order and how often.
#pragma once

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "graph/layout.h"
#include "graph/ops.h"
#include "graph/pattern.h"
#include "graph/regions.h"
#include "graph/reshard.h"

namespace rankcast {

using TensorId = std::int32_t;
using OpId = std::int32_t;

/// The pieces of a block's work that a schedule places one by one, in the order in which they first run.
enum class Phase : std::uint8_t {
  Load,      // at start-up, the whole model is built or loaded before it is sharded
  Resident,  // state that lives throughout
  Gather,    // sharded weights are made whole
  Unpack,    // and copied out of the staging buffer
  Forward,
  Offload,  // saved activations go to the host
  Evict,    // and leave the GPU
  Reload,
  AllocGrads,  // gradients that exist only from the first backward on
  Backward,
  Weights,           // weight gradients, where the schedule parts them from the backward
  Pack,              // a sharded unit's gradients are copied into one buffer
  Reduce,            // and reduce-scattered
  FreeReduceBuffer,  // and the buffer is freed
  EndBackward,       // what lasts until a microbatch's whole backward is over is freed
  Release,           // gathered weights are freed
  Sync,              // gradients are reduced, once a step
  Prepare,           // the optimizer's temporaries are made
  Update,
  AllGatherParams,  // updated shards go back to every replica
  FreeGrads,
};
inline constexpr int kPhases = static_cast<int>(Phase::FreeGrads) + 1;

/// The phases that run a block's own ops for a microbatch. The others work on its state, or move it.
constexpr bool is_pass(Phase phase) {
  return phase == Phase::Forward || phase == Phase::Backward || phase == Phase::Weights;
}

/// The phases that come once a step, after its last microbatch.
constexpr bool ends_step(Phase phase) { return phase >= Phase::Sync; }

constexpr auto names_of(Phase /*tag*/) {
  using enum Phase;
  return std::to_array<Named<Phase>>({{"start-up", Load},
                                      {"start", Resident},
                                      {"weight gather", Gather},
                                      {"weight unpacking", Unpack},
                                      {"forward", Forward},
                                      {"offload", Offload},
                                      {"eviction", Evict},
                                      {"reload", Reload},
                                      {"gradient allocation", AllocGrads},
                                      {"backward", Backward},
                                      {"weight gradient", Weights},
                                      {"gradient packing", Pack},
                                      {"gradient reduction", Reduce},
                                      {"gradient release", FreeReduceBuffer},
                                      {"end of backward", EndBackward},
                                      {"weight release", Release},
                                      {"gradient sync", Sync},
                                      {"optimizer set-up", Prepare},
                                      {"optimizer", Update},
                                      {"weight sync", AllGatherParams},
                                      {"clean-up", FreeGrads}});
}

enum class Role : std::uint8_t {
  Input,
  Activation,
  Replayed,
  Gradient,
  Resharded,
  Scratch,
  // The rest outlive a microbatch.
  Parameter,
  Buffer,  // belongs to the weights, but is neither trained nor sharded: the scales of an nf4 matrix
  Loaded,  // a whole weight, from `Phase::Load` until the persistent state replaces it
  Accumulator,
  OptimizerState,
  Workspace,
};

constexpr bool is_state(Role role) { return role >= Role::Parameter; }

/// When a tensor of state is allocated. All but the first are gradients that are freed after each update.
enum class Birth : std::uint8_t {
  Resident,       // once
  FirstBackward,  // in `Phase::AllocGrads` of the step's first backward
  AsComputed,     // it is the very tensor that the backward computes, which needs a step of one microbatch
};

struct Tensor {
  std::string_view name;  // a tensor that a pass derives bears the name of its source
  Shape shape;
  DType dtype = DType::Bf16;
  Role role = Role::Activation;
  BlockId block = 0;
  Layout layout;
  bool annotated = false;  // its dims mapping was stated
  bool boundary = false;   // it passes between blocks that may follow one another in any order
  bool result = false;     // nothing reads it, and it lives to the end
  bool on_host = false;
  bool outside_allocator = false;  // a library takes it from the driver, so PyTorch does not count it
  bool on_disk = false;            // it is `on_host`, and only passes through the host's memory
  Birth birth = Birth::Resident;   // of state
  TensorId parameter = kNone;      // the parameter that this is, or is a working copy or a gradient of
  TensorId aliases = kNone;        // it is written into this tensor's storage
  TensorId shaped_like = kNone;    // the tensor that it was derived from
  double size_factor = 1;          // its bytes over those of its shape
  const Node* entry = nullptr;     // that declares it in the program's file

  /// A parameter that gets no gradient, or a `boundary` tensor that gets one only if its producers need it.
  bool frozen = false;

  // Of a parameter.
  bool is_table = false;              // of an embedding or an output head
  bool is_adapter = false;            // trained in the place of a frozen model, and no part of it
  std::optional<DType> stored_dtype;  // of its shards under ZeRO 3, where that is not `dtype`
  AxisList replicas;                  // the axes over which ZeRO may shard it and its state
  std::int64_t padding = 0;           // elements that exist only so that it splits evenly
  double active_share = 1;            // of its elements, those that one token passes through
  friend bool operator==(const Tensor&, const Tensor&) = default;
};

using Letters = std::array<char, kMostDims>;

struct Operand {
  TensorId tensor = kNone;
  Letters letters{};

  [[nodiscard]] bool spans(char letter) const { return std::ranges::find(letters, letter) != letters.end(); }
  friend bool operator==(const Operand&, const Operand&) = default;
};

using Operands = boost::container::small_vector<Operand, 3>;

/// How an op runs: the mesh axes that split each of its factors.
struct Placement {
  MeshId mesh = kNone;
  std::array<AxisList, 26> by_letter{};
  AxisList flat;  // it works on flat shards of its operands

  AxisList& operator[](char letter) { return by_letter[letter - 'a']; }
  AxisList operator[](char letter) const { return letter >= 'a' ? by_letter[letter - 'a'] : AxisList{}; }
  [[nodiscard]] Layout layout_of(const Operand& operand) const;
  friend bool operator==(const Placement&, const Placement&) = default;
};

/// How a collective shares its time with a kernel.
enum class Hiding : std::uint8_t {
  None,
  Beside,     // neither needs the other
  Pipelined,  // one feeds the other, piece by piece
  Ring,       // the same, with each piece sent to the next rank and then dropped
};

/// Ops of one block and group keep nothing for the backward, and run again just before it.
struct Checkpoint {
  /// Runs again for each reader, so that its result is never held for long.
  static constexpr int kEveryUse = -1;

  int group = 0;          // 0: none
  bool whole = false;     // it runs again even if the backward needs nothing from it
  bool discards = false;  // ops outside the group do not keep its results either
  int outer = 0;          // the group around this one, as a part of which it also runs again
  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

inline constexpr Checkpoint kNeverKept{Checkpoint::kEveryUse, false, true};

struct Op {
  const OpKind* kind = nullptr;
  std::string_view name;
  const Node* entry = nullptr;  // of the program's file; a loop's body may be read more than once
  Operands inputs;              // of a backward op: the outputs' gradients, then what was saved
  Operands outputs;
  BlockId block = 0;
  Phase phase = Phase::Forward;
  KernelClass kernel = KernelClass::View;
  Saves saves = 0;

  Placement placement;
  bool placed = false;
  bool regroups = false;         // its inputs and outputs use different factorings of the mesh
  int leader = kNone;            // the input whose layout wins a conflict; none: whichever moves the least
  TensorId layout_from = kNone;  // it runs in this tensor's layout
  AxisSet passing = 0;           // the partial sums that pass through it

  bool in_place = false;           // the first output overwrites the first input
  bool backward_in_place = false;  // the gradient overwrites the first saved tensor
  bool fused = false;              // the forward is part of a neighbour's kernel
  bool backward = false;
  bool replay = false;
  bool is_listed = false;   // a listing shows it even where it costs nothing
  bool grouped = false;     // a matmul of several weights, each with a group of rows of its own
  bool syncs_host = false;  // the host waits for the result
  OpId forward = kNone;     // of a backward op: the op that it differentiates, and whose placement it has
  int gradient_of = kNone;  // of a `PerInput` backward op: the forward input that it differentiates

  // What recomputation goes by, and what it decides.
  int layer = 0;  // numbers the layers of its block from 1; 0 outside them
  Regions regions = 0;
  bool saved_by_op_recompute = false;  // selective checkpointing keeps its result, as it does a collective's
  Checkpoint checkpoint;

  std::optional<Seconds> time;  // measured
  std::optional<Seconds> backward_time;
  Flops flops;  // stated, over all ranks
  Flops backward_flops;
  Bytes bytes;
  double passes = 1;  // over its operands, where it stands for several kernels
  double backward_passes = 1;
  double backward_scratch =
      0;  // tensors like its first input that the kernels of its backward hand one another
  double launches = 1;
  double backward_launches = 0;  // 0: as many
  double scored_share = 1;       // of attention's rectangle of queries and keys
  double useful_share = 1;       // of its FLOPs, those that count as the model's
  std::int64_t groups = 1;       // of a convolution; the experts of a matmul; the rounds of ring attention

  // Of a reshard.
  Move move = Move::Slice;
  AxisSet axes = 0;
  OpId cause = kNone;  // the op that asked for it; of `accumulate`, the op that computed the gradient
  OpId overlapped_with = kNone;  // the kernel that it hides behind
  Hiding hiding = Hiding::None;

  [[nodiscard]] TensorId input(std::size_t index = 0) const { return inputs[index].tensor; }
  [[nodiscard]] TensorId output(std::size_t index = 0) const { return outputs[index].tensor; }
  /// The operands of a forward op `result = left right`, of which this op may be a gradient.
  [[nodiscard]] const Operand& left() const {
    return gradient_of == 0 ? outputs[0] : inputs[backward ? 1 : 0];
  }
  [[nodiscard]] const Operand& right() const { return gradient_of == 1 ? outputs[0] : inputs[1]; }
  [[nodiscard]] const Operand& result() const { return backward ? inputs[0] : outputs[0]; }
  /// Markers and host copies take their inputs as they lie.
  [[nodiscard]] bool has_layouts() const {
    return kernel != KernelClass::Marker && kernel != KernelClass::HostCopy;
  }
  [[nodiscard]] bool is(Purpose purpose) const { return kind->purpose == purpose; }
  friend bool operator==(const Op&, const Op&) = default;
};

using TensorIds = boost::container::small_vector<TensorId, 2>;

/// A run of ops without a loop in it. It owns the parameters whose `block` it is.
struct Block {
  std::string name;
  bool is_layer = false;  // it is a layer or a piece of one
  /// The blocks of one loop's body share this number, and outside all loops it is 0. The layers of a model
  /// that pass `boundary` tensors need no loop.
  int loop = 0;
  bool only_parameters = false;  // it has no ops: it stands for the weights of a loop inside a layer
  bool is_root = false;          // its weights stay gathered for a whole microbatch, as in FSDP's root unit
  BlockId recomputed = kNone;    // an equal layer that takes its place where only some layers are recomputed

  // What crosses a cut just before it: forward, and back.
  TensorIds inputs;
  TensorIds input_gradients;
  friend bool operator==(const Block&, const Block&) = default;
};

/// The first block has no ops. It owns what every pipeline stage holds, such as workspaces.
inline constexpr BlockId kRuntimeBlock = 0;

/// A decoder, an encoder or a vision tower. Each item of its pattern's body is either all layers or none.
struct Stack {
  std::string_view name;
  Pattern pattern;
  bool is_tower = false;  // its parameters are counted apart from the language model's
  friend bool operator==(const Stack&, const Stack&) = default;
};

/// The names of tensors and ops are views: of literals, or of the document that the program was read from.
struct Program {
  std::vector<Mesh> meshes;  // of one pipeline stage
  /// The distance in ranks between neighbouring stages. 0: each stage's ranks follow one another.
  std::int64_t stage_stride = 0;
  std::vector<Stack> stacks;  // in the order in which they run
  std::vector<Block> blocks{{"runtime"}};
  std::vector<Tensor> tensors;
  std::vector<Op> ops;
  std::vector<OpId> order;  // of the ops within each block and phase
  TensorId loss = kNone;
  TensorIds tied_copies;  // of first-stage parameters, that the last stage holds too
  bool states_replicas =
      true;  // else `complete` finds each parameter's replicas, and the axes' roles, from layouts
  bool has_unique_names = false;  // else a listing puts an op's block before its name
  /// A pass has gone by how large a tensor is. Otherwise passes only ask which lengths are equal, and hand
  /// shapes on by `derive`, so that their result holds for other lengths too.
  bool depends_on_lengths = false;
  std::vector<std::string> warnings;

  /// All stacks in one sequence.
  [[nodiscard]] Pattern pattern() const;
  /// Numbers the stretches that no pipeline cuts, by block and in order: each layer, and what lies between.
  [[nodiscard]] std::vector<int> segments() const;

  TensorId add(const Tensor& tensor);
  /// A tensor of the same name, type and layout as `source`, in another role.
  TensorId derive(TensorId source, Role role);
  /// Appends an op to the order. References to ops do not survive it.
  OpId add(Op&& op);
  /// The same, for an op of `kind` with no operands yet.
  Op& add(const OpKind& kind, std::string_view name, BlockId block, Phase phase);
  /// The same, for one in the last block with new tensors as its outputs.
  Op& add(const OpKind& kind, std::string_view name, std::span<const TensorId> inputs,
          const Signature& signature);

  [[nodiscard]] TensorType type_of(TensorId tensor) const {
    return {tensors[tensor].shape, tensors[tensor].dtype};
  }
  [[nodiscard]] const Mesh& mesh_of(TensorId tensor) const { return meshes[tensors[tensor].layout.mesh]; }
  friend bool operator==(const Program&, const Program&) = default;
};

using NumberedLengths = boost::container::small_vector<std::int64_t, 32>;

/// Puts a number in the place of each length, the same for equal lengths, and notes the length under that
/// number. What is left is the program's skeleton, which one model has at any sequence length.
void take_lengths(Program& program, NumberedLengths& lengths);
void put_back(const NumberedLengths& lengths, Program& skeleton);

/// An op of `kind` with no operands yet.
Op make_op(const OpKind& kind, std::string_view name, BlockId block, Phase phase);

/// An operand with a letter for every dimension.
Operand whole_operand(const Program& program, TensorId tensor);

}  // namespace rankcast
