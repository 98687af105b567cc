# accelerate launch --config_file ddp.yaml -m axolotl.cli.train this.yaml
base_model: qwen3-0.6b
sequence_len: 512
qat: {weight_dtype: int4, activation_dtype: int8}
unfrozen_parameters: ["^model.layers.2[0-7]+.", lm_head]
