model: qwen3-0.6b
train_dataset: data.yaml
dist_config: {name: fsdp2, cp_size: 2}
peft_config: {name: freeze, freeze_trainable_layers: 4}
cutoff_len: 1024
global_batch_size: 16
