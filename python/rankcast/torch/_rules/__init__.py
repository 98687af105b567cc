"""How each ATen op is written in a program. A new op is one function in one of these modules."""

from rankcast.torch._rules import attention, contractions, elementwise, rows, shapes
from rankcast.torch._rules.call import RULES, Call, Cost, moved, pointwise, stated

# Importing a module registers its rules.
__all__ = [
    "RULES",
    "Call",
    "Cost",
    "attention",
    "contractions",
    "elementwise",
    "moved",
    "pointwise",
    "rows",
    "shapes",
    "stated",
]
