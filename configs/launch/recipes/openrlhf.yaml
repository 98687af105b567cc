# OpenRLHF/OpenRLHF 0.11: openrlhf/cli/train_*.py and utils/deepspeed/.
name: OpenRLHF
commands: openrlhf.cli.train_* *openrlhf/cli/train_*.py --ds.zero_stage --pretrain+--micro_train_batch_size
switches: bare
trains_nothing:
  runs inference: openrlhf.cli.batch_inference openrlhf.cli.interactive_chat openrlhf.cli.serve_rm
  exports a model: openrlhf.cli.lora_combiner
model: actor.model_name_or_path|model.model_name_or_path

# The flat flags of releases before 0.10.2.
older:
  pretrain: model.model_name_or_path
  ref_pretrain: ref.model_name_or_path
  reward_pretrain: reward.model_name_or_path
  critic_pretrain: critic.model_name_or_path
  remote_rm_url: reward.remote_url
  ref_offload: ref.offload
  ref_reward_offload: ref.offload
  max_len: data.max_len
  generate_max_len: rollout.max_new_tokens
  train_batch_size: train.batch_size
  micro_train_batch_size: train.micro_batch_size
  max_epochs: train.max_epochs
  rollout_batch_size: rollout.batch_size
  micro_rollout_batch_size: rollout.micro_batch_size
  n_samples_per_prompt: rollout.n_samples_per_prompt
  use_dynamic_batch: train.dynamic_batch_enable
  train_max_tokens_per_gpu: train.max_tokens_per_gpu
  rollout_max_tokens_per_gpu: rollout.max_tokens_per_gpu
  advantage_estimator: algo.advantage.estimator
  init_kl_coef: algo.kl.init_coef
  gradient_checkpointing: model.gradient_checkpointing_enable
  zero_stage: ds.zero_stage
  param_dtype: ds.param_dtype
  adam_offload: ds.adam_offload
  overlap_comm: ds.overlap_comm
  grad_accum_dtype: ds.grad_accum_dtype
  zpg: ds.zpg
  attn_implementation: ds.attn_implementation
  use_liger_kernel: ds.use_liger_kernel
  packing_samples: ds.packing_samples
  ring_attn_size: ds.ring_attn_size
  ds_tensor_parallel_size: ds.tensor_parallel_size
  load_in_4bit: ds.load_in_4bit
  lora_rank: ds.lora.rank
  lora_dropout: ds.lora.dropout
  target_modules: ds.lora.target_modules
  deepspeed_enable_sleep: ds.enable_sleep
  enable_ema: train.enable_ema
  actor_num_nodes: actor.num_nodes
  actor_num_gpus_per_node: actor.num_gpus_per_node
  colocate_all_models: train.colocate_all
  colocate_actor_ref: train.colocate_actor_ref
  async_train: train.async_enable
  vllm_num_engines: vllm.num_engines
  vllm_tensor_parallel_size: vllm.tensor_parallel_size
  vllm_gpu_memory_utilization: vllm.gpu_memory_utilization
  vllm_enable_sleep: vllm.enable_sleep
  enforce_eager: vllm.enforce_eager

launch:
  - {$launcher/launcher: deepspeed}
  - {when: "@program=*train_ppo*", $_generates: true}
  - {when: actor.*|rollout.*, $_generates: true}
  - {when: _generates, $actor.num_nodes: 1, $actor.num_gpus_per_node: 8, cluster.nodes: $actor.num_nodes, cluster.gpus_per_node: $actor.num_gpus_per_node}

defaults: {ds.zero_stage: 2, ds.param_dtype: bf16, ds.lora.target_modules: all-linear, train.batch_size: 128}

