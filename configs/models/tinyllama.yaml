# From lit_gpt/config.py in jzhang38/TinyLlama.
tinyllama-1.1b: {base: llama-2-7b, layers: 22, hidden: 2048, kv_heads: 4, ffn_hidden: 5632}
