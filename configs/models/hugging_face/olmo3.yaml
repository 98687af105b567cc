# After transformers' Olmo3Config and the model that it builds.
base: olmo2
rules: [window]
defaults:
  sliding_window: 4096
  sliding_window_pattern: 4
