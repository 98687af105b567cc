format: 1
gpus:
  h100-sxm-80gb:
    sustained.matmul: 0.61
networks:
  roce:
    sustained_bandwidth: 0.55
frameworks:
  megatron:
    kernel_launch_us: 90
