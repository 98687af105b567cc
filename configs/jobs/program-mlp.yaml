# A program in place of a model: twelve MLP blocks, data parallel over one axis and tensor parallel over the other.
# No collective is written here. See them with --ops, or with --dump lowered.
program:
  meshes:
    grid: {shape: [2, 4], axes: [dp, tp]}
  tensors:
    x: {shape: [16384, 4096], dtype: bf16, dims_mapping: [0, -1]}
    up: {shape: [4096, 16384], dtype: bf16, kind: parameter, dims_mapping: [-1, 1]}
    down: {shape: [16384, 4096], dtype: bf16, kind: parameter}  # completed to [1, -1]
  ops:
    - op: repeat  # fresh parameters in each round
      loop_count: 12
      carry: {x: y}
      body:
        - {op: matmul, in: [x, up], out: wide}
        - {op: gelu, in: [wide], out: active}
        - {op: matmul, in: [active, down], out: branch}  # a partial sum over tp
        - {op: add, in: [x, branch], out: y}
    - {op: mean, in: [y], out: loss}
  loss: loss
cluster: {gpu: a100-sxm-80gb}
training: {framework: ideal}
