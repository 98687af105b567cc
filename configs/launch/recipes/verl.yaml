# volcengine/verl after 0.7: verl/trainer/config/_generated_ppo_trainer.yaml and _generated_ppo_megatron_trainer.yaml, with
# workers/fsdp_workers.py and trainer/ppo/utils.py.
name: verl
base: [megatron-core]
commands: verl.trainer.main_ppo *verl/trainer/main_ppo.py
keys: actor_rollout_ref.*
words: hydra
trains_nothing:
  generates text: verl.trainer.main_generation*
  evaluates a model: verl.trainer.main_eval
model: model.path
config: model.hf_config_path

# "+" is for keys that Hydra's schema lacks.
short:
  ++actor_rollout_ref.actor.megatron.override_transformer_config.: transformer.
  ++actor_rollout_ref.actor.optim.override_optimizer_config.: optimizer.
  actor_rollout_ref.actor.: actor.
  actor_rollout_ref.ref.: ref.
  actor_rollout_ref.rollout.: rollout.
  actor_rollout_ref.model.: model.

launch:
  - {$trainer.nnodes: 1, $trainer.n_gpus_per_node: 8, cluster.nodes: $trainer.nnodes, cluster.gpus_per_node: $trainer.n_gpus_per_node}

defaults:
  algorithm.adv_estimator: gae
  data.max_prompt_length: 512
  data.max_response_length: 512
  data.train_batch_size: 1024
  actor.ppo_mini_batch_size: 256
  actor.ppo_max_token_len_per_gpu: 16384
  model.enable_gradient_checkpointing: true
  model.use_remove_padding: true
  model.target_modules: all-linear
  rollout.n: 1
  rollout.tensor_model_parallel_size: 2
  rollout.gpu_memory_utilization: 0.5
  rollout.free_cache_engine: true

