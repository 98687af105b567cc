# Matmuls and attention at the dense peak, collectives at nominal bandwidth, and nothing else.
description: No overheads and no launch rules, for teaching and exact tests
measured: true  # it is exact by definition

behaviour:
  ideal: true
