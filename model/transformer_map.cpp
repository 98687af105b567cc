// Reads a transformer from a map of our own keys, and writes one back.
#include "model/transformer_map.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "model/layer_parts_map.h"
#include "model/tower_map.h"
#include "model/transformer_check.h"
#include "model/transformer_reader.h"

namespace rankcast {
namespace {

/// Switches that no other key bears on, and that the written map leaves out at their default.
constexpr auto kSwitches = std::to_array<std::pair<std::string_view, bool Transformer::*>>({
    {"post_norm", &Transformer::post_norm},
    {"embedding_norm", &Transformer::embedding_norm},
    {"final_norm", &Transformer::final_norm},
    {"masked_lm_head", &Transformer::masked_lm_head},
    {"pooler", &Transformer::pooler},
    {"attention_sinks", &Transformer::attention_sinks},
    {"logit_soft_cap", &Transformer::logit_soft_cap},
    {"chunked_window", &Transformer::chunked_window},
    {"key_bias", &Transformer::key_bias},
    {"mlp_dropout", &Transformer::mlp_dropout},
    {"clipped_linears", &Transformer::clipped_linears},
    {"fp32_norm_scale", &Transformer::fp32_norm_scale},
    {"handwritten_gelu", &Transformer::handwritten_gelu},
    {"joined_qkv", &Transformer::joined_qkv},
    {"narrow_softmax", &Transformer::narrow_softmax},
});

/// Sizes of the same kind.
struct PlainSize {
  std::string_view key;
  std::int64_t Transformer::* member;
  std::int64_t least;
  std::int64_t most;
};

constexpr auto kPlainSizes = std::to_array<PlainSize>({
    {"embedding_dim", &Transformer::embedding_dim, 0, kMostHidden},
    {"token_types", &Transformer::token_types, 0, kMostVocab},
    {"class_labels", &Transformer::class_labels, 0, kMostVocab},
    {"extra_tokens", &Transformer::extra_tokens, 0, kMostVocab},
    {"position_buckets", &Transformer::position_buckets, 1, kMostHidden},
    {"saved_copies", &Transformer::saved_copies, 0, 64},
});

constexpr auto kLinearBiases = std::to_array<std::pair<std::string_view, bool Biases::*>>(
    {{"qkv_bias", &Biases::qkv}, {"attention_out_bias", &Biases::attention_out}, {"mlp_bias", &Biases::mlp}});

/// A map whose keys overwrite values. Over a base, no key is required.
class Overrides {
 public:
  Overrides(const Node& map, bool has_base) : fields_(map), has_base_(has_base) {}

  const Node* optional(std::string_view key) { return fields_.optional(key); }
  const Node* needed(std::string_view key) { return has_base_ ? optional(key) : &fields_.required(key); }
  Fields& fields() { return fields_; }
  void finish() const { fields_.finish(); }

