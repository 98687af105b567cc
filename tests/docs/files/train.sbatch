#!/bin/bash
#SBATCH --nodes=4 --gpus-per-node=8
srun torchrun --nnodes 4 --nproc_per_node 8 pretrain_gpt.py \
  --num-layers 32 --hidden-size 4096 --ffn-hidden-size 14336 --num-attention-heads 32 \
  --group-query-attention --num-query-groups 8 --swiglu --normalization RMSNorm --disable-bias-linear \
  --position-embedding-type rope --untie-embeddings-and-output-weights --vocab-size 128256 \
  --attention-dropout 0 --hidden-dropout 0 --seq-length 8192 --max-position-embeddings 8192 \
  --micro-batch-size 1 --global-batch-size 128 --bf16 --tensor-model-parallel-size 2 --use-distributed-optimizer
