# huggingface/trl 1.9: trainer/base_config.py, the config of each trainer, and accelerate_configs/.
name: TRL
base: [trainer]
commands: >
  trl:sft trl:dpo trl:kto trl:grpo trl:rloo trl:reward trl.scripts.* *trl/scripts/*.py *examples/scripts/*.py+--model_name_or_path
keys: >
  model_name_or_path+use_peft model_name_or_path+dataset_mixture.* model_name_or_path+packing model_name_or_path+dataset_num_proc
  model_name_or_path+dataset_text_field model_name_or_path+dataset_name model_name_or_path+accelerate_config
trains_nothing:
  serves a model for inference: trl:vllm-serve
  evaluates a model: "*scripts/ssd_eval.py"

defaults: {bf16: true}

rules:
  - {when: no_gradient_checkpointing, $gradient_checkpointing: false}
  - {$gradient_checkpointing: true}
  - {when: "max_length=none", training.seq_len: "? max_length sets no limit; give the length of the longest sample"}
  - {when: "@task=ssd", $max_prompt_length: 512, $max_completion_length: 256, $lmbda: 1, $max_length: $max_prompt_length + $max_completion_length}
  - {when: "!@task=online|xpo|nash !max_length|max_seq_length=*", $max_length: 1024}
  # These scripts load a reference even beside adapters.
  - {when: "@task=xpo|nash|bco use_peft", models.reference.model: $model_name_or_path}
  # Its DPOTrainer falls back to padding, and no trainer but that of SFT packs.
  - {when: "@task=dpo|kto|reward|orpo|cpo packing|padding_free", training.packing: none, warn: "has no effect, as TRL pads the rows of this method"}
  # It joins all packed rows of a microbatch, and leaves the kernel to Transformers (sft_trainer.py). A release that still had
  # max_seq_length did not.
  - {when: "@task=sft packing !packing_strategy=wrapped !max_seq_length=* !attn_implementation=*flash*", $_joins: true}
  - {when: "@task=sft padding_free !attn_implementation=*flash*", $_joins: true}
  - {when: "_joins !attn_implementation !@model.attention_sinks !@model.position=alibi", training.attention: sdpa}
  - {when: "_joins @model.attention_sinks", training.attention: unfused}
  - {when: "_joins packing", training.joins_rows: true}
  - {when: "@task=orpo|cpo|bco use_peft load_in_4bit|load_in_8bit", training.lora.upcast: true}  # prepare_model_for_kbit_training
  - {when: "@task=rloo", $num_generations: 2, $beta: 0.05}
  - {when: "@task=gkd", $lmbda: 0.5}
  # The chunked loss is the default from 1.7 on. A file with the names of earlier releases gets the plain one.
  - {when: "@task=sft !@training.method=dpo|orpo|kto|reward !use_liger_kernel !torch_dtype|max_seq_length=* !dataset_mixture.*", $loss_type: chunked_nll}
  - {when: "@task=grpo|rloo use_liger_kernel !use_liger_loss max_prompt_length", training.fused_loss: false}

files:
  accelerate_config:
    single_gpu: {distributed_type: "NO", mixed_precision: bf16}
    multi_gpu: {distributed_type: MULTI_GPU, mixed_precision: bf16, num_processes: 8}
    zero1: {distributed_type: DEEPSPEED, mixed_precision: bf16, num_processes: 8, zero_stage: 1}
    zero2: {distributed_type: DEEPSPEED, mixed_precision: bf16, num_processes: 8, zero_stage: 2}
    zero3: {distributed_type: DEEPSPEED, mixed_precision: bf16, num_processes: 8, zero_stage: 3, zero3_save_16bit_model: true}
    fsdp1: {distributed_type: FSDP, mixed_precision: bf16, num_processes: 8, fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP}
    fsdp2:
      {distributed_type: FSDP, mixed_precision: bf16, num_processes: 8, fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP, fsdp_version: 2}
