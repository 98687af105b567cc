# Defaults and rules follow torchtitan/config/job_config.py and torchtitan/distributed/ in pytorch/torchtitan.
description: PyTorch's pretraining stack, with FSDP2 under tensor, context, expert and pipeline parallelism
base: fsdp
inherits_rules: false

defaults:
  optimizer_kernel: fused
  grad_reduce_dtype: fp32

behaviour:
  unpacks_weights: true
  fp8_gathers: true
  # models/common/token_dispatcher.py indexes the routed tokens twice each way, scales them in fp32 and scatters them back.
  # One kernel, torch._grouped_mm, takes all experts.
  dispatch_passes: 5
  expert_launches: 0
  router_launches: 25
  fragmentation_large: 0.15
  fragmentation_usual: 0.05

variants:
  - when: {mixer_kernels: true}
    defaults: {fused_mixers: true}
  - when: {tp: {above: 1}}
    defaults: {sequence_parallel: true}
  - when: {overlap.tp: true, tp: {above: 1}}
    defaults: {compile: true, fused_norm: true}
  - when: {compile: true}
    defaults: {fused_loss: true}
  # Under a pipeline, weights stay gathered between microbatches.
  - when: {pp: {above: 1}}
    defaults: {reshard_after_forward: false}
  # PyTorch's schedules with one chunk a rank wait for each transfer; the others run them ahead.
  - when: {virtual_stages: {above: 1}}
    defaults: {overlap.pp: true}
  - when: {schedule: dualpipe-v, ep: {above: 1}, recompute: none}
    defaults: {overlap.ep: true}
  - when: {pp: {above: 1}}
    behaviour: {defers_reduction: true}
  # Without TunableOp, torch._scaled_mm takes the first kernel that hipBLASLt's heuristic names (scaled_gemm in
  # aten/src/ATen/cuda/CUDABlas.cpp). The GPU's timings are of tuned ones.
  - when: {amd: true, precision: fp8, generation: 90}
    behaviour: {untuned_fp8_speed: 1}

refuses:
  - when: {kv_heads: {below: tp}}
    reason: each tensor-parallel rank needs whole key-value heads
    remedy: use a tp that divides kv_heads
  - when: {overlap.tp: true, tp: {above: 1}, compile: false}
    reason: asynchronous tensor parallelism is a pass of the compiler
    remedy: use compile = true
  - when: {experts: true, etp: {not: [1, tp]}}
    reason: experts are split over all of tp or not at all
    remedy: use etp = 1, or leave it out
  - when: {schedule: interleaved, short_rounds: {above: 0}}
    reason: PyTorch needs grad_accum to divide into grad_accum / pp equal rounds
    remedy: use a multiple of pp microbatches
  - when: {ep: {above: 1}, expert_dp: {no_multiple_of: replicas}}
    reason: every replica needs all experts, so ep * etp must divide shard_group * tp
    remedy: raise shard_group, or lower ep

# What neither release runs. torchtitan-0.2.yaml and torchtitan-0.3.yaml have the limits of each. Only Qwen3 norms queries
# and keys, only DeepSeek has latent attention, and only Llama 4, which 0.3 lacks, has chunked windows.
needs_release:
  - when: {seq_len: {no_multiple_of: 2 * tp * cp}}
    reason: it cuts a sequence into two pieces for each rank of tp and cp
    remedy: use a seq_len that divides by 2 * tp * cp
  - when: {tied_embeddings: true, pp: {above: 1}}
    reason: it has no pipeline for tied embeddings
    remedy: use pp = 1
  - when: {qk_norm: true, pp: {above: 1}, recompute_stride: {above: 1}}
    reason: release 0.2 has no pipeline for Qwen3, and 0.3 recomputes all layers or none
    remedy: leave recompute_layers out
  - when: {latent_attention: true, cp: {above: 1}, recompute_stride: {above: 1}}
    reason: release 0.2 has no context parallelism for DeepSeek, and 0.3 recomputes all layers or none
    remedy: leave recompute_layers out
  - when: {chunked_window: true, cp: {above: 1}}
    reason: it has no context parallelism for Llama 4 with iRoPE
    remedy: use cp = 1
  - when: {experts: true, moe_dispatcher: [deepep, hybridep], ep: 1}
    reason: it takes these dispatchers only with expert parallelism
    remedy: raise ep, or use moe_dispatcher = all_to_all
  - when: {moe_dispatcher: [deepep, hybridep], ep: {above: 1}, etp: {above: 1}}
    reason: these dispatchers do not split experts over tp
    remedy: use etp = 1
  - when: {precision: fp8, fp8_recipe: blockwise}
    reason: it has no block-wise scaling
    remedy: use fp8_recipe = rowwise or mx

