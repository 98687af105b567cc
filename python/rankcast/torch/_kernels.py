"""For each kind of kernel that an estimate lists, a PyTorch call of the same size."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Kernel: TypeAlias = Callable[[], object]

_FLOATS = {
    "fp64": torch.float64,
    "fp32": torch.float32,
    "tf32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
}
_BACKENDS = {"flash2": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}
_ROW = 4096  # elements in a row of a memory-bound kernel


class NoKernelError(Exception):
    """PyTorch has nothing that stands for this kernel."""


def _dtype(kernel: Mapping[str, Any]) -> torch.dtype:
    if kernel["dtype"] not in _FLOATS:
        raise NoKernelError(f"PyTorch has no plain {kernel['kind']} in {kernel['dtype']}")
    return _FLOATS[kernel["dtype"]]


def _gemm(kernel: Mapping[str, Any], device: torch.device) -> Kernel:
    batch, m, n, k = (kernel[key] for key in ("batch", "m", "n", "k"))
    torch.set_float32_matmul_precision("high" if kernel["dtype"] == "tf32" else "highest")
    # Zeros would draw less power than real data, and so run at higher clocks.
    a, b = (torch.randn(batch, rows * k, dtype=_dtype(kernel), device=device) for rows in (m, n))
    if kernel["transposed"]:
        a, b = a.view(batch, k, m).mT, b.view(batch, k, n)
    else:
        a, b = a.view(batch, m, k), b.view(batch, n, k).mT
    if batch == 1:
        a, b = a[0], b[0]
    return lambda: a @ b


def _attention(kernel: Mapping[str, Any], device: torch.device) -> Kernel:
    causal = kernel["scored_share"] == 0.5 and kernel["seq"] == kernel["keys"]
    if not causal and kernel["scored_share"] != 1:
        raise NoKernelError("PyTorch's fused attention is either full or causal")
    if device.type == "cuda" and kernel["impl"] not in _BACKENDS:
        raise NoKernelError(f"PyTorch does not ship {kernel['impl']}")
    shapes = ("heads", "seq", "head_dim"), ("kv_heads", "keys", "head_dim"), ("kv_heads", "keys", "value_dim")
    operands = [
        torch.randn(
            kernel["batch"],
            *(kernel[size] for size in shape),
            dtype=_dtype(kernel),
            device=device,
            requires_grad=True,
        )
        for shape in shapes
    ]

    query, key, value = operands

    def forward() -> torch.Tensor:
        with sdpa_kernel(_BACKENDS[kernel["impl"]]) if device.type == "cuda" else contextlib.nullcontext():
            return functional.scaled_dot_product_attention(
                query, key, value, is_causal=causal, enable_gqa=kernel["kv_heads"] != kernel["heads"]
            )

    if kernel["pass"] == "fwd":
        return forward
    output = forward()
    gradient = torch.randn_like(output)
    return lambda: torch.autograd.grad(output, operands, gradient, retain_graph=True)


def _streaming(kernel: Mapping[str, Any], device: torch.device) -> Kernel:
    """A kernel that goes through as many bytes in the same way."""
    access, dtype = kernel["access"], _FLOATS.get(kernel["dtype"], torch.bfloat16)
    tensors = 3 if access in ("elementwise", "rows_backward") else 2
    elements = max(1, kernel["bytes"] // (tensors * dtype.itemsize))
    rows = -(-elements // _ROW)
    x = torch.randn(rows, max(1, elements // rows // 8) * 8, dtype=dtype, device=device)
    if access == "rows":
        return lambda: x.softmax(-1)
    if access == "scattered":
        order = torch.randperm(rows, device=device)
        return lambda: x.index_select(0, order)
    y = torch.randn_like(x)
    if access == "rows_backward":
        return lambda: torch.ops.aten._softmax_backward_data(x, y, -1, dtype)
    return lambda: x + y


def prepare(kernel: Mapping[str, Any], device: torch.device) -> Kernel:
    """Allocates the operands, and returns the call to time."""
    return {"gemm": _gemm, "attention": _attention, "streaming": _streaming}[kernel["kind"]](kernel, device)
