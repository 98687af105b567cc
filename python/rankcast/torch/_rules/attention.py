"""Fused attention, with its mask and its grouped heads."""

import string

import torch

from rankcast.torch._builder import Value, dtype_name
from rankcast.torch._masks import MaskKind
from rankcast.torch._rules.call import (
    Call,
    factors_of,
    rule,
)


@rule("scaled_dot_product_attention")
def _attention(call: Call) -> Value:
    query, key, value, mask = call["query"], call["key"], call["value"], call["mask_kind"]
    if mask == MaskKind.OTHER:
        query = _with_mask(call, query, call["attn_mask"])
    elif mask is not None:
        key, value = _grouped(call, key, value)
    return call.emit("attention", [query, key, value], is_causal=call["is_causal"] or mask == MaskKind.CAUSAL)


def _with_mask(call: Call, query: Value, mask: Value) -> Value:
    """The kernel keeps its mask for the backward, as a bias in the type of the queries."""
    dtype = dtype_name(query.fake.dtype)
    if mask.fake.dtype == torch.bool:
        mask = call.builder.one("cast", [mask], mask.fake.to(query.fake.dtype), dtype=dtype)
    dims = string.ascii_lowercase[: len(query.shape)]
    rule = f"{dims},{factors_of(mask.shape, [*query.shape[:-1], 0])}->{dims}"
    free = {"time": "0 s", "backward_time": "0 s", "saves": [mask.name], "inplace": True, "rule": rule}
    return call.builder.one(
        "custom", [query, mask], query.fake, "mask", outputs={"shape": query.shape}, **free
    )


def _grouped(call: Call, key: Value, value: Value) -> tuple[Value, Value]:
    """Keys and values before their heads were repeated. Transformers repeats them only beside a mask
    (`use_gqa_in_sdpa` in its integrations/sdpa_attention.py), and a real run has none here."""
    repetition = [{"op": op} for op in ("reshape", "expand", "clone", "reshape")]
    keys, values = (call.builder.source(each, *repetition) for each in (key, value))
    if keys and values and keys.shape[:-1] == values.shape[:-1] and keys.shape[2:] == key.shape[2:]:
        return keys, values
    return key, value


def is_contiguous_on_gpu(call: Call) -> bool:
    """A fused attention kernel writes its result token by token, so that joining the heads copies nothing.
    The unfused one, which export traces on the meta device, writes it head by head."""
    joined = {"op": "permute", "dims": [0, 2, 1, 3]}
    return call.builder.source(call.first, {"op": "attention"}, joined) is not None
