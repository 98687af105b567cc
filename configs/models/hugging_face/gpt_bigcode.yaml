# After transformers' GPTBigCodeConfig and the model that it builds.
base: gpt2
rules: [gpt2, multi_query]
defaults:
  multi_query: true
