"""Matmuls, convolutions and look-ups."""

import string
from collections.abc import Sequence
from typing import Any

from rankcast._error import Error
from rankcast.torch._builder import Value
from rankcast.torch._rules.call import (
    Call,
    Cost,
    like,
    rule,
    stated,
)


@rule("linear")
def _linear(call: Call) -> Value:
    return call.emit("linear", call.tensors)


@rule("matmul mm bmm mv dot")
def _matmul(call: Call) -> Value:
    return call.emit("matmul", call.tensors)


@rule("addmm baddbmm")
def _addmm(call: Call) -> Value:
    """cuBLAS adds the bias in the matmul's own kernel."""
    bias, *operands = call.tensors
    product = call.builder.one("matmul", operands, call.result)
    return call.builder.one("add", [product, bias], call.result, "bias", inplace=True, time="0 s")


@rule("_grouped_mm")
def _grouped_matmul(call: Call) -> Any:
    """Rows sorted by expert, times each expert's weights. The experts are taken to get equal shares."""
    rows, weights = call.tensors[:2]
    if len(rows.shape) == len(weights.shape) == 3:
        return call.emit("matmul", [rows, weights])
    if len(rows.shape) != 2 or len(weights.shape) != 3 or rows.shape[0] % weights.shape[0]:
        return stated(call, Cost(2 * rows.shape[-2] * rows.shape[-1] * weights.shape[-1]))
    shares = call.reshaped(rows, [weights.shape[0], rows.shape[0] // weights.shape[0], rows.shape[1]])
    product = call.builder.one(
        "matmul", [shares, weights], like(call.result, [*shares.shape[:2], weights.shape[2]])
    )
    return call.reshaped(product, call.result.shape)


@rule("einsum")
def _einsum(call: Call) -> Value:
    """Programs want one small letter a dimension, so ellipses and capitals are spelt anew."""
    operands, arrow, result = call["equation"].replace(" ", "").replace("...", "*").partition("->")
    if len(call.tensors) != 2 or not arrow:
        raise Error(
            f"einsum {call['equation']} needs two operands and an arrow; rewrite it, or give it a cost"
        )
    letters: dict[object, str] = {}

    def spelt(term: str, rank: int) -> str:
        before, _, after = term.partition("*")
        dims = [*before, *range(len(before) + len(after) - rank, 0), *after]
        return "".join(letters.setdefault(dim, string.ascii_lowercase[len(letters)]) for dim in dims)

    terms = [
        spelt(term, len(value.shape)) for term, value in zip(operands.split(","), call.tensors, strict=True)
    ]
    return call.emit(
        "einsum", call.tensors, equation=f"{','.join(terms)}->{spelt(result, call.result.dim())}"
    )


@rule("conv1d conv2d")
def _convolution(call: Call) -> Value:
    """A line is an image of height 1."""
    image, weight, result = call["input"], call["weight"], list(call.result.shape)
    spatial = len(weight.shape) - 2

    def pair(values: Sequence[int], neutral: int) -> list[int]:
        return [neutral, *(list(values) * spatial)[:spatial]][-2:]

    def planar(shape: Sequence[int]) -> list[int]:
        return [*[1, *shape[:-spatial]][-2:], *pair(shape[-spatial:], 1)]

    padding, dilation = call["padding"], pair(call["dilation"], 1)
    if isinstance(padding, str):
        reach = [step * (length - 1) for step, length in zip(dilation, planar(weight.shape)[2:], strict=True)]
        if padding == "same" and any(each % 2 for each in reach):
            raise Error("padding 'same' of an even window is uneven; pad the input first, or give it a cost")
        padding = [each // 2 if padding == "same" else 0 for each in reach][-spatial:]
    operands = [call.reshaped(value, planar(value.shape)) for value in (image, weight)] + call.tensors[2:]
    output = call.builder.one(
        "conv2d",
        operands,
        like(call.result, planar(result)),
        stride=pair(call["stride"], 1),
        padding=pair(padding, 0),
        dilation=dilation,
        groups=call["groups"],
    )
    return call.reshaped(output, result)


@rule("embedding")
def _embedding(call: Call) -> Value:
    return call.emit("embedding", [call["indices"], call["weight"]])