needs_fork:
  - when: {schedule: [zb-h1, zb-2p, dualpipe]}
    reason: it has no such pipeline schedule
    remedy: use schedule = 1f1b, gpipe, interleaved, zb-v or dualpipe-v
  - when: {zero: [1, 2]}
    reason: FSDP shards weights together with gradients and optimizer state
    remedy: use zero = 3, with reshard_after_forward = false to gather less
  - when: {zero: 0, tp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, pp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, cp: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 0, ep: {above: 1}}
    reason: its DDP takes no other parallelism
    remedy: use zero = 3
  - when: {zero: 3, shard_group: {no_multiple_of: cp}}
    reason: context-parallel ranks always join the sharding group
    remedy: use a shard_group that is a multiple of cp
  - when: {schedule: [1f1b, gpipe], grad_accum: {below: pp}}
    reason: PyTorch's schedules need a microbatch for each stage
    remedy: raise global_batch, or lower micro_batch
  - when: {cp_comm: {not: [all_gather, ring]}, cp: {above: 1}}
    reason: it has no such form of context parallelism
    remedy: use cp_comm = all_gather or ring
  - when: {experts: true, moe_dispatcher: all_gather}
    reason: it exchanges tokens by all-to-all
    remedy: use moe_dispatcher = all_to_all or deepep
  - when: {overlap.pp: true, virtual_stages: 1}
    reason: with one chunk a rank its pipeline transfers block
    remedy: use virtual_stages above 1, or overlap.pp = false
  - when: {overlap.ep: true, schedule: {not: dualpipe-v}}
    reason: it hides expert traffic only in DualPipeV
    remedy: use overlap.ep = false
  - when: {overlap.param_gather: true, zero: {below: 3}}
    reason: it hides the gathering of weights only with zero = 3
    remedy: use overlap.param_gather = false
  - when: {overlap.grad_reduce: false}
    reason: it always reduces gradients during backward
    remedy: use overlap.grad_reduce = true
  - when: {overlap.param_gather: false, zero: 3}
    reason: it always prefetches the next unit
    remedy: use overlap.param_gather = true
  - when: {recompute: selective}
    reason: what it calls selective keeps every other matmul
    remedy: use recompute = op
  - when: {recompute: op, recompute_layers: {above: 0}}
    reason: recomputation by op covers every layer
    remedy: leave recompute_layers out
  - when: {recompute_modules: {not: none}}
    reason: it does not recompute single modules
    remedy: use recompute
  - when: {precision: fp16}
    reason: it scales no loss
    remedy: use precision = bf16, fp8, fp32 or tf32
  - when: {optimizer: {not: adam}}
    reason: it has no such optimizer
    remedy: use optimizer = adam
  - when: {offload: activations}
    reason: it keeps activations on the GPU
    remedy: use recompute = op or full
  - when: {lora.rank: {above: 0}}
    reason: it trains no adapters
    remedy: use transformers, torchtune or megatron
  - when: {experts: true, ep: 1, etp: {not: tp}}
    reason: without expert parallelism it always splits experts over tp
    remedy: leave etp out, or raise ep
  - when: {experts: true, moe_capacity_factor: {above: 0}}
    reason: it drops no tokens
    remedy: leave moe_capacity_factor out
  - when: {recompute: full, recompute_layers: {above: 0}, recompute_stride: 0}
    reason: it recomputes every Nth layer, and no N gives that many
    remedy: use a half, a third or a quarter of a chunk's layers
  - when: {offload: {is: optimizer, not: parameters}}
    reason: FSDP offloads weights and optimizer state together
    remedy: use offload = [optimizer, parameters]
  - when: {offload: {is: parameters, not: optimizer}}
    reason: FSDP offloads weights and optimizer state together
    remedy: use offload = [optimizer, parameters]
  - when: {offload: [optimizer, parameters], zero: 0}
    reason: its DDP offloads nothing
    remedy: use zero = 3

warns:
  - when: {cp: {above: 1}, seq_len: {above: 131071}}
    reason: the estimate was 20% too fast for measured runs of context parallelism at such lengths
    remedy: calibrate on a run of your own