rules:
  - {training.framework: deepspeed, training.save: full}  # save_model in utils/deepspeed/deepspeed.py
  - {when: "@program=*train_dpo*", training.method: dpo, $data.max_len: 512, $train.micro_batch_size: 8}
  - {when: "@program=*train_kto*", training.method: kto, $train.micro_batch_size: 8}
  - {when: "@program=*train_rm*", training.method: reward, $data.max_len: 512, $train.micro_batch_size: 1}
  - {when: "@program=*train_kd*", training.method: distill, models.teacher.model: $teacher_model, $train.micro_batch_size: 8}
  - {when: "@program=*train_sft*", training.method: lm, $train.micro_batch_size: 8}
  - {when: "_generates !algo.advantage.estimator", training.method: ppo}
  - {when: "_generates algo.advantage.estimator=gae", training.method: ppo}
  - {when: "_generates algo.advantage.estimator", training.method: grpo}
  - {training.method: "? the module is none of train_sft, train_dpo, train_kto, train_rm, train_kd and train_ppo_ray"}

  # A step of RL is one rollout. max_len includes the prompt.
  - {when: "_generates prompt_max_len !data.max_len", $rollout.max_new_tokens: 1024, training.seq_len: $prompt_max_len + $rollout.max_new_tokens}
  - {$data.max_len: 2048, training.seq_len: $data.max_len}
  - when: _generates
    $rollout.batch_size: 1024
    $rollout.n_samples_per_prompt: 1
    $train.micro_batch_size: 1
    $_completions: $rollout.batch_size * $rollout.n_samples_per_prompt
    training.global_batch: $_completions
    rollout.generations: $rollout.n_samples_per_prompt
    rollout.prompt_len: $prompt_max_len
  - {when: "_generates @training.seq_len>$rollout.max_new_tokens", rollout.prompt_len: "@training.seq_len - $rollout.max_new_tokens"}
  - {when: "_completions>$train.batch_size", training.mini_batch: $train.batch_size}
  - {training.global_batch: $train.batch_size}
  # A budget counts for each rank of a ring, and a sample that exceeds it runs alone (trainer/ppo_utils/replay_buffer.py).
  - when: train.dynamic_batch_enable
    $train.max_tokens_per_gpu: 16192
    $ds.ring_attn_size: 1
    $_budget: $train.max_tokens_per_gpu * $ds.ring_attn_size
    $_scoring_budget: $rollout.max_tokens_per_gpu * $ds.ring_attn_size
  - {when: "@training.seq_len>$_budget", training.micro_batch_tokens: "@training.seq_len"}
  - {when: "train.dynamic_batch_enable !ds.ring_attn_size>1", training.micro_batch_tokens: $train.max_tokens_per_gpu}
  - {training.micro_batch_tokens: $_budget}
  - {when: "!@training.seq_len>$_scoring_budget", training.logprob_micro_batch_tokens: $_scoring_budget}
  - {when: "!train.dynamic_batch_enable", training.micro_batch: $train.micro_batch_size}
  - {when: "_generates !train.dynamic_batch_enable", $rollout.micro_batch_size: 1, training.logprob_micro_batch: $rollout.micro_batch_size}
  - {when: "_generates train.max_epochs>1", training.update_epochs: $train.max_epochs}
  - {when: ds.packing_samples, training.packing: padding_free}  # models/actor.py
  # It asks for the routers' logits wherever a config has that switch. Those that start with dense layers, and Nemotron's, lack it.
  - {when: "@model.moe.experts !@model.moe.dense_layers !@model.one_part_layers !@training.method=reward", $_balances_routers: true}
  - {when: "_balances_routers ds.packing_samples", training.router_loss: one_hot}
  - {when: _balances_routers, training.router_loss: masked_one_hot}

  - {parallel.zero: $ds.zero_stage, training.precision: $ds.param_dtype, training.grad_dtype: $ds.grad_accum_dtype}
  - {when: ds.adam_offload, training.offload+: optimizer}
  - {when: ds.overlap_comm, parallel.overlap.grad_reduce: true}
  - {when: ds.ring_attn_size>1, parallel.cp: $ds.ring_attn_size, parallel.cp_comm: all_gather, training.added_axes+: cp}
  - {when: ds.tensor_parallel_size>1, parallel.tp: $ds.tensor_parallel_size, training.added_axes+: tp}
  - {when: "_generates actor.gradient_checkpointing_enable", training.recompute: full}
  - {when: model.gradient_checkpointing_enable, training.recompute: full}
  - {training.recompute: none}
  - {training.attention: flash2}
  - {when: ds.attn_implementation=sdpa, training.attention: sdpa}
  - {when: ds.attn_implementation=eager, training.attention: unfused}
  - {when: "ds.attn_implementation=flash_attention_3|*flash-attn3", training.attention: flash3}
  - {when: ds.use_liger_kernel, training.fused_norm: true}  # it passes no labels, so the logits stay
  - {when: optim|actor.optim=muon, training.optimizer: muon}
  - {when: ds.lora.rank>0, training.lora.rank: $ds.lora.rank, training.lora.targets: $ds.lora.target_modules}
  - {when: "@training.lora.rank ds.lora.dropout", training.lora.dropout: true}
  - {when: "@training.lora.rank ds.load_in_4bit", training.lora.base_dtype: nf4, training.lora.double_quant: true}
  - {when: actor.freeze_visual_encoder, $freeze_vision_tower: true, $freeze_multi_modal_projector: true}
  - {when: data.max_images_per_prompt, $_images_a_sample: $data.max_images_per_prompt}

  # Each model has GPUs of its own unless it is colocated, and only the actor's are judged.
  - {when: "_generates algo.kl.init_coef=0|0.0", models.reference: false}
  - {when: "_generates !train.colocate_all|train.colocate_actor_ref", models.reference: false}
  - {when: ref.offload, models.reference.offload: parameters}
  - {when: "_generates train.colocate_all !reward.remote_url=*", models.reward.model: $reward.model_name_or_path}
  - {when: "_generates train.colocate_all reward.offload", models.reward.offload: parameters}
  - {when: "_generates !@models.reward.model !reward.offload", models.reward: false}
  - {when: "@training.method=ppo train.colocate_all", models.critic.model: $critic.model_name_or_path|reward.model_name_or_path}
  - {when: "@training.method=ppo !train.colocate_all", models.critic.offload_idle: "parameters,optimizer"}
  - {when: "_generates !train.colocate_all actor.num_gpus_per_node", warn: "counts the actor's GPUs. A critic is counted as taking turns on them, and other models' own GPUs are not judged"}
  - {when: ds.enable_sleep, training.offload_idle+: optimizer}
  - {when: "ds.enable_sleep @training.method=ppo train.colocate_all", models.critic.offload_idle: optimizer}

  - when: _generates
    $vllm.tensor_parallel_size: 1
    $vllm.gpu_memory_utilization: 0.95
    rollout.engine: vllm
    rollout.tp: $vllm.tensor_parallel_size
    rollout.memory_share: $vllm.gpu_memory_utilization
  - {when: "_generates train.async_enable", rollout.gpus: $vllm.num_engines * $vllm.tensor_parallel_size}
  - {when: "_generates !train.colocate_all", $vllm.num_engines: 1, rollout.gpus: $vllm.num_engines * $vllm.tensor_parallel_size}
  - {when: "_generates vllm.enable_sleep", rollout.sleep: true}
  - {when: _generates, rollout.sleep: false}
  - {when: vllm.enforce_eager, rollout.cuda_graphs: false}

