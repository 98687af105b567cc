# After transformers' GraniteConfig and the model that it builds.
base: llama