 private:
  Fields fields_;
  bool has_base_;
};

template <class Integer>
void assign(Integer& value, const Node* node, std::int64_t least, std::int64_t most) {
  if (node != nullptr) value = static_cast<Integer>(as_integer(*node, least, most));
}

void assign(bool& value, const Node* node) {
  if (node != nullptr) value = as_bool(*node);
}

template <class Enum>
void assign(Enum& value, const Node* node) {
  if (node != nullptr) value = as_enum<Enum>(*node);
}

/// `moe: false` takes the experts out of a base.
bool is_switched_off(const Node& node) { return node.is_scalar() && same_word(node.scalar(), "false"); }

void drop_layers_from(std::vector<int>& indices, int layers) {
  std::erase_if(indices, [&](int layer) { return layer >= layers; });
}

Moe read_moe(const Node& map, const Transformer& model) {
  Overrides keys(map, model.moe.has_value());
  Moe moe = model.moe.value_or(Moe{.ffn_hidden = model.ffn_hidden, .dense_at = {}});
  const bool reaches_all_groups = moe.top_groups == moe.groups;
  assign(moe.experts, keys.needed("experts"), 1, kMostExperts);
  assign(moe.top_k, keys.needed("top_k"), 1, kMostExperts);
  assign(moe.ffn_hidden, keys.optional("ffn_hidden"), 1, kMostFfnHidden);
  assign(moe.shared_ffn_hidden, keys.optional("shared_ffn_hidden"), 0, kMostFfnHidden);
  if (moe.shared_ffn_hidden == 0) moe.shared_gate = false;
  assign(moe.shared_gate, keys.optional("shared_gate"));
  assign(moe.dense_layers, keys.optional("dense_layers"), 0, model.layers);
  assign(moe.every, keys.optional("every"), 1, kMostLayers);
  if (const Node* list = keys.optional("dense_at")) moe.dense_at = as_layer_indices(*list, model.layers);
  assign(moe.groups, keys.optional("groups"), 1, kMostExperts);
  if (reaches_all_groups) moe.top_groups = moe.groups;
  assign(moe.top_groups, keys.optional("top_groups"), 1, kMostExperts);
  assign(moe.latent, keys.optional("latent"), 0, kMostHidden);
  assign(moe.beside_mlp, keys.optional("beside_mlp"));
  keys.optional("router_bias");  // which belongs to the model's biases
  keys.finish();
  return moe;
}

Mla read_mla(const Node& map, const std::optional<Mla>& base) {
  Overrides keys(map, base.has_value());
  Mla mla = base.value_or(Mla{});
  assign(mla.q_rank, keys.optional("q_rank"), 0, kMostHidden);
  assign(mla.kv_rank, keys.needed("kv_rank"), 1, kMostHidden);
  assign(mla.qk_nope_dim, keys.needed("qk_nope_dim"), 1, kMostHeadDim / 2);
  assign(mla.qk_rope_dim, keys.needed("qk_rope_dim"), 0, kMostHeadDim / 2);
  assign(mla.v_dim, keys.needed("v_dim"), 1, kMostHeadDim);
  keys.finish();
  return mla;
}

std::int64_t usual_head_dim(const Transformer& model) {
  if (model.mla) return model.mla->qk_nope_dim + model.mla->qk_rope_dim;
  return model.heads > 0 && model.hidden % model.heads == 0 ? model.hidden / model.heads : 0;
}

/// Without a base every size is 0, which is also what each derives to.
void read_sizes(Overrides& keys, Transformer& model) {
  const bool derive_kv_heads = model.kv_heads == model.heads;
  const bool derive_head_dim = model.head_dim == usual_head_dim(model);
  const bool derive_ffn_hidden = model.ffn_hidden == 4 * model.hidden;
  assign(model.layers, keys.needed("layers"), 1, kMostLayers);
  assign(model.hidden, keys.needed("hidden"), 1, kMostHidden);
  assign(model.heads, keys.needed("heads"), 1, kMostHeads);
  assign(model.vocab, keys.needed("vocab"), 1, kMostVocab);
  if (const Node* mla = keys.optional("mla")) {
    model.mla = is_switched_off(*mla) ? std::nullopt : std::optional(read_mla(*mla, model.mla));
  }

  if (derive_kv_heads) model.kv_heads = model.heads;
  if (derive_head_dim) model.head_dim = usual_head_dim(model);
  if (derive_ffn_hidden) model.ffn_hidden = 4 * model.hidden;
  assign(model.kv_heads, keys.optional("kv_heads"), 1, kMostHeads);
  assign(model.head_dim, keys.optional("head_dim"), 1, kMostHeadDim);
  assign(model.ffn_hidden, keys.optional("ffn_hidden"), 1, kMostFfnHidden);
  assign(model.mtp_layers, keys.optional("mtp_layers"), 0, kMostMtpLayers);
}

void read_layer(Overrides& keys, Transformer& model) {
  assign(model.mlp, keys.needed("mlp"));
  if (const Node* bias = keys.needed("bias")) {
    for (const auto& [key, member] : kLinearBiases) model.bias.*member = as_bool(*bias);
    model.bias.router = model.bias.router && as_bool(*bias);
  }
  for (const auto& [key, member] : kLinearBiases) assign(model.bias.*member, keys.optional(key));
  assign(model.dropout, keys.optional("dropout"));
  assign(model.parallel_block, keys.optional("parallel_block"));
  if (!model.parallel_block) model.layer_norms = std::max(model.layer_norms, 2);
  assign(model.layer_norms, keys.optional("layer_norms"), 1, 4);
  if (const Node* bidirectional = keys.optional("bidirectional")) model.causal = !as_bool(*bidirectional);
  for (const auto& [key, member] : kSwitches) assign(model.*member, keys.optional(key));
  for (const auto& [key, member, least, most] : kPlainSizes)
    assign(model.*member, keys.optional(key), least, most);
  assign(model.branch_scale, keys.optional("branch_scale"));
}

void read_norms(Overrides& keys, Transformer& model) {
  if (const Node* norm = keys.needed("norm")) {
    const bool had_no_shift = model.norm == Norm::LayerNorm && !model.bias.norm;
    model.norm = as_enum<Norm>(*norm);
    model.bias.norm = model.norm == Norm::LayerNorm && !had_no_shift;
  }
  const Node* shift = keys.optional("norm_bias");
  assign(model.bias.norm, shift);
  if (shift != nullptr && model.bias.norm && model.norm == Norm::RmsNorm) {
    fail(shift->place(),
         "norm_bias is true, but an rmsnorm has no shift; leave it out, or use norm: layernorm");
  }

  assign(model.qk_norm, keys.optional("qk_norm_kind"));
  if (const Node* qk_norm = keys.optional("qk_norm")) {
    model.qk_norm = as_bool(*qk_norm) ? std::max(model.qk_norm, QkNorm::PerHead) : QkNorm::None;
  }
}

void read_embeddings(Overrides& keys, Transformer& model) {
  assign(model.position, keys.needed("position"));
  assign(model.tied_embeddings, keys.needed("tied_embeddings"));
  if (const Node* rows = keys.optional("max_positions"))
    model.max_positions = as_length(*rows, 1, kMostPositions);
}

/// `period` is that of the base's full layers, which goes on where the base is made deeper.
void read_window(Overrides& keys, Transformer& model, int period) {
  if (const Node* window = keys.optional("sliding_window"))
    model.sliding_window = as_length(*window, 0, kMostPositions);
  const Node* every = keys.optional("full_attention_every");
  const Node* list = keys.optional("full_attention_at");
  if (every != nullptr && list != nullptr) {
    fail(list->place(), "full_attention_at and full_attention_every both name the full layers; keep one");
  }
  assign(period, every, 0, kMostLayers);
  if (period > 0 || every != nullptr) model.full_attention_at = every_nth_layer(period, model.layers);
  if (list != nullptr) model.full_attention_at = as_layer_indices(*list, model.layers);
  drop_layers_from(model.full_attention_at, model.layers);
}

void read_experts(Overrides& keys, Transformer& model, std::int64_t base_ffn_hidden) {
  if (model.moe) {
    if (model.moe->ffn_hidden == base_ffn_hidden) model.moe->ffn_hidden = model.ffn_hidden;
    model.moe->dense_layers = std::min(model.moe->dense_layers, model.layers);
    drop_layers_from(model.moe->dense_at, model.layers);
  }
  const Node* moe = keys.optional("moe");
  if (moe == nullptr) return;
  if (is_switched_off(*moe)) {
    model.moe.reset();
    model.bias.router = false;
    return;
  }
  model.moe = read_moe(*moe, model);
  assign(model.bias.router, Fields(*moe).optional("router_bias"));
}

Node list_of(const std::vector<int>& indices) {
  Node list = Node::list();
  for (const int index : indices) list.push(Node::integer(index));
  return list;
}

void put(Node& map, std::string_view key, bool value) { map.set(key, Node::boolean(value)); }
void put(Node& map, std::string_view key, std::int64_t value) { map.set(key, Node::integer(value)); }
void put(Node& map, std::string_view key, int value) { map.set(key, Node::integer(value)); }
void put(Node& map, std::string_view key, std::string_view word) {
  map.set(key, Node::text(std::string(word)));
}

template <class Value>
void put_unless(Node& map, std::string_view key, Value value, std::type_identity_t<Value> usual) {
  if (value != usual) put(map, key, value);
}

Node moe_node(const Moe& moe, bool router_bias) {
  Node map = Node::map();
  put(map, "experts", moe.experts);
  put(map, "top_k", moe.top_k);
  put(map, "ffn_hidden", moe.ffn_hidden);
  put(map, "shared_ffn_hidden", moe.shared_ffn_hidden);
  put(map, "dense_layers", moe.dense_layers);
  put(map, "every", moe.every);
  put_unless(map, "groups", moe.groups, 1);
  if (moe.groups > 1) put(map, "top_groups", moe.top_groups);
  if (!moe.dense_at.empty()) map.set("dense_at", list_of(moe.dense_at));
  put_unless(map, "shared_gate", moe.shared_gate, false);
  put_unless(map, "latent", moe.latent, 0);
  put_unless(map, "beside_mlp", moe.beside_mlp, false);
  put_unless(map, "router_bias", router_bias, false);
  return map;
}

Node mla_node(const Mla& mla) {
  Node map = Node::map();
  put_unless(map, "q_rank", mla.q_rank, 0);
  put(map, "kv_rank", mla.kv_rank);
  put(map, "qk_nope_dim", mla.qk_nope_dim);
  put(map, "qk_rope_dim", mla.qk_rope_dim);
  put(map, "v_dim", mla.v_dim);
  return map;
}

/// The keys that few models need, each left out at its default.
void put_details(Node& map, const Transformer& model) {
  const Transformer usual;
  for (const auto& [key, member] : kLinearBiases) put_unless(map, key, model.bias.*member, model.bias.mlp);
  put_unless(map, "norm_bias", model.bias.norm, model.norm == Norm::LayerNorm);
  if (model.qk_norm > QkNorm::PerHead) put(map, "qk_norm_kind", name_of(model.qk_norm));
  put_unless(map, "layer_norms", model.layer_norms, usual.layer_norms);
  put_unless(map, "bidirectional", !model.causal, false);
  put_unless(map, "branch_scale", name_of(model.branch_scale), name_of(usual.branch_scale));
  for (const PlainSize& size : kPlainSizes) put_unless(map, size.key, model.*size.member, usual.*size.member);
  for (const auto& [key, member] : kSwitches) put_unless(map, key, model.*member, usual.*member);
  if (const int period = full_attention_period(model); period > 0) {
    put(map, "full_attention_every", period);
  } else if (!model.full_attention_at.empty()) {
    map.set("full_attention_at", list_of(model.full_attention_at));
  }
}

}  // namespace

Transformer read_model_map(const Node& map, const std::optional<Transformer>& base) {
  Transformer start;
  start.bias.norm = true;
  if (base) start = *base;

  Transformer model = start;
  Overrides keys(map, base.has_value());
  keys.optional("base");
  read_sizes(keys, model);
  read_layer(keys, model);
  read_norms(keys, model);
  read_embeddings(keys, model);
  read_window(keys, model, full_attention_period(start));
  read_experts(keys, model, start.ffn_hidden);
  read_layer_parts(keys.fields(), model);
  read_towers([&](std::string_view key) { return keys.optional(key); }, map.place(), model);
  if (base && model != start && !model.name.empty()) model.name = "modified " + model.name;
  if (const Node* stored = keys.optional("quantization"))
    model.quantization = read_quantization(*stored, model.quantization);
  if (const Node* constants = keys.optional("constants"))
    model.constants = read_constants(*constants, constants_of(start));
  if (const Node* name = keys.optional("name")) model.name = as_text(*name);
  keys.finish();

  if (model.head_dim == 0) {
    const Node* heads = map.find("heads");
    fail((heads != nullptr ? *heads : map).place(),
         "heads = {} does not divide hidden = {}; change either, or state head_dim", model.heads,
         model.hidden);
  }
  check_transformer(model, map);
  return model;
}

Constants constants_of(const Transformer& model) {
  Constants constants = model.constants;
  if (constants.values.size() == constants.values.count("checkpoint"))
    constants.values.merge(constants_of_preset(model.name).values);
  return constants;
}

Node to_node(const Transformer& model) {
  Node map = Node::map();
  put_unless<std::string_view>(map, "name", model.name, "");
  if (model.quantization) map.set("quantization", to_node(*model.quantization));
  put(map, "layers", model.layers);
  put(map, "hidden", model.hidden);
  put(map, "heads", model.heads);
  put(map, "kv_heads", model.kv_heads);
  put(map, "head_dim", model.head_dim);
  put(map, "ffn_hidden", model.ffn_hidden);
  put(map, "vocab", model.vocab);
  put(map, "mlp", name_of(model.mlp));
  put(map, "norm", name_of(model.norm));
  put(map, "position", name_of(model.position));
  put_unless(map, "max_positions", model.max_positions, 0);
  put(map, "bias", model.bias.mlp);
  put(map, "tied_embeddings", model.tied_embeddings);
  put(map, "dropout", model.dropout);
  put(map, "parallel_block", model.parallel_block);
  put(map, "qk_norm", model.qk_norm != QkNorm::None);
  put_unless(map, "sliding_window", model.sliding_window, 0);
  put(map, "mtp_layers", model.mtp_layers);
  put_details(map, model);
  put_layer_parts(map, model);
  if (model.moe) map.set("moe", moe_node(*model.moe, model.bias.router));
  if (model.mla) map.set("mla", mla_node(*model.mla));
  put_towers(map, model);
  if (!model.constants.values.empty()) map.set("constants", to_node(model.constants));
  return map;
}

}  // namespace rankcast