refuses:
  - {settings: ds.zpg=1, why: keeps a second copy of the weights in each group of GPUs}
  - {settings: train.enable_ema, why: keeps a moving average of the weights}
  - {settings: ds.deepcompile deepcompile, why: lets a compiler choose what is gathered and offloaded}
  - {settings: ds.load_in_4bit, why: quantizes the weights in a way that is counted only for the base of LoRA}

unpriced: train.agent_func_path algo.dynamic_filtering_enable train.partial_rollout_enable actor.entropy_coef

harmless: >
  data.* ckpt.* logger.* eval.* algo.* reward.* ref.* critic.* vllm.* *adam.* *muon.* lr_* *_lr* *learning_rate max_norm *seed rollout.*
  train.* actor.eps_* actor.policy_loss_type model.beta model.*_coef model.ipo_enable model.label_smoothing model.loss_type
  model.pretrain_mode_enable ds.attn_implementation ds.ring_attn_head_stride ds.lora.* ds.value_head_prefix *_reentrant optim module
  num_gpus num_nodes include hostfile master_* address runtime_env* working_dir local_rank *dataset* prompt_data* *_key *template*
  max_samples save_* load_checkpoint ckpt_path logging_steps eval_steps use_wandb wandb_* use_tensorboard bf16 flash_attn beta
  normalize_reward *_num_nodes *_num_gpus_per_node colocate_* vllm_* num_episodes gamma kl_* use_kl_loss lora_alpha
