description: NVIDIA B300, 288 GB, eight on NVSwitch
base: b200-sxm-180gb
measured: false
generation: 103
memory: 274113 MiB
power: 1100 W
board: {nic_bandwidth: 800 Gb/s}
