"""Weighs what Transformers' mixers save and need with their fused packages, without a GPU.

The modules run on the meta device. The fused packages' own Python allocates every tensor, so only the kernels
that would fill them are left out. tests/sim/mixers_test.cpp holds the simulator against the result. To renew
it, with torch, transformers and einops installed, and checkouts of fla-org/flash-linear-attention (bc3b101),
state-spaces/mamba (e9594ce) and Dao-AILab/causal-conv1d (1.6.1) on PYTHONPATH:

    python tests/oracle/mixers.py > tests/oracle/mixers.jsonl
"""

import contextlib
import importlib
import importlib.util
import json
import sys
import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import torch
import transformers
import transformers.modeling_utils  # which must not meet the stand-in for Triton
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

HIDDEN, TOKENS = 512, 8192
MODULES = {
    "qwen3_5_text": "Qwen3_5GatedDeltaNet",
    "kimi_linear": "KimiLinearDeltaAttention",
    "nemotron_h": "NemotronHMamba2Mixer",
    "jamba": "JambaMambaMixer",
}
MAMBA2 = {"model_type": "nemotron_h", "hybrid_override_pattern": "M"}
CONFIGS: list[dict[str, Any]] = [
    {"model_type": "qwen3_5_text", "linear_num_key_heads": 16, "linear_num_value_heads": 32},
    {"model_type": "qwen3_5_text", "linear_num_key_heads": 8, "linear_num_value_heads": 24},
    {"model_type": "qwen3_5_text", "linear_num_value_heads": 16, "linear_key_head_dim": 96},
    {"model_type": "kimi_linear", "linear_num_heads": 32},
    {"model_type": "kimi_linear", "linear_num_heads": 24, "linear_head_dim": 64},
    MAMBA2 | {"mamba_num_heads": 64, "n_groups": 8},
    MAMBA2 | {"mamba_num_heads": 48, "n_groups": 1, "chunk_size": 256},
    MAMBA2 | {"mamba_num_heads": 32, "mamba_head_dim": 80, "n_groups": 2, "ssm_state_size": 256},
    {"model_type": "jamba", "num_experts": 1, "mamba_expand": 8},
]


class Kernel:
    """A Triton kernel that does nothing when it is launched."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__name__ = function.__name__

    def __getitem__(self, grid: object) -> Callable[..., None]:
        return lambda *args, **kwargs: None


def autotune(configs: list[Any], *args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    def tuned(kernel: Any) -> Any:
        kernel.configs, kernel.best_config = configs, configs[0]
        return kernel

    return tuned


class SelectiveScan:
    """The allocations of csrc/selective_scan/selective_scan.cpp."""

    @staticmethod
    def fwd(u: Tensor, delta: Tensor, decays: Tensor, *rest: Any) -> list[Tensor]:
        states = decays.new_empty(*u.shape[:2], -(-u.shape[2] // 2048), 2 * decays.shape[1])
        return [torch.empty_like(delta), states, torch.empty_like(u)]

    @staticmethod
    def bwd(*args: Tensor) -> list[Tensor]:
        u, delta, decays, into, out, skip, gate, bias = args[:8]
        return [torch.empty_like(tensor) for tensor in (u, delta, decays, into, out, skip, bias, gate)]


def stand_in_for_kernels() -> None:
    triton = MagicMock(
        __version__="3.6.0",
        jit=lambda function=None, **kwargs: Kernel(function) if function else Kernel,
        autotune=autotune,
        heuristics=lambda *args, **kwargs: lambda kernel: kernel,
        Config=lambda sizes, **kwargs: SimpleNamespace(kwargs=sizes, **kwargs),
        cdiv=lambda a, b: -(-a // b),
        next_power_of_2=lambda n: 1 << (n - 1).bit_length(),
    )
    triton.runtime.driver.active.get_current_target.side_effect = RuntimeError("no GPU")
    stand_ins: dict[str, Any] = {
        "triton": triton,
        "triton.language": triton.language,
        "triton.language.extra": MagicMock(),
        "triton.language.extra.libdevice": MagicMock(),
        "fla.ops.utils.cache": MagicMock(fla_cache_autotune=autotune),
        "causal_conv1d_cuda": MagicMock(),
        "selective_scan_cuda": SelectiveScan,
    }
    for package in ("fla", "mamba_ssm"):  # without the whole models that their roots import
        spec = importlib.util.find_spec(package)
        assert spec is not None, f"{package} is not on PYTHONPATH"
        stand_ins[package] = importlib.util.module_from_spec(spec)
    stand_ins["fla"].__version__ = "0.5.2"
    sys.modules.update(stand_ins)
    torch.compile = lambda function=None, **kwargs: function or (lambda inner: inner)
    torch.cuda.device = lambda index: contextlib.nullcontext()
    torch.cuda.get_device_properties = lambda device: SimpleNamespace(multi_processor_count=132)
    # Transformers would fall back without a word where one of these fails.
    for module in ("causal_conv1d", "fla.ops.kda", "mamba_ssm.ops.triton.ssd_combined"):
        importlib.import_module(module)
    sys.modules["fla.utils._decorators"].custom_device_ctx = torch.cuda.device


class Scales(TorchDispatchMode):
    """Follows the bytes of the storages that are made under it."""

    live = peak = 0

    def add(self, size: int) -> None:
        self.live += size
        self.peak = max(self.peak, self.live)

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def storages(tree: Any) -> set[torch.UntypedStorage]:
            return {leaf.untyped_storage() for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)}

        result = op(*args, **(kwargs or {}))
        for storage in storages(result) - storages((args, kwargs)):
            self.add(storage.nbytes())
            weakref.finalize(storage, self.add, -storage.nbytes())
        return result


def weigh(stated: dict[str, Any]) -> dict[str, Any]:
    keys = stated | {"hidden_size": HIDDEN}
    config = transformers.AutoConfig.for_model(**keys)
    modeling = importlib.import_module(type(config).__module__.replace("configuration_", "modeling_"))
    with torch.device("meta"):
        module = getattr(modeling, MODULES[keys["model_type"]])(config, 0).bfloat16()
        x = torch.empty(1, TOKENS, HIDDEN, dtype=torch.bfloat16, requires_grad=True)
    with Scales() as scales:
        y = module(x)
        saved = scales.live  # the result stands for the input, which is as large
        y.backward(torch.empty_like(y))
    return {"config": keys, "fused": True, "tokens": TOKENS, "saved": saved, "peak": scales.peak}


if __name__ == "__main__":
    stand_in_for_kernels()
    for each in CONFIGS:
        print(json.dumps(weigh(each)))