rules:
  - {training.framework: verl}
  - {when: actor.checkpoint.save_contents~hf_model, training.save: weights}
  - {when: "config_name|defaults|actor.strategy|model_engine=*megatron*", training.engine: megatron}
  - {when: actor.megatron.*, training.engine: megatron}
  - {when: "actor.strategy !actor.strategy=fsdp|fsdp2|megatron", refuse_word: is no engine that a job describes}
  - {training.engine: fsdp}
  - {when: "algorithm.adv_estimator=gae !critic.enable=false", training.method: ppo}
  - {when: algorithm.adv_estimator, training.method: grpo}

  # Batches count prompts, but for those of one pass.
  - {training.seq_len: $data.max_prompt_length + $rollout.response_length}
  - training.seq_len: $data.max_prompt_length + $data.max_response_length
    training.global_batch: $data.train_batch_size * $rollout.n
    rollout.prompt_len: $data.max_prompt_length
    rollout.generations: $rollout.n
  - {when: "data.train_batch_size>$actor.ppo_mini_batch_size", training.mini_batch: $actor.ppo_mini_batch_size * $rollout.n}
  - {when: "@training.engine=fsdp actor.ulysses_sequence_parallel_size>1", parallel.cp: $actor.ulysses_sequence_parallel_size}
  - when: "@training.engine=megatron"
    parallel.tp: $actor.megatron.tensor_model_parallel_size
    parallel.pp: $actor.megatron.pipeline_model_parallel_size
    parallel.cp: $actor.megatron.context_parallel_size
  - {when: actor.entropy_coeff>0, training.entropy_bonus: true}
  - {when: "@training.engine=fsdp actor.calculate_entropy", training.entropy_bonus: true}
  - {when: actor.ppo_epochs>1, training.update_epochs: $actor.ppo_epochs}
  # Each pass has a switch of its own for a budget of tokens, and it follows the actor's.
  - $rollout.log_prob_use_dynamic_bsz: $actor.use_dynamic_bsz
    $ref.log_prob_use_dynamic_bsz: $actor.use_dynamic_bsz
    $critic.use_dynamic_bsz: $actor.use_dynamic_bsz
  - {when: "rollout.log_prob_use_dynamic_bsz !actor.use_dynamic_bsz", $rollout.log_prob_max_token_len_per_gpu: $actor.ppo_max_token_len_per_gpu}
  - {when: "ref.log_prob_use_dynamic_bsz", $ref.log_prob_max_token_len_per_gpu: $actor.ppo_max_token_len_per_gpu}
  - {when: actor.use_dynamic_bsz, training.micro_batch_tokens: $actor.ppo_max_token_len_per_gpu}
  - {when: "!actor.use_dynamic_bsz", training.micro_batch: $actor.ppo_micro_batch_size_per_gpu}
  - {when: "!actor.use_dynamic_bsz", training.micro_batch: $actor.ppo_micro_batch_size / @dp}
  - {when: rollout.log_prob_use_dynamic_bsz, training.logprob_micro_batch_tokens: $rollout.log_prob_max_token_len_per_gpu}
  - {when: "!rollout.log_prob_use_dynamic_bsz", training.logprob_micro_batch: $rollout.log_prob_micro_batch_size_per_gpu}
  - {when: "!rollout.log_prob_use_dynamic_bsz", training.logprob_micro_batch: $rollout.log_prob_micro_batch_size / @dp}
  - {when: "!actor.use_dynamic_bsz", training.micro_batch: "? verl needs ppo_micro_batch_size_per_gpu or use_dynamic_bsz"}
  - {when: "@training.engine=fsdp !model.use_remove_padding", training.packing: max_length}
  - {training.packing: padding_free}
  - {when: trainer.total_training_steps>0, training.steps: $trainer.total_training_steps}

  - {when: "@training.engine=fsdp model.enable_gradient_checkpointing", training.recompute: full}
  - {when: "@training.engine=fsdp", training.recompute: none}
  - {when: "@training.engine=fsdp model.enable_activation_offload", training.offload+: activations}
  - {when: "actor.strategy=fsdp2 actor.fsdp_config.offload_policy", training.offload+: "optimizer,parameters"}
  - {when: actor.strategy=fsdp2, training.fsdp_version: 2}
  - {when: "@training.engine=fsdp", training.fsdp_version: 1}
  - {when: "@training.engine=fsdp @gpus>$actor.fsdp_config.fsdp_size actor.fsdp_config.fsdp_size>0", parallel.shard_group: $actor.fsdp_config.fsdp_size}
  - {when: actor.fsdp_config.reshard_after_forward=false, parallel.reshard_after_forward: false}
  - {when: "actor.fsdp_config.dtype|actor.megatron.dtype=float16", training.precision: fp16}
  - {when: "actor.fsdp_config.mixed_precision.reduce_dtype=bf16|bfloat16", training.grad_reduce_dtype: bf16}
  - {when: "@training.engine=fsdp actor.fsdp_config.mixed_precision.param_dtype=fp32|float32", training.precision: fp32}
  - {when: "@training.engine=fsdp actor.fsdp_config.wrap_policy.disable", parallel.shard_unit: model}
  - {when: "@training.engine=fsdp model.override_config.attn_implementation=eager", training.attention: unfused}
  - {when: model.use_fused_kernels, training.fused_loss: true}
  - {when: model.use_liger, training.fused_norm: true}
  - {when: model.tiled_mlp.enabled, $model.tiled_mlp.num_shards: 4, training.mlp_chunks: $model.tiled_mlp.num_shards}
  - {when: actor.freeze_vision_tower, $freeze_vision_tower: true, $freeze_multi_modal_projector: true}
  - {when: data.image_key, $_takes_images: true}

  # model_dtype is that of a frozen base too.
  - {when: "@training.engine=fsdp model.lora_rank>0", training.lora.rank: $model.lora_rank, training.lora.targets: $model.target_modules}
  - {when: "@training.engine=megatron model.lora.rank>0", training.lora.rank: $model.lora.rank, $model.lora.target_modules: all, training.lora.targets: $model.lora.target_modules}
  - {when: "@training.lora.rank actor.fsdp_config.model_dtype=*16", training.lora.base_dtype: bf16}
  - {when: "@training.lora.rank @training.engine=fsdp", training.lora.base_dtype: fp32}
  - {when: actor.fsdp_config.model_dtype=bfloat16|bf16|float16|fp16, training.master_weights: false}

  # These park state between phases. The update itself runs on the GPU.
  - {when: actor.fsdp_config.param_offload|actor.megatron.param_offload, training.offload_idle+: parameters}
  - {when: actor.fsdp_config.optimizer_offload|actor.megatron.optimizer_offload, training.offload_idle+: optimizer}
  - when: "@training.engine=megatron"
    $actor.megatron.use_distributed_optimizer: true
    $actor.megatron.sequence_parallel: true
    $transformer.recompute_granularity: none

  - {when: "!actor.use_kl_loss|algorithm.use_kl_in_reward", models.reference: false}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward !ref.log_prob_use_dynamic_bsz", models.reference.micro_batch: $ref.log_prob_micro_batch_size_per_gpu}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward !ref.log_prob_use_dynamic_bsz", models.reference.micro_batch: $ref.log_prob_micro_batch_size / @dp}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward ref.log_prob_use_dynamic_bsz", models.reference.micro_batch_tokens: $ref.log_prob_max_token_len_per_gpu}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward", models.reference.model: $ref.model.path}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward ref.fsdp_config.param_offload", models.reference.offload: parameters}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward ref.megatron.param_offload", models.reference.offload_idle: parameters}
  - {when: "actor.use_kl_loss|algorithm.use_kl_in_reward actor.megatron.tensor_model_parallel_size>$ref.megatron.tensor_model_parallel_size", warn: "is taken for the reference too, whose own degree is lower"}
  - {when: "@training.method=ppo", models.critic.model: $critic.model.path}
  - {when: "@training.method=ppo !critic.use_dynamic_bsz", models.critic.micro_batch: $critic.ppo_micro_batch_size_per_gpu}
  - {when: "@training.method=ppo @training.engine=fsdp", $critic.ulysses_sequence_parallel_size: 1}
  - {when: "@training.method=ppo !critic.use_dynamic_bsz", models.critic.micro_batch: $critic.ppo_micro_batch_size * $critic.ulysses_sequence_parallel_size / @gpus}
  - when: "@training.method=ppo @training.engine=fsdp actor.ulysses_sequence_parallel_size>$critic.ulysses_sequence_parallel_size"
    models.critic.parallel.cp: $critic.ulysses_sequence_parallel_size
  - {when: "@training.method=ppo critic.use_dynamic_bsz", $critic.ppo_max_token_len_per_gpu: 32768, models.critic.micro_batch_tokens: $critic.ppo_max_token_len_per_gpu}
  - {when: "@training.method=ppo @training.engine=fsdp !critic.model.use_remove_padding", models.critic.packing: max_length}
  - {when: "@training.method=ppo critic.model.fsdp_config.param_offload|critic.megatron.param_offload", models.critic.offload_idle+: parameters}
  - {when: "@training.method=ppo critic.model.fsdp_config.optimizer_offload|critic.megatron.optimizer_offload", models.critic.offload_idle+: optimizer}
  - {when: "@training.method=ppo @training.recompute=full critic.model.enable_gradient_checkpointing=false", models.critic.recompute: none}
  - {when: "reward_model.enable !reward_model.enable_resource_pool", models.reward.model: $reward_model.model.path, models.reward.micro_batch: $reward_model.micro_batch_size_per_gpu}
  - {when: "reward_model.enable !reward_model.enable_resource_pool", models.reward.offload: parameters}
  - {when: "!reward_model.enable", models.reward: false}

  - {when: rollout.name=sglang, rollout.engine: sglang}
  - {when: rollout.name=hf, rollout.engine: transformers}
  - {when: rollout.name=vllm, rollout.engine: vllm}
  - {when: "rollout.name !rollout.name=vllm|sglang|hf", warn: is priced as vLLM}
  - {rollout.tp: $rollout.tensor_model_parallel_size, rollout.memory_share: $rollout.gpu_memory_utilization}
  - {when: rollout.enable_sleep_mode=false, rollout.sleep: false}
  - {rollout.sleep: $rollout.free_cache_engine, rollout.max_seqs: $rollout.max_num_seqs, rollout.max_len: $rollout.max_model_len}
  - {rollout.max_len: 0}  # workers/rollout/vllm_rollout/vllm_async_server.py
  # collect_lora_params in utils/fsdp_utils.py.
  - {when: "@training.engine=fsdp @training.lora.rank !rollout.layered_summon", rollout.layered_sync: false}
  - {when: rollout.enforce_eager, rollout.cuda_graphs: false}
  - {when: "model.mtp.enable model.mtp.enable_train", model.mtp_layers: 1}

