"""Norms, pooling, reductions and losses."""

from typing import Any

import torch

from rankcast.torch._builder import Value
from rankcast.torch._rules.call import Call, converted, pointwise, rule, streamed


@rule("layer_norm rms_norm")
def _row_norm(call: Call) -> Value:
    return call.emit(call.name, call.tensors, normalized_shape=list(call["normalized_shape"]))


@rule("batch_norm")
def _batch_norm(call: Call) -> Value:
    return call.emit("batch_norm", [call["input"], call["weight"], call["bias"]])


@rule("max_pool2d avg_pool2d")
def _pool(call: Call) -> Any:
    if call["ceil_mode"] or len(call.first.shape) != 4:
        return streamed(call)
    window = {
        key: (list(call[key]) * 2)[:2]
        for key in ("kernel_size", "stride", "padding", "dilation")
        if call[key]
    }
    return call.emit(call.name, **window)


@rule("adaptive_avg_pool2d")
def _adaptive_pool(call: Call) -> Any:
    return (
        call.emit("mean", dim=[-2, -1], keepdim=True) if call.result.shape[-2:] == (1, 1) else streamed(call)
    )


@rule("sum mean amax amin max min")
def _reduction(call: Call) -> Any:
    if len(call.tensors) > 1:
        return pointwise(call)
    if (
        not isinstance(call.result, torch.Tensor)
        or call.result.dtype != call.first.fake.dtype
        or not call.first.shape
    ):
        return streamed(call)
    return call.emit(
        call.name, **({"dim": list(call["dim"])} if call["dim"] else {}), keepdim=bool(call["keepdim"])
    )


@rule("softmax log_softmax")
def _softmax(call: Call) -> Value:
    return call.emit(call.name, [converted(call)], dim=call["dim"])


@rule("cross_entropy_loss")
def _cross_entropy(call: Call) -> Any:
    """Two kernels, as in PyTorch: the backward holds the log-probabilities and two gradients like them."""
    logits = call["self"]
    scores = call.builder.one("log_softmax", [logits], logits.fake, dim=min(1, len(logits.shape) - 1))
    if len(logits.shape) > 2 or call["target"].fake.is_floating_point():
        return streamed(
            Call(call.builder, "nll_loss", {**call.arguments, "self": scores}, call.result, False)
        )
    return call.emit(
        "cross_entropy", [scores, call["target"]], reduction=("none", "mean", "sum")[call["reduction"]]
    )


@rule("mse_loss")
def _mse_loss(call: Call) -> Value:
    return call.emit("mse_loss", call.tensors, reduction=("none", "mean", "sum")[call["reduction"]])
