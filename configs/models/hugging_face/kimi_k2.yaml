# Kimi K2 brings DeepSeek-V3's modelling code with it.
base: deepseek_v3
