"""A simulator of distributed training: will a job fit, how long is a step, and which layout is best.

>>> import rankcast
>>> rankcast.estimate(model="llama-3-8b", gpu="h100", gpus=32, seq_len=8192, tp=2, zero=1).fits
True
"""

from rankcast import _core
from rankcast._commands import compare, estimate, plan, validate
from rankcast._error import Error
from rankcast._monitor import Alert, LossMonitor
from rankcast._results import Comparison, Estimate, Fields, Plans, Validation

__version__ = _core.version()

__all__ = [
    "Alert",
    "Comparison",
    "Error",
    "Estimate",
    "Fields",
    "LossMonitor",
    "Plans",
    "Validation",
    "compare",
    "estimate",
    "plan",
    "validate",
]
