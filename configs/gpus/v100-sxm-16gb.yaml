description: NVIDIA V100 SXM2, 16 GB, in a DGX-1 cube mesh or a fully wired node of four
base: v100-sxm-32gb
memory: 16160 MiB
