# After transformers' MinistralConfig and the model that it builds.
base: mistral
