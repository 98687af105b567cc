# After transformers' Qwen3VLTextConfig and the model that it builds.
base: qwen3
ties: if_stated
vision: {base: qwen3_vl_vision, absent: {}}
