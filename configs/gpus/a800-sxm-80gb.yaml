description: NVIDIA A800 SXM4, 80 GB, an A100 with slower NVLink
base: a100-sxm-80gb
measured: false
board: {bandwidth: 200 GB/s, nics: 4}
