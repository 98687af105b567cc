"""Views, and the copies that stand in for them."""

import torch

from rankcast.torch._builder import Value
from rankcast.torch._rules.attention import is_contiguous_on_gpu
from rankcast.torch._rules.call import Call, rule

_MOST_OPERANDS = 16


@rule("clone contiguous")
def _clone(call: Call) -> Value:
    if call.name == "contiguous" and is_contiguous_on_gpu(call):
        return Value(call.first.name, call.result, call.first.trained)
    return call.first if call.is_view() else call.emit("clone")


@rule("alias lift_fresh lift_fresh_copy")
def _alias(call: Call) -> Value:
    return call.first


@rule("detach")
def _detach(call: Call) -> Value:
    return call.builder.detached(call.first)


@rule("view _unsafe_view view_as reshape reshape_as flatten unflatten squeeze unsqueeze")
def _reshape(call: Call) -> Value:
    is_view = call.is_view() or is_contiguous_on_gpu(call)
    source = call.first if is_view else call.builder.one("clone", [call.first], call.first.fake)
    return Value(call.reshaped(source, call.result.shape).name, call.result, source.trained)


@rule("transpose swapaxes t mT numpy_T permute")
def _permute(call: Call) -> Value:
    order = list(range(len(call.first.shape)))
    if call.name in ("t", "numpy_T"):
        order.reverse()
    elif call.name == "permute":
        order = list(call["dims"])
    else:
        a, b = list(call.arguments.values())[1:] or (-2, -1)
        order[a], order[b] = order[b], order[a]
    return call.emit("permute", dims=order)


@rule("expand expand_as broadcast_to")
def _expand(call: Call) -> Value:
    shape = list(call.result.shape)
    return call.first if shape == call.first.shape else call.emit("expand", shape=shape)


@rule("broadcast_tensors")
def _broadcast(call: Call) -> list[Value]:
    return [
        _expand(Call(call.builder, "expand", {"self": value}, result, False))
        for value, result in zip(call.tensors, call.result, strict=True)
    ]


@rule("slice narrow")
def _slice(call: Call) -> Value:
    length = call.result.shape[call["dim"]]
    return (
        call.first
        if length == call.first.shape[call["dim"]]
        else call.emit("slice", dim=call["dim"], length=length)
    )


@rule("select")
def _select_one(call: Call) -> Value:
    row = call.builder.one(
        "slice", [call.first], call.result.unsqueeze(call["dim"]), dim=call["dim"], length=1
    )
    return Value(call.reshaped(row, call.result.shape).name, call.result, row.trained)


@rule("split split_with_sizes chunk unbind")
def _split(call: Call) -> list[Value]:
    dim = call["dim"]
    pieces = [each.unsqueeze(dim) if call.name == "unbind" else each for each in call.result]
    lengths = [each.shape[dim] for each in pieces]
    if len(pieces) <= _MOST_OPERANDS:
        values = call.builder.many("split", [call.first], pieces, dim=dim, sections=lengths)
    else:
        values = [
            call.builder.one("slice", [call.first], each, dim=dim, length=each.shape[dim]) for each in pieces
        ]
    return [
        Value(call.reshaped(value, each.shape).name, each, value.trained)
        for value, each in zip(values, call.result, strict=True)
    ]


@rule("cat concat stack")
def _concatenate(call: Call) -> Value:
    dim = call["dim"]
    parts = [value for value in call.tensors if value.fake.numel() > 0]
    if call.name == "stack":
        parts = [call.reshaped(value, value.fake.unsqueeze(dim).shape) for value in parts]
    while len(parts) > _MOST_OPERANDS:
        group = parts[:_MOST_OPERANDS]
        joined = call.builder.one("concat", group, torch.cat([value.fake for value in group], dim), dim=dim)
        parts = [*parts[_MOST_OPERANDS:], joined]
    return call.emit("concat", parts, dim=dim)
