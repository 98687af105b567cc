# Hugging Face's SmolLM, from the configs of text/pretraining/ in huggingface/smollm.
smollm2-135m: {base: llama-3.2-1b, layers: 30, hidden: 576, heads: 9, kv_heads: 3, ffn_hidden: 1536, vocab: 49152}
smollm2-360m: {base: smollm2-135m, layers: 32, hidden: 960, heads: 15, kv_heads: 5, ffn_hidden: 2560}
smollm2-1.7b: {base: smollm2-135m, layers: 24, hidden: 2048, heads: 32, kv_heads: 32, ffn_hidden: 8192}
smollm3-3b: {base: llama-3.2-1b, layers: 36, heads: 16, kv_heads: 4, ffn_hidden: 11008}
