// Families with sparse or compressed attention, or with widths and experts that differ by layer, after their
// configuration and modelling code in transformers 5.17.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/values.h"
#include "model/hugging_face/layer_lists.h"
#include "model/hugging_face/layer_rules.h"
#include "model/layer_parts_map.h"
#include "model/transformer_check.h"

namespace rankcast::hugging_face {
namespace {

constexpr std::int64_t kMostIndexer = 4096;  // heads, and their width

/// A list of the layers' MLPs overrides the family's own rule.
void read_mlp_list(const Node* list, Transformer& model) {
  if (list == nullptr) return;
  const std::string letters = listed_letters(*list, model,
                                             {{"dense", Mixer::OnlyMlp},
                                              {"sparse", Mixer::OnlyExperts},
                                              {"0", Mixer::OnlyMlp},
                                              {"1", Mixer::OnlyExperts}});
  const int leading = static_cast<int>(std::min(letters.find('E'), letters.size()));
  model.moe->dense_layers = leading;
  model.moe->dense_at =
      layers_where(model, [&](int i) { return i > leading && letters[static_cast<std::size_t>(i)] == '-'; });
}

void mlp_layer_types(const Config& config, Transformer& model) {
  read_mlp_list(config.find("mlp_layer_types"), model);
}

void read_indexer(const Config& config, Indexer& indexer) {
  indexer.heads =
      config.size({"sparse_attention_config.sparse_num_index_heads", "index_n_heads"}, kMostIndexer);
  indexer.head_dim =
      config.size({"sparse_attention_config.sparse_index_dim", "index_head_dim"}, kMostIndexer);
  indexer.top_k = config.count("index_topk", kMostHidden);
}

void deepseek_indexer(const Config& config, Transformer& model) {
  read_indexer(config, model.indexer);
  set_pattern(model, "D");
}

/// GLM-5.2 runs an indexer only in some layers.
void shared_indexers(const Config& config, Transformer& model) {
  const Node* list = config.find({"indexer_types", "index_topk_pattern"});
  if (list == nullptr) {
    const int every = std::max(1, layer_count(config, "index_topk_freq"));
    const int offset = layer_count(config, "index_skip_topk_offset");
    return set_pattern(model, letters_of(model, [&](int i) {
                         return std::max(i - offset + 1, 0) % every == 0 ? Mixer::Sparse
                                                                         : Mixer::SparseReused;
                       }));
  }
  if (list->is_list())
    return set_pattern(
        model, listed_letters(*list, model, {{"full", Mixer::Sparse}, {"shared", Mixer::SparseReused}}));
  const std::string& text = as_text(*list);
  if (std::ssize(text) < model.layers || text.find_first_not_of("FS") != std::string::npos)
    refuse_value(*list, "is no pattern of indexers", "give each layer an F or an S");
  set_pattern(model, letters_of(model, [&](int i) {
                return text[static_cast<std::size_t>(i)] == 'F' ? Mixer::Sparse : Mixer::SparseReused;
              }));
}

std::string v4_letters(const Config& config, const Transformer& model) {
  const Node* list = config.find({"layer_types", "compress_ratios"});
  if (list == nullptr)
    return letters_of(model, [](int i) { return i > 2 && i % 2 == 1 ? Mixer::Sparse : Mixer::Pooled; });
  return listed_letters(*list, model,
                        {{"sliding_attention", Mixer::Attention},
                         {"compressed_sparse_attention", Mixer::Sparse},
                         {"heavily_compressed_attention", Mixer::Pooled},
                         {"0", Mixer::Attention},
                         {"4", Mixer::Sparse},
                         {"128", Mixer::Pooled}});
}

void deepseek_v4(const Config& config, Transformer& model) {
  set_pattern(model, v4_letters(config, model));
  read_indexer(config, model.indexer);
  model.compressed = {
      config.size("q_lora_rank", kMostHidden), config.size("o_groups", 1024),
      config.size("o_lora_rank", kMostHeadDim),
      config.size({"compress_rate_csa", "compress_rates.compressed_sparse_attention"}, kMostHidden),
      config.size({"compress_rate_hca", "compress_rates.heavily_compressed_attention"}, kMostHidden)};
  model.sliding_window = config.size("sliding_window", kMostPositions);
  model.hyper_connections.streams = as_integer(config.required("hc_mult"), 2, 64);
  Moe& moe = read_experts(config, model, {"moe_intermediate_size", "intermediate_size"});
  model.ffn_hidden = moe.shared_ffn_hidden = moe.ffn_hidden;
  refuse_if(config, "mlp_bias", true);
}

void minimax_m3(const Config& config, Transformer& model) {
  model.ffn_hidden = config.size("dense_intermediate_size", kMostFfnHidden);
  read_experts(config, model, "intermediate_size").shared_ffn_hidden =
      config.count("shared_intermediate_size", kMostFfnHidden);
  read_mlp_list(config.find({"mlp_layer_types", "moe_layer_freq"}), model);
  const Node* list = config.find({"layer_types", "sparse_attention_config.sparse_attention_freq"});
  if (list == nullptr) return;
  set_pattern(model, listed_letters(*list, model,
                                    {{"full_attention", Mixer::Attention},
                                     {"minimax_m3_sparse", Mixer::Sparse},
                                     {"0", Mixer::Attention},
                                     {"1", Mixer::Sparse}}));
  Indexer& indexer = model.indexer;
  read_indexer(config, indexer);
  indexer.block = config.size({"sparse_attention_config.sparse_block_size", "index_block_size"}, kMostHidden);
  indexer.top_k =
      indexer.block * config.size({"sparse_attention_config.sparse_topk_blocks", "index_topk_blocks"},
                                  kMostHidden / indexer.block);
}

/// Transformers saves the sizes of Gemma 4's full layers as `per_layer_config`, under each one's index.
void read_full_layer_sizes(const Node& overrides, Transformer& model) {
  AttentionDetails& details = model.attention;
  details.full_head_dim = details.full_kv_heads = 0;
  std::vector<int> listed_layers;
  for (const Node& layer : as_map(overrides)) {
    const AttentionDetails before = details;
    Fields fields(layer);
    const Node* head_dim = fields.optional("head_dim");
    const Node* kv_heads = fields.optional("num_key_value_heads");
    fields.finish();
    details.full_head_dim = head_dim != nullptr ? as_integer(*head_dim, 1, kMostHeadDim) : 0;
    details.full_kv_heads = kv_heads != nullptr ? as_integer(*kv_heads, 1, kMostHeads) : 0;
    const bool differs = !listed_layers.empty() && details != before;
    listed_layers.push_back(differs ? -1 : as_int(Node::plain(layer.key(), layer.place())));
  }
  std::ranges::sort(listed_layers);
  if (listed_layers.empty() ||
      listed_layers == layers_where(model, [&](int i) { return !layer_kind(model, i).windowed; }))
    return;
  fail(overrides.place(),
       "per_layer_config is supported only where it gives all full_attention layers, and no others, the same "
       "sizes");
}

void gemma4_attention(const Config& config, Transformer& model) {
  read_window(config, model, every_nth_layer(6, model.layers));
  if (layer_kind(model, model.layers - 1).windowed) model.full_attention_at.push_back(model.layers - 1);
  if (const Node* both_ways = config.find("use_bidirectional_attention");
      both_ways != nullptr && both_ways->scalar() == "all") {
    model.causal = false;
    if (model.sliding_window > 0) model.sliding_window = model.sliding_window / 2 + 1;
  }
  AttentionDetails& details = model.attention;
  details.value_norm = true;
  details.full_keys_are_values = config.flag("attention_k_eq_v");
  details.full_head_dim = config.size("global_head_dim", kMostHeadDim);
  if (details.full_keys_are_values)
    details.full_kv_heads = config.count("num_global_key_value_heads", kMostHeads);
  if (const Node* overrides = config.find("per_layer_config")) read_full_layer_sizes(*overrides, model);
}

void gemma4(const Config& config, Transformer& model) {
  gemma4_attention(config, model);
  model.shared_kv.layers = layer_count(config, "num_kv_shared_layers");
  if (model.shared_kv.layers > 0 && config.flag("use_double_wide_mlp"))
    model.shared_kv.ffn_hidden = 2 * model.ffn_hidden;
  if (const std::int64_t width = config.count("hidden_size_per_layer_input", kMostHeadDim); width > 0)
    model.layer_inputs = {width, config.size("vocab_size_per_layer_input", kMostVocab)};
  if (config.flag("enable_moe_block")) read_experts(config, model, "moe_intermediate_size").beside_mlp = true;
}

/// Windowed layers have sinks, and twice the key-value heads.
void mimo_v2(const Config& config, Transformer& model) {
  read_window(config, model, layers_where(model, [](int i) { return i == 0 || (i + 1) % 6 == 0; }));
  model.attention = {.value_dim = config.size("v_head_dim", kMostHeadDim), .full_sinks = false};
  if (model.sliding_window == 0) return;
  model.attention.full_kv_heads = model.kv_heads;
  model.kv_heads *= 2;
}

void ernie_experts(const Config& config, Transformer& model) {
  Moe& moe = read_experts(config, model, "moe_intermediate_size");
  moe.shared_ffn_hidden =
      config.count("moe_num_shared_experts", kMostFfnHidden / moe.ffn_hidden) * moe.ffn_hidden;
  moe.dense_layers = std::min(layer_count(config, "moe_layer_start_index"), model.layers);
  moe.every = period(config, "moe_layer_interval");
  const int last = as_int(config.required("moe_layer_end_index"), -1);
  moe.dense_at = layers_where(model, [&](int i) { return last >= 0 && i > last; });
  model.bias.router = true;  // the balancing bias is a parameter
  refuse_if(config, "use_bias", true);
}

/// Released configs repeat a size for each layer.
std::int64_t size_of_every_layer(const Config& config, const Key& key, std::int64_t most) {
  const Node& stated = config.required(key);
  const std::span<const Node> sizes = one_or_many(stated);
  const auto differs = [&](const Node& size) { return size.scalar() != sizes.front().scalar(); };
  if (sizes.empty() || std::ranges::any_of(sizes, differs))
    fail(stated.place(), "{} is supported only where all layers have the same; give one number",
         stated.key());
  return as_integer(sizes.front(), 1, most);
}

void hunyuan_experts(const Config& config, Transformer& model) {
  Moe& moe = model.moe.emplace();
  moe.experts = size_of_every_layer(config, {"num_local_experts", "num_experts"}, kMostExperts);
  moe.top_k = size_of_every_layer(config, "moe_topk", kMostExperts);
  moe.ffn_hidden = moe.shared_ffn_hidden = model.ffn_hidden;
}

/// A shared expert without a width gets the dense MLP's.
void hy_v3(const Config& /*config*/, Transformer& model) {
  if (model.moe->shared_ffn_hidden == 0) model.moe->shared_ffn_hidden = model.ffn_hidden;
}

void lfm2_experts(const Config& config, Transformer& model) {
  read_experts(config, model, "moe_intermediate_size").dense_layers =
      std::min(layer_count(config, "num_dense_layers"), model.layers);
}

/// The norm of the embedding stands for the one that the first layer lacks. Half of the window lies each way.
void modernbert(const Config& config, Transformer& model) {
  const int every = period(config, "global_attn_every_n_layers");
  read_window(config, model, layers_where(model, [&](int i) { return i % every == 0; }), "local_attention");
  if (model.sliding_window > 0) model.sliding_window = model.sliding_window / 2 + 1;
  model.norm = Norm::LayerNorm;
  model.bias.norm = config.flag("norm_bias");
  refuse_if(config, "classifier_bias", !model.bias.norm);
  refuse_if(config, "decoder_bias", false);
}

constexpr auto kUnevenRules = std::to_array<Named<Rule>>({
    {"deepseek_indexer", deepseek_indexer},
    {"deepseek_v4", deepseek_v4},
    {"ernie_experts", ernie_experts},
    {"gemma4", gemma4},
    {"hunyuan_experts", hunyuan_experts},
    {"hy_v3", hy_v3},
    {"lfm2_experts", lfm2_experts},
    {"mimo_v2", mimo_v2},
    {"minimax_m3", minimax_m3},
    {"mlp_layer_types", mlp_layer_types},
    {"modernbert", modernbert},
    {"shared_indexers", shared_indexers},
});

}  // namespace

std::span<const Named<Rule>> uneven_rules() { return kUnevenRules; }

}  // namespace rankcast::hugging_face
