# After transformers' Glm4Config and the model that it builds.
base: glm
shape:
  layer_norms: 4
