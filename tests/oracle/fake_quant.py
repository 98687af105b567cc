"""Counts what torchao's fake quantizers allocate and move, in bytes for each element of a bf16 operand.

Prints the rows of `kQuantizerCosts` in model/build/fake_quant.cpp. Needs torch and torchao, and no GPU.
"""

import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
from torchao.quantization.qat import fake_quantize_config as configs
from torchao.quantization.qat.fake_quantizer import FakeQuantizerBase

SHAPE = (256, 1024)
ELEMENTS = SHAPE[0] * SHAPE[1]


class Count(TorchDispatchMode):
    """Follows every storage that a kernel makes, until it is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.live: dict[int, float] = {}
        self.peak = self.traffic = 0.0
        self.launches = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.is_view:
            return result
        self.launches += 1
        self.traffic += (
            sum(t.nbytes for t in tree_leaves((args, result)) if type(t) is torch.Tensor) / ELEMENTS
        )
        for storage in (t.untyped_storage() for t in tree_leaves(result) if type(t) is torch.Tensor):
            if storage.data_ptr() not in self.live:
                self.live[storage.data_ptr()] = storage.nbytes() / ELEMENTS
                weakref.finalize(storage, self.live.pop, storage.data_ptr(), None)
        self.peak = max(self.peak, sum(self.live.values()))
        return result


def report(name: str, quantize: Callable[[torch.Tensor], Any]) -> None:
    packs = name == "fp4"
    operand = torch.randn(SHAPE, dtype=torch.bfloat16, requires_grad=not packs)
    gradient = torch.ones_like(operand)
    with Count() as forward:
        rounded = quantize(operand)
    kept = sum(forward.live.values())
    with Count() as backward:
        backward.live = forward.live  # the backward frees what was saved as it goes
        rounded.dequantize(torch.bfloat16) if packs else rounded.backward(gradient)
    result = kept if packs else 2
    row = (
        result,
        kept - result,
        forward.peak,
        forward.traffic,
        backward.peak - kept,
        backward.traffic,
        forward.launches,
    )
    print(name, *(f"{value:.3g}" for value in row))


for name, config in {
    "int8": configs.IntxFakeQuantizeConfig(torch.int8, "per_token", is_symmetric=False),
    "int4": configs.IntxFakeQuantizeConfig(torch.int4, group_size=32),
    "int4_range": configs.Int4WeightFakeQuantizeConfig(group_size=128, activation_dtype=torch.bfloat16),
    "fp8": configs.Float8FakeQuantizeConfig(),
}.items():
    report(name, FakeQuantizerBase.from_config(config))
report("fp4", lambda x: NVFP4Tensor.to_nvfp4(x, per_tensor_scale=x.abs().max().float()))
