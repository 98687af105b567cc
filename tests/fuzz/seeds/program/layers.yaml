meshes: {grid: {shape: [2, 4], axes: [dp, tp]}}
tensors:
  ids: {shape: [4, 16], dtype: int64, dims_mapping: [0, -1]}
  table: {shape: [100, 64], dtype: bf16, kind: parameter, dims_mapping: [1, -1]}
  w: {shape: [192, 64], dtype: bf16, kind: parameter}
ops:
  - {op: embedding, in: [ids, table], out: x}
  - op: repeat
    loop_count: 3
    carry: {x: y}
    body:
      - {op: layer_norm, in: [x], out: n}
      - {op: linear, in: [n, w], out: qkv}
      - {op: reshape, in: [qkv], out: heads, shape: [4, 16, 4, 48]}
      - {op: transpose, in: [heads], out: t, dim0: 1, dim1: 2}
      - {op: split, in: [t], out: [q, k, v], dim: -1, chunks: 3}
      - {op: attention, in: [q, k, v], out: a, is_causal: true}
      - {op: permute, in: [a], out: p, dims: [0, 2, 1, 3]}
      - {op: flatten, in: [p], out: f, start_dim: 2}
      - {op: add, in: [x, f], out: y}
  - {op: einsum, in: [y, table], out: logits, equation: "bsh,vh->bsv"}
  - {op: cross_entropy, in: [logits, ids], out: loss}
loss: loss
