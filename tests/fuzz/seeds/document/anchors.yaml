# Anchors, merges and every style of scalar.
shared: &shared {tp: 2, names: [a, "b c", 'd''e', ~]}
first:
  <<: *shared
  folded: >
    two
    lines
  literal: |
    kept
  numbers: [1e3, 1_000, 4k, -0.5, .inf, 0x10]
  list:
    - - nested
    - key: "\u00e9\t"
