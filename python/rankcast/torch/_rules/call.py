"""What a rule is given, how it is registered, and the rules for ops that a program has no word for."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from rankcast.torch._backward import backward_passes
from rankcast.torch._builder import Builder, Value, dtype_name


@dataclass(frozen=True)
class Cost:
    """What one call of an op costs, over all ranks. Left out, `bytes` is the size of its operands and
    results, and `backward_flops` twice `flops`."""

    flops: float = 0
    bytes: int | None = None
    backward_flops: float | None = None


@dataclass
class Call:
    """An ATen op, with its arguments by name and a `Value` for each tensor."""

    builder: Builder
    name: str  # without namespace, overload or the underscore of an op in place
    arguments: dict[str, Any]
    result: Any  # fake tensors
    in_place: bool

    def __getitem__(self, name: str) -> Any:
        return self.arguments.get(name)

    @property
    def tensors(self) -> list[Value]:
        return [leaf for leaf in tree_leaves(list(self.arguments.values())) if isinstance(leaf, Value)]

    @property
    def first(self) -> Value:
        return self.tensors[0]

    def emit(self, op: str, inputs: Sequence[Value | None] = (), **attributes: Any) -> Value:
        given = [value for value in inputs if value is not None] or [self.first]
        if self.in_place:
            attributes["inplace"] = True
        if (passes := backward_passes(op, given, self.result)) > 1:
            attributes["backward_passes"] = round(passes, 3)
        return self.builder.one(op, given, self.result, **attributes)

    def reshaped(self, value: Value, shape: Sequence[int]) -> Value:
        if value.shape == list(shape):
            return value
        return self.builder.one("reshape", [value], like(value.fake, shape), shape=list(shape))

    def is_view(self) -> bool:
        return self.first.shares_storage(self.result)


Rule = Callable[[Call], Any]
RULES: dict[str, Rule] = {}


def rule(names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def like(fake: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
    return fake.new_empty(list(shape))


def factors_of(shape: Sequence[int], result: Sequence[int]) -> str:
    """A letter for each dimension that the result shares, counted from the right."""
    skipped = len(result) - len(shape)
    if skipped < 0:
        return "." * len(shape)
    return "".join(
        string.ascii_lowercase[i] if length == result[i] else "." for i, length in enumerate(shape, skipped)
    )


def stated(call: Call, cost: Cost, *, pointwise: bool = False, saves: Sequence[Value] | None = None) -> Any:
    """A `custom` op. It is split by its batch, or by any dimension if it is pointwise."""
    results = [leaf for leaf in tree_leaves(call.result) if isinstance(leaf, torch.Tensor)]
    operands = [value.fake for value in call.tensors] + results
    # A broadcast operand is read once.
    traffic = sum(
        min(each.numel() * each.element_size(), each.untyped_storage().nbytes()) for each in operands
    )
    attributes: dict[str, Any] = {
        "outputs": [{"shape": list(each.shape), "dtype": dtype_name(each.dtype)} for each in results],
        "flops": cost.flops,
        "bytes": traffic if cost.bytes is None else cost.bytes,
        "backward_flops": 2 * cost.flops if cost.backward_flops is None else cost.backward_flops,
    }
    if pointwise and len(results) == 1:
        factors = [factors_of(each.shape, results[0].shape) for each in operands]
        attributes["rule"] = f"{','.join(factors[:-1])}->{factors[-1]}"
    if saves is not None:
        attributes["saves"] = [value.name for value in saves]
    if call.in_place:
        attributes["inplace"] = True
    values = iter(call.builder.many("custom", call.tensors, results, call.name, **attributes))
    if isinstance(call.result, torch.Tensor):
        return next(values)
    return [next(values) if isinstance(each, torch.Tensor) else each for each in call.result]


def pointwise(call: Call) -> Any:
    return stated(call, Cost(), pointwise=True)


@rule(
    "index index_select gather take_along_dim index_put index_add index_copy scatter scatter_add "
    "slice_scatter select_scatter masked_scatter pad constant_pad_nd roll flip repeat repeat_interleave "
    "tile tril triu cumsum diff pixel_shuffle pixel_unshuffle upsample_nearest2d upsample_bilinear2d "
    "upsample_bicubic2d topk sort im2col view_as_complex view_as_real copy fill zero"
)
def moved(call: Call) -> Any:
    """It only moves data, so its backward needs nothing but indices."""
    return stated(call, Cost(), saves=[value for value in call.tensors if not value.fake.is_floating_point()])


@rule(
    "histc var std var_mean norm linalg_vector_norm logsumexp prod group_norm instance_norm glu nll_loss "
    "nll_loss_nd l1_loss smooth_l1_loss huber_loss kl_div binary_cross_entropy "
    "binary_cross_entropy_with_logits max_pool1d avg_pool1d adaptive_avg_pool1d"
)
def streamed(call: Call) -> Any:
    return stated(call, Cost())


def converted(call: Call) -> Value:
    if call.first.fake.dtype == call.result.dtype:
        return call.first
    return call.builder.one("cast", [call.first], call.result, dtype=dtype_name(call.result.dtype))
