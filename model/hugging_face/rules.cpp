// Activations, windows, experts, and the older families that spell everything their own way.
#include "model/hugging_face/rules.h"

#include <algorithm>
#include <cmath>

#include "base/values.h"
#include "model/hugging_face/layer_lists.h"
#include "model/hugging_face/layer_rules.h"
#include "model/transformer_check.h"

namespace rankcast::hugging_face {
namespace {

/// LayerNorm, biases everywhere and an MLP of two matrices.
void gpt(const Config& config, Transformer& model) {
  const Node* activation = config.find({"activation_function", "hidden_act", "activation"});
  const std::string_view name = activation != nullptr ? std::string_view(as_text(*activation)) : "gelu";
  model.mlp = Mlp::Gelu;  // and any other smooth activation, which costs the same
  if (name == "relu") model.mlp = Mlp::Relu;
  if (name == "relu2") model.mlp = Mlp::SquaredRelu;
  model.norm = Norm::LayerNorm;
  model.bias = {.qkv = true, .attention_out = true, .mlp = true, .router = false, .norm = true};
  refuse_if(config, "add_cross_attention", true);
}

void set_linear_biases(Transformer& model, bool bias) {
  model.bias.qkv = model.bias.attention_out = model.bias.mlp = bias;
}

void learn_positions(const Config& config, Transformer& model) {
  model.position = Position::Learned;
  model.max_positions =
      config.size({"max_position_embeddings", "n_positions", "max_seq_len"}, kMostPositions - 2);
}

void gpt2(const Config& config, Transformer& model) {
  gpt(config, model);
  learn_positions(config, model);
  model.ffn_hidden = config.size_or("n_inner", kMostFfnHidden, 4 * model.hidden);
}

void multi_query(const Config& config, Transformer& model) {
  model.kv_heads = config.flag("multi_query") ? 1 : model.heads;
}

void opt(const Config& config, Transformer& model) {
  gpt(config, model);
  set_linear_biases(model, config.flag("enable_bias"));
  learn_positions(config, model);
  model.max_positions += 2;  // OPT offsets its positions by two
  const std::int64_t width = config.size_or("word_embed_proj_dim", kMostHidden, model.hidden);
  if (width != model.hidden) model.embedding_dim = width;
  model.post_norm = !config.flag("do_layer_norm_before");
  model.final_norm = !model.post_norm && !config.flag("_remove_final_layer_norm");
  refuse_if(config, "layer_norm_elementwise_affine", false);
}

void falcon(const Config& config, Transformer& model) {
  gpt(config, model);
  set_linear_biases(model, config.flag("bias"));
  if (config.flag("alibi")) model.position = Position::Alibi;
  const bool new_decoder = config.flag("new_decoder_architecture");
  if (new_decoder) {
    model.kv_heads = config.size_or("num_kv_heads", kMostHeads, model.heads);
  } else {
    multi_query(config, model);
  }
  model.parallel_block = config.flag("parallel_attn");
  if (model.parallel_block) {
    model.layer_norms = static_cast<int>(config.size_or("num_ln_in_parallel_attn", 2, new_decoder ? 2 : 1));
  }
}

void mpt(const Config& config, Transformer& model) {
  gpt(config, model);
  model.bias.norm = !config.flag("no_bias");
  set_linear_biases(model, model.bias.norm);
  const double hidden = real(model.hidden);
  model.ffn_hidden = std::llround(
      hidden * as_number(config.required("expansion_ratio"), 1 / hidden, kMostFfnHidden / hidden));
  const std::string& attention = as_text(config.required("attn_config.attn_type"));
  if (attention == "multiquery_attention") model.kv_heads = 1;
  if (attention == "grouped_query_attention")
    model.kv_heads = config.size("attn_config.kv_n_heads", kMostHeads);
  if (config.flag("attn_config.alibi")) {
    model.position = Position::Alibi;
  } else if (!config.flag("attn_config.rope")) {
    model.position = Position::None;
    if (config.flag("learned_pos_emb")) learn_positions(config, model);
  }
}

void read_bert_head(const Config& config, Transformer& model) {
  const Node* classes = config.find("architectures");
  const std::string_view name =
      as_list(*classes).empty() ? std::string_view("BertForMaskedLM") : as_text(classes->children().front());
  const Node* label_names = config.find("id2label");
  const std::int64_t labels =
      label_names != nullptr ? std::ssize(as_map(*label_names)) : config.size("num_labels", kMostVocab);

  model.masked_lm_head =
      name.ends_with("MaskedLM") || name.ends_with("LMHeadModel") || name.ends_with("PreTraining");
  const bool by_token = name.ends_with("TokenClassification") || name.ends_with("QuestionAnswering");
  model.pooler = name.ends_with("PreTraining") || !(model.masked_lm_head || by_token);
  if (by_token || name.ends_with("SequenceClassification")) model.class_labels = labels;
  if (name.ends_with("PreTraining") || name.ends_with("NextSentencePrediction")) model.class_labels = 2;
  if (name.ends_with("MultipleChoice")) model.class_labels = 1;
  if (!model.masked_lm_head) model.tied_embeddings = true;  // there is no vocabulary head to count
}

void bert(const Config& config, Transformer& model) {
  gpt(config, model);
  learn_positions(config, model);
  model.causal = config.flag("is_decoder");
  model.token_types = config.count("type_vocab_size", kMostVocab);
  model.post_norm = model.embedding_norm = true;
  model.final_norm = false;
  read_bert_head(config, model);
}

/// Every Nth layer ignores the window, where there is a pattern. EXAONE spells N out, as in "LLLG".
void window(const Config& config, Transformer& model) {
  const Key pattern{"sliding_window_pattern", "_sliding_window_pattern"};
  const Node* stated = config.find(pattern);
  const std::string letters = stated != nullptr ? stated->scalar() : "";
  const bool is_spelt = letters.ends_with('G') && letters.find_first_not_of('L') == letters.size() - 1;
  const int every = is_spelt ? static_cast<int>(letters.size()) : layer_count(config, pattern);
  read_window(config, model, every_nth_layer(every, model.layers));
}

void switched_window(const Config& config, Transformer& model) {
  if (config.flag("use_sliding_window")) read_window(config, model, {});
}

void qwen_window(const Config& config, Transformer& model) {
  const int full_layers = layer_count(config, "max_window_layers");
  if (config.flag("use_sliding_window"))
    read_window(config, model, layers_where(model, [&](int i) { return i < full_layers; }));
}

void qwen2_moe_window(const Config& config, Transformer& model) {
  const int windowed = layer_count(config, "max_window_layers");
  if (config.flag("use_sliding_window"))
    read_window(config, model, layers_where(model, [&](int i) { return i % 2 == 1 || i >= windowed; }));
}

/// Without a causal mask, half of the window lies each way.
void gemma3_window(const Config& config, Transformer& model) {
  window(config, model);
  if (config.flag("use_bidirectional_attention") && model.sliding_window > 0)
    model.sliding_window = model.sliding_window / 2 + 1;
}

void experts(const Config& config, Transformer& model) { read_experts(config, model, "intermediate_size"); }

Moe& read_qwen_experts(const Config& config, Transformer& model) {
  Moe& moe = read_experts(config, model, "moe_intermediate_size");
  moe.every = period(config, "decoder_sparse_step");
  if (const Node* dense = config.find("mlp_only_layers"))
    moe.dense_at = as_layer_indices(*dense, kMostLayers);
  std::erase_if(moe.dense_at, [&](int layer) { return layer >= model.layers; });
  return moe;
}

void qwen2_experts(const Config& config, Transformer& model) {
  Moe& moe = read_qwen_experts(config, model);
  moe.shared_ffn_hidden = config.count("shared_expert_intermediate_size", kMostFfnHidden);
  moe.shared_gate = moe.shared_ffn_hidden > 0;
}

void qwen3_experts(const Config& config, Transformer& model) { read_qwen_experts(config, model); }

void deepseek_experts(const Config& config, Transformer& model) {
  Moe& moe = read_experts(config, model, "moe_intermediate_size");
  moe.shared_ffn_hidden =
      config.count({"n_shared_experts", "num_shared_experts"}, kMostFfnHidden / moe.ffn_hidden) *
      moe.ffn_hidden;
  moe.dense_layers = std::min(layer_count(config, "first_k_dense_replace"), model.layers);
  const Node* routing = config.find("topk_method");
  if (routing != nullptr && as_text(*routing) == "greedy") return;
  moe.groups = config.size_or({"n_group", "num_expert_group"}, kMostExperts, 1);
  moe.top_groups = std::min(moe.groups, config.size_or("topk_group", kMostExperts, moe.groups));
}

void latent_attention(const Config& config, Transformer& model) {
  model.mla = Mla{.q_rank = config.is_null("q_lora_rank") ? 0 : config.count("q_lora_rank", kMostHidden),
                  .kv_rank = config.size("kv_lora_rank", kMostHidden),
                  .qk_nope_dim = config.size("qk_nope_head_dim", kMostHeadDim / 2),
                  .qk_rope_dim = config.count("qk_rope_head_dim", kMostHeadDim / 2),
                  .v_dim = config.size("v_head_dim", kMostHeadDim)};
  model.kv_heads = model.heads;
  model.head_dim = model.mla->qk_nope_dim + model.mla->qk_rope_dim;
}

void llama4(const Config& config, Transformer& model) {
  model.ffn_hidden = config.size("intermediate_size_mlp", kMostFfnHidden);

  // Layers without rotary positions see everything. Despite its name, the list has 1 for those with them.
  std::vector<int> full_layers = every_nth_layer(period(config, "no_rope_layer_interval"), model.layers);
  if (const Node* rope = config.find("no_rope_layers"); rope != nullptr && !as_list(*rope).empty()) {
    full_layers = layers_where(model, [&](int i) { return as_int(entry_of(*rope, i, model), 0, 1) == 0; });
  }
  read_window(config, model, std::move(full_layers), "attention_chunk_size");
  model.chunked_window = model.sliding_window > 0;

  Moe& moe = read_experts(config, model, "intermediate_size");
  moe.shared_ffn_hidden = moe.ffn_hidden;
  moe.every = period(config, "interleave_moe_layer_step");
  if (const Node* list = config.find("moe_layers")) {
    const std::vector<int> sparse = as_layer_indices(*list, kMostLayers);
    if (sparse == every_nth_layer(moe.every, model.layers)) return;
    moe.every = 1;
    moe.dense_at = layers_where(model, [&](int i) { return !std::ranges::binary_search(sparse, i); });
  }
}

void cross_attention_layers(const Config& config, Transformer& model) {
  model.cross_attention_at = as_layer_indices(config.required("cross_attention_layers"), kMostLayers);
}

constexpr auto kRules = std::to_array<Named<Rule>>({
    {"bert", bert},
    {"cross_attention_layers", cross_attention_layers},
    {"deepseek_experts", deepseek_experts},
    {"experts", experts},
    {"falcon", falcon},
    {"gemma3_window", gemma3_window},
    {"gpt", gpt},
    {"gpt2", gpt2},
    {"latent_attention", latent_attention},
    {"llama4", llama4},
    {"mpt", mpt},
    {"multi_query", multi_query},
    {"opt", opt},
    {"qwen2_experts", qwen2_experts},
    {"qwen2_moe_window", qwen2_moe_window},
    {"qwen3_experts", qwen3_experts},
    {"qwen_window", qwen_window},
    {"switched_window", switched_window},
    {"window", window},
});

}  // namespace

void apply_rule(const Node& name, const Config& config, Transformer& model) {
  std::vector<Named<Rule>> rules(kRules.begin(), kRules.end());
  for (const auto more : {hybrid_rules(), uneven_rules()})
    rules.insert(rules.end(), more.begin(), more.end());
  std::vector<std::string_view> names(rules.size());
  std::ranges::transform(rules, names.begin(), &Named<Rule>::name);
  rules[as_choice(name, names)].value(config, model);
}

}  // namespace rankcast::hugging_face
