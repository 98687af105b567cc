description: NVIDIA H800 SXM5, 80 GB, an H100 with slower NVLink
base: h100-sxm-80gb
measured: false
board: {bandwidth: 200 GB/s}
