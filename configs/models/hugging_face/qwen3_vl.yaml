# After transformers' Qwen3VLTextConfig and the model that it builds.
base: qwen3
