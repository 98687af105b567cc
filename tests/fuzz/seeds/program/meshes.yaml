meshes: {a: {shape: [3], ranks: [0, 2, 9]}, b: {shape: [2, 2], ranks: [4, 5, 6, 7]}}
tensors:
  x: {shape: [10, 7], dtype: bf16, mesh: a, dims_mapping: [0, -1]}
  w: {shape: [7, 6], dtype: bf16, kind: buffer, mesh: b, dims_mapping: [[0, 1], -1]}
ops:
  - {op: identity, in: [x], out: y, mesh: b, dims_mapping: [-1, 1]}
  - {op: matmul, in: [y, w], out: z, time: 3 us}
  - {op: while, loop_count: 2, carry: {z: u}, body: [{op: softmax, in: [z], out: u, dim: 0}]}
  - {op: custom, in: [u], out: o, outputs: [{shape: [10], dtype: int64}], flops: 3 GFLOP, bytes: 4 MB, rule: "b.->b"}
