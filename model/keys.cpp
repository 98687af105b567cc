// The keys of a job's `model`, each with its line of help.
#include "model/keys.h"

#include "model/transformer.h"

namespace rankcast {
namespace {

using enum KeyInfo::Kind;

KeyInfo key(std::string_view name, KeyInfo::Kind kind, std::string_view help) {
  return {name, kind, help, {}, {}};
}

template <class Enum>
KeyInfo choice(std::string_view name, std::string_view help) {
  KeyInfo info = key(name, Choice, help);
  for (const Named<Enum>& entry : names_of(Enum{})) info.choices.push_back(entry.name);
  return info;
}

}  // namespace

std::span<const KeyInfo> model_keys() {
  static const std::vector<KeyInfo> keys = {
      key("model.base", Text, "a preset, hub name or file to start from"),
      key("model.name", Text, "what reports call the model"),
      key("model.layers", Integer, "transformer layers"),
      key("model.hidden", Integer, "width of the residual stream"),
      key("model.heads", Integer, "query heads"),
      key("model.kv_heads", Integer, "key-value heads (heads)"),
      key("model.head_dim", Integer, "width of a head (hidden / heads)"),
      key("model.ffn_hidden", Integer, "width of one up projection (4 x hidden)"),
      key("model.vocab", Integer, "vocabulary size, unpadded"),
      choice<Mlp>("model.mlp", "the MLP's activation; swiglu and geglu are gated"),
      choice<Norm>("model.norm", "the kind of norm"),
      choice<Position>("model.position", "how positions are encoded"),
      key("model.max_positions", Count, "rows of a learned position table (seq_len)"),
      key("model.bias", Boolean, "biases on the linear layers"),
      key("model.tied_embeddings", Boolean, "the output head shares the embedding's weights"),
      key("model.dropout", Boolean, "any attention or residual dropout above zero"),
      key("model.parallel_block", Boolean, "attention and MLP side by side"),
      key("model.qk_norm", Boolean, "a norm on queries and one on keys"),
      key("model.sliding_window", Count, "tokens that attention looks back (0: all)"),
      key("model.mtp_layers", Integer, "multi-token prediction modules"),

      key("model.qkv_bias", Boolean, "biases on the query, key and value projections (bias)"),
      key("model.attention_out_bias", Boolean, "a bias on attention's output projection (bias)"),
      key("model.mlp_bias", Boolean, "biases in the MLP and the experts (bias)"),
      key("model.norm_bias", Boolean, "a LayerNorm has a shift (true)"),
      choice<QkNorm>("model.qk_norm_kind", "what the norms of qk_norm span (per_head)"),
      key("model.layer_norms", Integer, "norms in a layer: 1, 2 or 4 (2)"),
      key("model.post_norm", Boolean, "a layer's norms follow the residual additions"),
      key("model.embedding_norm", Boolean, "a norm after the embedding"),
      key("model.final_norm", Boolean, "a norm after the last layer (true)"),
      key("model.embedding_dim", Integer, "width of the embeddings, where they are projected to hidden"),
      key("model.token_types", Integer, "rows of a segment table"),
      key("model.masked_lm_head", Boolean, "BERT's transform and vocabulary bias around the output head"),
      key("model.pooler", Boolean, "BERT's pooler, counted as parameters only"),
      key("model.class_labels", Integer, "outputs of a classifier, counted as parameters only"),
      key("model.bidirectional", Boolean, "an encoder: training.causal defaults to false"),
      key("model.attention_sinks", Boolean, "a learned sink for each head"),
      key("model.chunked_window", Boolean, "sliding_window is a fixed chunk, not the latest tokens"),
      key("model.full_attention_every", Integer, "every Nth layer ignores sliding_window"),
      key("model.full_attention_at", List, "layers that ignore sliding_window, counted from 0"),

      key("model.moe", Map, "mixture of experts"),
      key("model.moe.experts", Integer, "routed experts in a layer"),
      key("model.moe.top_k", Integer, "experts that a token visits"),
      key("model.moe.ffn_hidden", Integer, "width of an expert (the model's ffn_hidden)"),
      key("model.moe.shared_ffn_hidden", Integer, "width of all shared experts together (0)"),
      key("model.moe.dense_layers", Integer, "leading layers without experts (0)"),
      key("model.moe.every", Integer, "every Nth layer has experts (1)"),
      key("model.moe.groups", Integer, "groups that the experts form for routing (1)"),
      key("model.moe.top_groups", Integer, "groups that a token may reach (groups)"),
      key("model.moe.dense_at", List, "further layers without experts, counted from 0"),
      key("model.moe.shared_gate", Boolean, "a learned gate on the shared expert"),
      key("model.moe.router_bias", Boolean, "a bias on the router"),

      key("model.mla", Map, "multi-head latent attention"),
      key("model.mla.q_rank", Integer, "width of the query latent (0: queries come from one matrix)"),
      key("model.mla.kv_rank", Integer, "width of the key-value latent"),
      key("model.mla.qk_nope_dim", Integer, "width of a query or key head without rotation"),
      key("model.mla.qk_rope_dim", Integer, "width of a query or key head's rotary part"),
      key("model.mla.v_dim", Integer, "width of a value head"),
  };
  return keys;
}

}  // namespace rankcast
