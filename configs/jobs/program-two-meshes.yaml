# An encoder on two GPUs hands its output to a decoder on four, of which one op was measured.
program:
  meshes:
    encoder: {shape: [2], ranks: [0, 1]}
    decoder: {shape: [4], ranks: [4, 5, 6, 7]}
  tensors:
    x: {shape: [8192, 2048], dtype: bf16, mesh: encoder, dims_mapping: [0, -1]}
    encode: {shape: [2048, 4096], dtype: bf16, kind: parameter, mesh: encoder}
    decode: {shape: [4096, 32768], dtype: bf16, kind: parameter, mesh: decoder, dims_mapping: [-1, 0]}
  ops:
    - {op: matmul, in: [x, encode], out: code}
    - {op: identity, in: [code], out: received, mesh: decoder, dims_mapping: [-1, -1]}
    - {op: matmul, in: [received, decode], out: scores}
    - {op: custom, in: [scores], out: best, outputs: [{shape: [8192], dtype: int64}], time: 400 us}
cluster: {gpu: h100}
training: {mode: predict}
