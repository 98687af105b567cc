tensors:
  x: {shape: [32, 4, 9, 9], dtype: fp32}
  w: {shape: [8, 2, 3, 3], dtype: fp32, kind: parameter}
ops:
  - {op: conv2d, in: [x, w], out: c, stride: 2, padding: 1, dilation: 1, groups: 2}
  - {op: batch_norm, in: [c], out: n}
  - {op: relu, in: [n], out: r, inplace: true}
  - {op: max_pool2d, in: [r], out: p, kernel_size: 2}
  - {op: concat, in: [p, p], out: d, dim: 1}
  - {op: slice, in: [d], out: s, dim: 1, length: 3}
  - {op: mean, in: [s], out: loss}
loss: loss
