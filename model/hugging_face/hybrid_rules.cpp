// Families with Mamba, linear attention or convolutions, after their configuration and modelling code in
// transformers 5.17.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/values.h"
#include "model/hugging_face/layer_lists.h"
#include "model/hugging_face/layer_rules.h"
#include "model/layer_parts_map.h"
#include "model/transformer_check.h"

namespace rankcast::hugging_face {
namespace {

constexpr std::int64_t kMostState = 1024;  // also bounds the taps of a convolution
constexpr std::int64_t kMostLinearHead = 4096;

/// `layer_types` overrides the family's own letters. All families call their other mixer "linear_attention".
void read_mixers(const Config& config, Transformer& model, Mixer linear, std::string usual) {
  if (const Node* types = config.find({"layer_types", "layers_block_type"})) {
    usual = listed_letters(*types, model,
                           {{"full_attention", Mixer::Attention},
                            {"attention", Mixer::Attention},
                            {"linear_attention", linear},
                            {"mamba", linear},
                            {"conv", linear}});
  }
  set_pattern(model, std::move(usual));
}

/// A size that may be written as "auto".
std::int64_t size_or_auto(const Config& config, const Key& key, std::int64_t automatic) {
  const Node* node = config.find(key);
  return node == nullptr || node->scalar() == "auto" ? automatic : config.size(key, kMostHidden);
}

std::int64_t expanded_width(const Config& config, const Transformer& model) {
  const double hidden = real(model.hidden);
  return std::llround(
      hidden * as_number(config.required({"mamba_expand", "expand"}), 1 / hidden, kMostHidden / hidden));
}

/// What Mamba-1 and Mamba-2 share, but for the width.
void read_mamba(const Config& config, Mamba& mamba) {
  mamba.state = config.size({"mamba_d_state", "ssm_state_size", "state_size"}, kMostState);
  mamba.conv = config.size({"mamba_d_conv", "conv_kernel"}, kMostState);
  mamba.conv_bias = config.flag({"mamba_conv_bias", "use_conv_bias"});
  mamba.bias = config.flag({"mamba_proj_bias", "use_bias"});
}

void read_mamba1(const Config& config, Transformer& model) {
  read_mamba(config, model.mamba);
  model.mamba.width = expanded_width(config, model);
  model.mamba.step_rank =
      size_or_auto(config, {"mamba_dt_rank", "time_step_rank"}, ceil_div(model.hidden, 16));
}

void read_mamba2(const Config& config, Mamba& mamba) {
  read_mamba(config, mamba);
  mamba.heads = config.size({"mamba_n_heads", "mamba_num_heads", "num_heads"}, kMostHeads);
  mamba.groups = config.size({"mamba_n_groups", "n_groups"}, kMostHeads);
  mamba.chunk = config.size({"mamba_chunk_size", "chunk_size"}, kMostLinearHead);
}

void only_mamba1(const Config& config, Transformer& model) {
  read_mamba1(config, model);
  model.mamba.width = config.size_or("intermediate_size", kMostHidden, model.mamba.width);
  model.mamba.norm = false;
  model.one_part_layers = true;
  set_pattern(model, "S");
}

void only_mamba2(const Config& config, Transformer& model) {
  read_mamba2(config, model.mamba);
  model.mamba.width = expanded_width(config, model);
  model.heads = model.kv_heads = model.mamba.heads;  // what tensor parallelism splits
  model.one_part_layers = true;
  set_pattern(model, "M");
}

void jamba(const Config& config, Transformer& model) {
  read_mamba1(config, model);
  const auto has = [&](const char* period_key, const char* offset_key) {
    return [every = period(config, period_key), offset = layer_count(config, offset_key)](int layer) {
      return layer % every == offset;
    };
  };
  const auto attends = has("attn_layer_period", "attn_layer_offset");
  set_pattern(model, letters_of(model, [&](int i) { return attends(i) ? Mixer::Attention : Mixer::Mamba1; }));
  if (config.size({"num_experts", "num_local_experts"}, kMostExperts) == 1) return;
  const auto routes = has("expert_layer_period", "expert_layer_offset");
  read_experts(config, model, "intermediate_size").dense_at =
      layers_where(model, [&](int i) { return !routes(i); });
}

/// The pattern alone says how many layers there are.
std::string nemotron_letters(const Config& config, Transformer& model) {
  const Node* types = config.find({"layers_block_type", "layer_types"});
  const Node& source = types != nullptr ? *types : config.required("hybrid_override_pattern");
  const std::size_t layers = types != nullptr ? as_list(source).size() : as_text(source).size();
  const bool has_other_letters =
      types == nullptr && source.scalar().find_first_not_of("M*-E") != std::string::npos;
  if (layers == 0 || layers > kMostLayers || has_other_letters)
    refuse_value(source, "is no pattern of layers", "give each layer one of M, *, - and E");
  model.layers = static_cast<int>(layers);
  if (types == nullptr) return source.scalar();
  return listed_letters(source, model,
                        {{"linear_attention", Mixer::Mamba2},
                         {"mamba", Mixer::Mamba2},
                         {"full_attention", Mixer::Attention},
                         {"attention", Mixer::Attention},
                         {"mlp", Mixer::OnlyMlp},
                         {"moe", Mixer::OnlyExperts}});
}

void nemotron_h(const Config& config, Transformer& model) {
  set_pattern(model, nemotron_letters(config, model));
  model.one_part_layers = true;
  read_mamba2(config, model.mamba);
  model.mamba.width = model.mamba.heads * config.size("mamba_head_dim", kMostHidden / model.mamba.heads);
  model.mamba.bias = config.flag("use_bias");
  if (!has_mixer(model, "E")) return;
  refuse_if(config, "mlp_bias", true);
  Moe& moe = read_experts(config, model, "moe_intermediate_size");
  moe.shared_ffn_hidden = config.count("moe_shared_expert_intermediate_size", kMostFfnHidden);
  if (moe.shared_ffn_hidden == 0) moe.shared_ffn_hidden = model.ffn_hidden;  // there always is one
  moe.latent = config.count("moe_latent_size", kMostHidden);
  moe.groups = config.size_or("n_group", kMostExperts, 1);
  moe.top_groups = std::min(moe.groups, config.size_or("topk_group", kMostExperts, moe.groups));
}

/// Without experts, the shared MLP is the only one.
void granite_hybrid(const Config& config, Transformer& model) {
  read_mamba2(config, model.mamba);
  model.mamba.width = expanded_width(config, model);
  read_mixers(config, model, Mixer::Mamba2, "M");
  const Node* position = config.find("position_embedding_type");
  if (position == nullptr || as_text(*position) != "rope") model.position = Position::None;
  const std::int64_t shared = config.size("shared_intermediate_size", kMostFfnHidden);
  if (config.count("num_local_experts", kMostExperts) == 0) {
    model.ffn_hidden = shared;
  } else {
    read_experts(config, model, "intermediate_size").shared_ffn_hidden = shared;
  }
}

void bamba(const Config& config, Transformer& model) {
  read_mamba2(config, model.mamba);
  model.mamba.width = expanded_width(config, model);
  const std::vector<int> full = as_layer_indices(config.required("attn_layer_indices"), kMostLayers);
  set_pattern(model, letters_of(model, [&](int i) {
                return std::ranges::binary_search(full, i) ? Mixer::Attention : Mixer::Mamba2;
              }));
}

void falcon_h1(const Config& config, Transformer& model) {
  read_mamba2(config, model.mamba);
  model.mamba.width =
      config.is_null("mamba_d_ssm") ? expanded_width(config, model) : config.size("mamba_d_ssm", kMostHidden);
  model.mamba.norm = config.flag("mamba_rms_norm");
  refuse_if(config, "projectors_bias", !model.mamba.bias);
  set_pattern(model, "H");
}

/// Where the family has no default, there are as many heads as attention has, and values are twice as wide
/// as keys.
void gated_delta_net(const Config& config, Transformer& model) {
  DeltaNet& net = model.delta_net;
  net.key_heads = config.size_or("linear_num_key_heads", kMostHeads, model.heads);
  net.value_heads = config.size_or("linear_num_value_heads", kMostHeads, model.heads);
  net.key_dim = config.size_or(
      "linear_key_head_dim", kMostLinearHead,
      std::clamp<std::int64_t>(3 * model.hidden / (4 * net.key_heads), 1, kMostLinearHead / 2));
  net.value_dim = config.size_or("linear_value_head_dim", kMostLinearHead, 2 * net.key_dim);
  net.conv = config.size("linear_conv_kernel_dim", kMostState);
  // Olmo hybrid has no such key, and ends with attention where it is too shallow to have any.
  const Key interval = "full_attention_interval";
  const int every = config.find(interval) != nullptr ? period(config, interval) : std::min(4, model.layers);
  read_mixers(config, model, Mixer::DeltaNet, letters_of(model, [&](int i) {
                return (i + 1) % every == 0 ? Mixer::Attention : Mixer::DeltaNet;
              }));
}

void kimi_delta_attention(const Config& config, Transformer& model) {
  DeltaNet& net = model.delta_net;
  net.key_heads = net.value_heads =
      config.size({"linear_attn_config.num_heads", "linear_num_heads"}, kMostHeads);
  net.key_dim = net.value_dim =
      config.size({"linear_attn_config.head_dim", "linear_head_dim"}, kMostLinearHead);
  net.conv = config.size({"linear_attn_config.short_conv_kernel_size", "linear_conv_kernel_dim"}, kMostState);
  std::vector<int> full = layers_where(model, [](int i) { return i > 0 && i % 4 == 0; });
  if (const Node* list = config.find("linear_attn_config.full_attn_layers")) {
    full = as_layer_indices(*list, kMostLayers);
    for (int& layer : full) --layer;  // the list counts from 1
  }
  read_mixers(config, model, Mixer::KimiDelta, letters_of(model, [&](int i) {
                return std::ranges::binary_search(full, i) ? Mixer::Attention : Mixer::KimiDelta;
              }));
}

void short_convolutions(const Config& config, Transformer& model) {
  model.short_conv = {config.size("conv_l_cache", kMostState), config.flag("conv_bias")};
  if (const Node* tied = config.stated("tie_embedding")) model.tied_embeddings = as_bool(*tied);
  std::string letters = "*";
  if (const Node* list = config.find("full_attn_idxs")) {
    const std::vector<int> full = as_layer_indices(*list, kMostLayers);
    letters = letters_of(model, [&](int i) {
      return std::ranges::binary_search(full, i) ? Mixer::Attention : Mixer::ShortConv;
    });
  }
  read_mixers(config, model, Mixer::ShortConv, std::move(letters));
}

void lfm2_mlp(const Config& config, Transformer& model) {
  model.ffn_hidden = config.size_or("block_ff_dim", kMostFfnHidden, model.ffn_hidden);
  if (!config.flag("block_auto_adjust_ff_dim")) return;
  model.ffn_hidden = std::max<std::int64_t>(1, 2 * model.ffn_hidden / 3);
  if (config.is_null("block_ffn_dim_multiplier")) return;
  const double width = real(model.ffn_hidden);
  const double factor =
      as_number(config.required("block_ffn_dim_multiplier"), 1 / width, kMostFfnHidden / width);
  model.ffn_hidden = round_up(std::max<std::int64_t>(1, static_cast<std::int64_t>(factor * width)),
                              config.size("block_multiple_of", kMostFfnHidden));
}

constexpr auto kHybridRules = std::to_array<Named<Rule>>({
    {"bamba", bamba},
    {"falcon_h1", falcon_h1},
    {"gated_delta_net", gated_delta_net},
    {"granite_hybrid", granite_hybrid},
    {"jamba", jamba},
    {"kimi_delta_attention", kimi_delta_attention},
    {"lfm2_mlp", lfm2_mlp},
    {"mamba", only_mamba1},
    {"mamba2", only_mamba2},
    {"nemotron_h", nemotron_h},
    {"short_convolutions", short_convolutions},
});

}  // namespace

std::span<const Named<Rule>> hybrid_rules() { return kHybridRules; }

}  // namespace rankcast::hugging_face
