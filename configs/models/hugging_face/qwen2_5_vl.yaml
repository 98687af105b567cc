# After transformers' Qwen2_5_VLTextConfig and the model that it builds.
base: qwen2_vl
