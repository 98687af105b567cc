// The words in which a model's parts are written: ops for one device, with the layouts of weights beside
// them. Nothing here emits a collective, shards a weight or decides what is recomputed: the passes do.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "graph/program.h"
#include "model/build/stage_mesh.h"
#include "model/options.h"
#include "model/transformer.h"

namespace rankcast {

/// Which dimension of a weight the tensor-parallel axis splits.
enum class Split : std::uint8_t { None, Columns, Rows };

struct Linear {
  std::string_view name;
  std::int64_t features = 0;  // of the output
  Split split = Split::None;
  std::optional<LoraTarget> target;
  bool experts = false;      // one matrix for each expert
  bool quantizable = true;   // to fp8 or nf4, where the job asks
  std::int64_t padding = 0;  // of `features`: those that exist only so that tp divides them
};

class Builder {
 public:
  Builder(const Transformer& model, const BuildOptions& options);
  /// Takes over `outer`'s program, to add a stack of another shape. That stack is whole on every
  /// context-parallel rank, and on every tensor-parallel one where its options have tp = 1.
  Builder(Builder& outer, const Transformer& model, const BuildOptions& options);

  const Transformer& model;
  const BuildOptions& options;
  const StageSplit& split;
  const Implementation& framework;
  const StageMesh axes;
  Program program;
  TensorId memory = kNone;  // what cross-attention reads in the layer that is being built
  bool freezes = false;     // the weights that are added now stay as they were loaded, and get no gradient

  BlockId open_block(std::string name);

  /// The returned op is valid until the next is added.
  Op& add(std::string_view kind, std::string_view name, std::initializer_list<TensorId> inputs,
          const Signature& signature);
  /// An elementwise op.
  Op& map(std::string_view kind, std::string_view name, std::initializer_list<TensorId> inputs);
  /// Another shape over the same storage.
  TensorId view(TensorId x, const char* rule, const Shape& shape);
  TensorId cast(TensorId x, DType dtype);
  /// Asks for a layout, which the reshard pass then brings about.
  TensorId annotate(TensorId x, const DimsMapping& dims);
  /// Makes the latest op run so that its output has this layout.
  TensorId place_latest(const DimsMapping& dims);
  /// A kernel's temporary with the shape and layout of `x`. It lives until it is held.
  TensorId scratch_like(TensorId x, std::string_view name, double bytes_an_element);
  /// Keeps a tensor alive up to here.
  void hold(TensorId x);
  /// Keeps it until its microbatch's whole backward is over, whatever is recomputed.
  void hold_through_backward(TensorId x);
  /// The same tensor, which then lives until its gradient is known.
  TensorId saved(TensorId x);

  /// Saves `copies` further tensors like `x` for the backward.
  TensorId keep_copies(TensorId x, double copies);

  /// A parameter, in the type in which ops read it.
  TensorId weight(std::string_view name, const Shape& shape, const DimsMapping& dims = {});
  /// The copy of a frozen weight that is trained in its place, where `lora.modules_to_save` asks for one.
  TensorId trained_copy(TensorId weight, SavedModule module);
  /// The type in which a weight that is not quantized multiplies.
  [[nodiscard]] DType product_dtype(TensorId weight) const;
  /// A weight in the type that a matmul takes.
  TensorId matmul_weight(TensorId weight, DType dtype);
  /// With `Split::Rows` the result is a partial sum.
  TensorId linear(TensorId x, const Linear& linear);
  /// Adds an adapter's update to `base`, the frozen layer's result, if the layer is a target.
  TensorId adapt(TensorId x, TensorId base, const Linear& linear);
  /// Under quantization-aware training: a matmul's operands as it reads them, and then its product, which
  /// bears the backward of the weight's rounding. `calls` counts how often a pass rounds the weight.
  TensorId fake_quantized_input(TensorId x);
  TensorId fake_quantized_weight(TensorId weight, int calls);
  TensorId unrounding(TensorId product, TensorId weight, int calls);
  TensorId add_bias(TensorId x, const Linear& linear);
  /// The input of column-split layers, gathered here if the framework keeps it so.
  TensorId column_input(TensorId x, bool quantizable = true);
  TensorId norm(TensorId x, std::string_view name, bool weighted = true, bool may_fuse = true);
  TensorId dropout(TensorId x, std::string_view name, bool fused);
  /// The same, whether or not the model has dropout.
  TensorId drop(TensorId x, std::string_view name, bool fused);
  /// Sums a row-split layer's output into the layout of the residual stream.
  TensorId to_residual(TensorId x);
  /// Adds a tensor that lives throughout to the block being built.
  Tensor& add_workspace(std::string_view name, Bytes size);
  /// Where the framework keeps a dummy gradient for each shape of weight.
  void add_placeholder_gradient(TensorId weight);
  /// Marks the row statistics of a norm or of attention.
  void note_statistics(TensorId statistics);

  [[nodiscard]] const Shape& shape_of(TensorId x) const { return program.tensors[x].shape; }
  [[nodiscard]] DType dtype_of(TensorId x) const { return program.tensors[x].dtype; }
  /// The type of `x` with another last dimension.
  [[nodiscard]] TensorType with_width(TensorId x, std::int64_t width) const;
  [[nodiscard]] DimsMapping residual_dims() const;
  [[nodiscard]] bool fuses_projections() const { return framework.fused_projections && !options.lora; }
  [[nodiscard]] bool has_low_bit_base(const Linear& linear) const;
  /// Whether norms and powers run in fp32, as they do under torch.autocast.
  [[nodiscard]] bool autocasts() const { return options.autocast && framework.transformers_modules; }

  /// The ops that `build` adds are one layer.
  template <class Build>
  auto as_layer(Build build) {
    layer_ = ++layers_in_block_;
    const auto result = build();
    layer_ = 0;
    return result;
  }
  /// The ops that `build` adds belong to a module, which can be recomputed alone.
  template <class Build>
  auto module(Module name, Build build) {
    const Regions outer =
        std::exchange(regions_, static_cast<Regions>(regions_ | 1U << static_cast<unsigned>(name)));
    const auto result = build();
    regions_ = outer;
    return result;
  }

 private:
  struct Parameter {
    std::string_view name;
    Shape shape;
    DimsMapping dims{};
    bool experts = false;
    bool quantizable = false;
    bool adapter = false;
    std::int64_t padding = 0;  // of the last dimension
    double unquantized = 0;    // the share of the layers in which a low-bit base leaves it in 16 bits
  };

  [[nodiscard]] DType loaded_dtype(const Parameter& parameter, bool frozen) const;
  [[nodiscard]] DType gathered_dtype(DType stored, DType loaded) const;
  TensorId add_parameter(const Parameter& parameter);
  TensorId matmul(TensorId x, const Linear& linear, bool adapter);
  TensorId matmul_input(TensorId x, DType dtype);
  TensorId adapter_input(TensorId x, const Linear& linear);
  TensorId rescaled(TensorId x, TensorId base, TensorId update, const Linear& linear);
  [[nodiscard]] bool is_adapted(const Linear& linear) const;
  TensorId eager_layer_norm(TensorId x, std::string_view name, TensorId scale, TensorId shift);
  TensorId eager_rms_norm(TensorId x, std::string_view name, TensorId scale);
  Op& normalise(std::string_view name, std::initializer_list<TensorId> inputs);

  [[nodiscard]] BlockId block() const { return static_cast<BlockId>(program.blocks.size()) - 1; }

  Regions regions_ = 0;
  int layer_ = 0;
  int layers_in_block_ = 0;
};

}  // namespace rankcast
