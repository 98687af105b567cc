# A small conv net. It has no annotation, so it is data parallel over the whole cluster.
program:
  tensors:
    images: {shape: [1024, 3, 224, 224], dtype: bf16}
    labels: {shape: [1024], dtype: int64}
    stem: {shape: [256, 3, 7, 7], dtype: bf16, kind: parameter}
    filters: {shape: [256, 256, 3, 3], dtype: bf16, kind: parameter}
    classes: {shape: [1000, 256], dtype: bf16, kind: parameter}
  ops:
    - {op: conv2d, in: [images, stem], out: coarse, stride: 2, padding: 3}
    - {op: max_pool2d, in: [coarse], out: x, kernel_size: 2}
    - op: repeat
      loop_count: 16
      carry: {x: y}
      body:
        - {op: conv2d, in: [x, filters], out: mixed, padding: same}
        - {op: batch_norm, in: [mixed], out: normal}
        - {op: relu, in: [normal], out: active, inplace: true}
        - {op: add, in: [x, active], out: y}
    - {op: mean, in: [y], out: pooled, dim: [2, 3]}
    - {op: linear, in: [pooled, classes], out: logits}
    - {op: cross_entropy, in: [logits, labels], out: loss}
  loss: loss
cluster: {gpu: h100}
training: {framework: fsdp, optimizer: sgd}
