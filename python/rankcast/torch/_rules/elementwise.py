"""Elementwise ops and casts."""

from typing import Any

from rankcast.torch._builder import Value
from rankcast.torch._rules.call import Call, Cost, converted, pointwise, rule, stated

rule("hardswish hardsigmoid hardtanh relu6 leaky_relu elu mish softplus prelu log_sigmoid")(pointwise)


@rule("relu sigmoid tanh exp sqrt rsqrt gelu silu square log abs neg")
def _unary(call: Call) -> Any:
    return call.emit(call.name) if call.result.dtype == call.first.fake.dtype else pointwise(call)


@rule("add sub rsub mul div pow")
def _arithmetic(call: Call) -> Any:
    widest = max(
        call.tensors,
        key=lambda value: (value.fake.is_floating_point(), bool(value.shape), value.fake.element_size()),
    )
    if call.result.dtype != widest.fake.dtype or (call.name == "pow" and len(call.tensors) > 1):
        return pointwise(call)
    if len(call.tensors) > 1:
        return call.emit(call.name.removeprefix("r"), call.tensors)
    return call.emit("pow" if call.name == "pow" else "scale")


@rule("where masked_fill")
def _select(call: Call) -> Any:
    return stated(call, Cost(), pointwise=True, saves=[call["condition"] or call["mask"]])


@rule("dropout feature_dropout alpha_dropout")
def _dropout(call: Call) -> Value:
    return call.emit("dropout", p=call["p"]) if call["train"] and call["p"] > 0 else call.first


@rule("to _to_copy type_as")
def _cast(call: Call) -> Value:
    return converted(call)
