# After transformers' Cohere2Config and the model that it builds.
base: cohere
rules: [window]
shape:
  qk_norm: false
defaults:
  sliding_window: 4096
  sliding_window_pattern: 4