renames:
  actor.megatron.tensor_model_parallel_size: tensor_model_parallel_size
  actor.megatron.expert_model_parallel_size: expert_model_parallel_size
  actor.megatron.expert_tensor_parallel_size: expert_tensor_parallel_size
  actor.megatron.virtual_pipeline_model_parallel_size: virtual_pipeline_model_parallel_size
  actor.megatron.sequence_parallel: sequence_parallel
  actor.megatron.use_distributed_optimizer: use_distributed_optimizer
  transformer.num_layers_in_first_pipeline_stage: decoder_first_pipeline_num_layers
  transformer.num_layers_in_last_pipeline_stage: decoder_last_pipeline_num_layers
  optimizer.optimizer_cpu_offload: optimizer_cpu_offload
  transformer.: ""
  optimizer.: ""

# These belong to Megatron's DDP config (utils/megatron_utils.py), which override_transformer_config does not reach.
lacks: use_megatron_fsdp data_parallel_sharding_strategy overlap_grad_reduce overlap_param_gather

refuses:
  - {settings: "reward.*model.path reward.*model_path distillation.*", why: tells of a further model beside the one that is trained, together: true}
  - {settings: rollout.nnodes, why: "gives the engine nodes of its own; --set rollout.gpus=N states them"}
  - {settings: actor_rollout_ref.hybrid_engine=true, why: parts the engine from the actor}
  - {settings: actor.optim.optimizer=AdamW, why: "keeps a state whose size is not known; --optimizer names another"}

unpriced: >
  rollout.multi_turn.enable rollout.data_parallel_size=1 rollout.expert_parallel_size=1
  rollout.pipeline_model_parallel_size=1 rollout.quantization actor.use_prefix_grouper algorithm.filter_groups.enable

harmless: >
  config_name config_path defaults hydra.* data.* algorithm.* trainer.* custom_reward_function.* reward_model.* reward_manager.* critic.*
  ref.* rollout.* *profiler* ray_* actor_rollout_ref.nccl_timeout actor.optim.* actor.checkpoint.* actor.clip_* actor.kl_* actor.grad_clip
  actor.loss_* actor.policy_loss.* actor.tau_* actor.entropy_* actor.router_replay.* actor.use_torch_compile actor.strategy actor.shuffle
  actor.ppo_* actor.ulysses_* actor.fsdp_config.* actor.megatron.* model.trust_remote_code model.use_shm model.lora* model.target_modules
  model.exclude_modules model.override_config.* model.fused_kernel_options.* model.mtp.* model.use_remove_padding
  model.enable_gradient_checkpointing model.custom_chat_template model.tokenizer_path

files:
  config_name: {ppo_trainer: {}, ppo_megatron_trainer: {}}
