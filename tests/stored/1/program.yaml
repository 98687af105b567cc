format: 1
program:
  meshes:
    grid: {shape: [2, 8], axes: [dp, tp]}
  tensors:
    x: {shape: [4096, 1024], dtype: bf16, mesh: grid, dims_mapping: [0, -1]}
    up: {shape: [1024, 4096], dtype: bf16, kind: parameter, dims_mapping: [-1, 1]}
    down: {shape: [4096, 1024], dtype: bf16, kind: parameter}
  ops:
    - op: repeat
      loop_count: 3
      carry: {x: y}
      body:
        - {op: matmul, in: [x, up], out: h}
        - {op: gelu, in: [h], out: a, time: 12 us, backward_time: 20 us}
        - {op: matmul, in: [a, down], out: y, dims_mapping: [0, -1]}
    - {op: custom, in: [y], out: z, outputs: [{shape: [4096, 8], dtype: bf16}], flops: 3 GFLOP, backward_flops: 6 GFLOP}
    - {op: mean, in: [z], out: loss}
  loss: loss
cluster: cluster.yaml
training: {framework: ideal, mode: train}
