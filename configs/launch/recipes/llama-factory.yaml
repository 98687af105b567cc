# hiyouga/LlamaFactory 0.9.5, src/llamafactory/: hparams/, model/adapter.py and launcher.py.
name: LLaMA-Factory
base: [llama-factory-common, trainer]
commands: >
  llamafactory-cli:train lmf:train llamafactory.cli:train --finetuning_type --model_name_or_path+--stage
  --model_name_or_path+--template+--cutoff_len
keys: finetuning_type model_name_or_path+stage model_name_or_path+template model_name_or_path+cutoff_len
words: assignments
trains_nothing:
  exports a model: llamafactory-cli:export llamafactory-cli:merge
  runs inference: llamafactory-cli:chat llamafactory-cli:api llamafactory-cli:webchat
  evaluates a model: llamafactory-cli:eval

defaults: {quantization_method: bnb, double_quantization: true}

rules:
  - {when: stage=ppo, training.method: ppo, $max_new_tokens: 1024, $response_length: $max_new_tokens, $max_prompt_length: $cutoff_len}
  - when: stage=ppo
    $max_prompt_length: 2048
    models.critic.offload_idle: "parameters,optimizer"
    warn: has its critic as a head on the model itself, which is counted as a second model that takes turns with it
  # So is the reward model, with adapters of its own.
  - {when: "stage=ppo !reward_model_type=full reward_model=*", models.reward: false}

  # Its checkpoints leave frozen layers alone (model/model_utils/checkpointing.py). Those below all that is trained keep
  # nothing, and the others all of their activations.
  - {when: "finetuning_type=freeze !freeze_trainable_layers=-*", $freeze_trainable_layers: 2, training.trained_layers: $freeze_trainable_layers}
  - when: "@training.trained_layers use_llama_pro"
    training.input_gradient: true
    training.recompute: none
    warn: has frozen layers between the trained ones, which it does not recompute; none is counted as recomputed
  - {when: "@training.trained_layers freeze_extra_modules=*embed*", training.input_gradient: true, training.recompute: none}
  - {when: "@training.trained_layers", training.input_gradient: false}
  - {when: "@training.trained_layers !freeze_extra_modules=*embed*", training.frozen+: embedding}
  - {when: "@training.trained_layers !freeze_extra_modules=*lm_head*", training.frozen+: head}
  - {when: "@training.trained_layers freeze_trainable_modules !freeze_trainable_modules=all", warn: is counted as the whole of each trained layer}

  - when: use_asft_loss
    training.method: distill
    training.loss_dtype: fp32
    $teacher_model: $ref_model|model_name_or_path
    warn: is counted as distillation, whose loss holds more copies of the logits

  - {when: "stage=dpo|kto", training.loss_dtype: fp32}  # concatenated_forward in train/dpo/trainer.py

  - {when: disable_gradient_checkpointing, training.recompute: none}
  # model/model_utils/checkpointing.py: Unsloth's offload is a form of the checkpoint, so it goes off with that.
  - {when: "use_unsloth_gc !disable_gradient_checkpointing", training.offload+: activations}
  - {when: "use_unsloth_gc disable_gradient_checkpointing", warn: has no effect without gradient checkpointing}
  - {training.recompute: full, $use_reentrant_gc: true}
  - {when: "@training.recompute=full", training.reentrant: $use_reentrant_gc}
  - {when: fp8, training.precision: fp8}
  # The model is loaded in 16 bits, and what is trained is then widened unless the run is in pure bf16.
  - {when: pure_bf16, $dtype: bfloat16}
  - {when: "!finetuning_type=full|freeze", $dtype: auto}
  - {when: use_muon, training.optimizer: muon}
  - {when: use_adam_mini, training.optimizer: lion}  # one moment, and a second for each row or head

  # Any other stage needs the logits (model/model_utils/liger_kernel.py), as do these losses.
  - {when: use_dft_loss|use_eaft_loss, training.fused_loss: false, unpriced: true}
  # That file has a list of its own, which lacks these of Liger's.
  - {when: "_model_type=qwen3_vl*|gemma4*|llama4*|internvl|glm4v_moe*|deepseek_v4|smollm3|olmo3|ministral|nemotron|falcon_h1|hunyuan*|exaone4", $_lacks_liger: true}
  - {when: "_lacks_liger enable_liger_kernel", training.fused_loss: false, warn: "leaves the loss as it is, as LLaMA-Factory has no patch for this model's"}
  - {when: "enable_liger_kernel !stage=dpo|kto|rm|ppo", training.fused_loss: true}
  - {when: "enable_liger_kernel !_lacks_liger", training.fused_norm: true}
  - {when: "@model.attention_sinks", training.attention: flash3}  # model/model_utils/attention.py
  # Its list of families lacks the newer ones (model/model_utils/moe.py).
  - {when: "moe_aux_loss_coef !@model.delta_net.value_heads !@model.attention_sinks", $_balances_routers: true}
  - {when: "neat_packing flash_attn=fa2", $_drops_padding_mask: true}
  # Packed rows end in padding, and the kernel is left to Transformers.
  - {when: "packing|neat_packing !stage=pt !flash_attn=fa*|disabled", training.attention: sdpa}
  # Without FlashAttention a 16-bit mask keeps packed samples apart (data/collator.py). Up to 128 MiB it decides nothing.
  - when: "neat_packing !flash_attn=fa2"
    $cutoff_len: 2048
    $per_device_train_batch_size: 8
    $_mask_mib: $cutoff_len * $cutoff_len / 1024 * $per_device_train_batch_size / 512
  - {when: "_mask_mib>128 neat_packing", refuse: "builds a seq_len by seq_len mask for each sample, unless flash_attn is fa2"}

  - {when: "quantization_bit quantization_method !quantization_method=bnb|bitsandbytes", refuse_word: is no format of weights that is counted}
  - when: "!finetuning_type=full|freeze resize_vocab|add_tokens|add_special_tokens|new_special_tokens_config !additional_target"
    training.lora.modules_to_save: "embed_tokens,lm_head"

renames: {additional_target: modules_to_save, max_length: ""}  # the latter limits generated text

lacks: use_liger* liger_* activation_offloading padding_free load_in_* use_peft attn_implementation use_flash_* loss_type

details: asft_alpha additional_target kt_* oft_* freeze_trainable_* freeze_extra_modules quantization_method quantization_type quantization_device_map reward_model_* ref_model_adapters

refuses:
  - {settings: use_kt, why: runs the experts on the CPU}
  - {settings: use_hyper_parallel, why: runs the job on another backend than the Trainer}
  - {settings: shift_attn mixture_of_depths, why: changes the layers of the model}
  - {settings: use_llama_pro, why: trains only a part of the model}
  - {settings: upcast_layernorm upcast_lmhead_output, why: widens activations to fp32}

unpriced: use_v1_kernels

files:
  deepspeed:
    examples/deepspeed/ds_z0_config.json: {zero_optimization: {stage: 0}}
    examples/deepspeed/ds_z2_config.json: {zero_optimization: {stage: 2, overlap_comm: false}}
    examples/deepspeed/ds_z2_offload_config.json: {zero_optimization: {stage: 2, overlap_comm: false, offload_optimizer: {device: cpu}}}
    examples/deepspeed/ds_z3_config.json: {zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: false, reduce_bucket_size: auto}}
    examples/deepspeed/ds_z3_offload_config.json:
      zero_optimization: {stage: 3, gather_16bit_weights_on_model_save: true, overlap_comm: false, reduce_bucket_size: auto, offload_optimizer: {device: cpu}, offload_param: {device: cpu}}
