# Moonshot's Kimi K2, from the README of MoonshotAI/Kimi-K2. Its ranks, groups and tower are from model_configs/ in
# ai-dynamo/aiconfigurator.
kimi-k2: {base: deepseek-v3, heads: 64, vocab: 163840, moe: {experts: 384, dense_layers: 1, groups: 1, top_groups: 1}}
kimi-k2.5:
  base: kimi-k2
  vision:
    layers: 27
    hidden: 1152
    heads: 16
    ffn_hidden: 4304
    max_positions: 4096
    sizing: padded
    image_size: 7168
    max_pixels: 3211264
    patch_size: 14
    merge: 2
    projector: [layernorm, merge, {linear: same}, gelu, linear]
kimi-k2.6: {base: kimi-k2.5}
# From a copy of its config.json.
kimi-linear-48b-a3b:
  base: deepseek-v2-lite
  hidden: 2304
  heads: 32
  ffn_hidden: 9216
  vocab: 163840
  position: none
  pattern: KKK*KKK*KKK*KKK*KKK*KKK*KK*
  delta_net: {key_heads: 32, value_heads: 32}
  moe: {experts: 256, top_k: 8, ffn_hidden: 1024, shared_ffn_hidden: 1024}
