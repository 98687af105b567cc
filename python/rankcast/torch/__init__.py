"""Turns a PyTorch module into a program that rankcast can estimate."""

from rankcast.torch._capture import Program, capture
from rankcast.torch._rules import Cost

__all__ = ["Cost", "Program", "capture"]
