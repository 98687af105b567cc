"""Tells a causal attention mask from any other.

Under export, Transformers spells out the mask that a real run leaves to the kernel's `is_causal`.
"""

from typing import Any

import torch
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import Node
from torch.utils._pytree import tree_map_only

_MOST_ELEMENTS = 2**28


class _NotConstantError(Exception):
    pass


def _computed(node: Node, known: dict[Node, Any]) -> Any:
    if node not in known:
        fake = node.meta.get("val")
        if (
            not isinstance(fake, torch.Tensor)
            or node.op != "call_function"
            or fake.untyped_storage().nbytes() > _MOST_ELEMENTS
        ):
            raise _NotConstantError
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), lambda each: _computed(each, known))
        args, kwargs = tree_map_only(torch.device, lambda _: torch.device("cpu"), (args, kwargs))
        known[node] = node.target(*args, **kwargs)
    return known[node]


def is_causal_mask(node: Node) -> bool:
    """Whether the mask depends on no input, and hides exactly the keys that come after each query."""
    if "is_causal" not in node.meta:
        with unset_fake_temporarily():
            try:
                mask = _computed(node, {})
            except _NotConstantError:
                mask = None
            if mask is not None and mask.dim() >= 2:
                shown = mask[(0,) * (mask.dim() - 2)]
                shown = shown if shown.dtype == torch.bool else shown == 0
                node.meta["is_causal"] = torch.equal(shown, torch.ones_like(shown).tril())
    return bool(node.meta.setdefault("is_causal", False))
