#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=8
TP=${TP:-2}; LAYERS=$((4 * TP))
size() { echo 1024; }
if [ "$TP" -gt 1 ]; then EXTRA="--sequence-parallel"; fi
case $TP in 2) PP=2 ;; *) PP=1 ;; esac
MODEL=(--num-layers $LAYERS --hidden-size 1024 --num-attention-heads 16 --seq-length 2048
       --max-position-embeddings 2048 --vocab-size 32000 --swiglu --normalization RMSNorm)
cat <<EOF > note.txt
$TP
EOF
srun torchrun --nproc_per_node 8 --nnodes $SLURM_NNODES pretrain_gpt.py "${MODEL[@]}" $EXTRA \
  --tensor-model-parallel-size $TP --pipeline-model-parallel-size "${PP}" --bf16 \
  --micro-batch-size 1 --global-batch-size 64 --recompute-granularity selective 2>&1 | tee log
