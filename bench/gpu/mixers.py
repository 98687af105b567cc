"""Times the scans of hybrid models on a GPU, and weighs what they save. Prints one JSON line a case.

    python mixers.py fused       # needs flash-linear-attention, mamba-ssm and causal-conv1d
    python mixers.py fallback    # Transformers' own code
    python mixers.py attention   # PyTorch's fused attention

A `scan` is the kernel alone, and a `mixer` is Transformers' whole module with its projections. Times are the
sums of the kernels' own, without the gaps that the host leaves. Triton's tuning takes many minutes on one
core: `mixers.py compile FOLDER`, started once for each core with the same empty folder, fills its cache.

tests/oracle/mixers_h100.jsonl has the fallbacks and the first fused cases on an H100 SXM, with torch 2.11,
triton 3.6, transformers 5.17, flash-linear-attention bc3b101 and mamba e9594ce. With that Triton on Hopper,
flash-linear-attention refuses the gated delta net's backward.
"""

import functools
import inspect
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

DEVICE = "cuda"
HIDDEN = 2048


@dataclass(frozen=True)
class Case:
    kind: str  # a letter of a model's pattern, or a backend of sdpa
    heads: int  # Mamba-1's channels
    tokens: int
    batch: int = 1
    head_dim: int = 128
    groups: int = 1  # Mamba-2's; the key heads of a whole delta net
    chunk: int = 64
    part: str = "scan"


def lengths(case: Case, *shapes: tuple[int, int]) -> list[Case]:
    return [case, *(replace(case, batch=batch, tokens=tokens) for batch, tokens in shapes)]


def mixer(case: Case, tokens: int) -> Case:
    return replace(case, part="mixer", tokens=tokens)


DELTA = Case("G", 32, 8192, groups=16)
KIMI = Case("K", 32, 8192)
NEMOTRON = Case("M", 64, 8192, head_dim=64, groups=8, chunk=128)
GRANITE = Case("M", 128, 8192, head_dim=64, chunk=256)
JAMBA = Case("S", 8192, 8192)

# Triton tunes on the first case of each head count.
FUSED = [
    *lengths(KIMI, (1, 1024), (1, 32768), (4, 2048)),
    *lengths(NEMOTRON, (1, 2048), (1, 32768)),
    *lengths(DELTA, (1, 1024), (1, 32768), (4, 2048)),
    *lengths(GRANITE, (1, 1024), (1, 32768)),
    *lengths(JAMBA, (1, 1024), (1, 32768), (4, 2048)),
    *lengths(replace(JAMBA, heads=1024), (8, 512)),
    *(mixer(case, 8192) for case in (KIMI, NEMOTRON, GRANITE, DELTA, JAMBA)),
    *lengths(replace(KIMI, heads=4), (1, 32768), (4, 8192)),
    *lengths(replace(DELTA, heads=4), (1, 32768), (4, 8192)),
    *lengths(replace(NEMOTRON, heads=16, groups=1), (1, 65536)),
    *lengths(replace(NEMOTRON, heads=8, groups=1), (1, 65536)),
    replace(NEMOTRON, heads=128),
    replace(GRANITE, chunk=128),
    replace(KIMI, heads=96),
    replace(DELTA, heads=96),
    replace(NEMOTRON, batch=4, tokens=2048),
]
FALLBACK = [
    *lengths(replace(DELTA, tokens=1024), (1, 4096), (1, 8192), (4, 1024)),
    *lengths(replace(KIMI, tokens=512), (1, 2048), (4, 512)),
    *lengths(replace(NEMOTRON, tokens=1024), (1, 4096), (2, 512)),
    *lengths(replace(JAMBA, tokens=256), (1, 1024)),
    replace(DELTA, heads=8, tokens=4096),
    replace(KIMI, heads=8, tokens=4096),
    replace(GRANITE, heads=48, tokens=2048),
    replace(JAMBA, heads=1536, tokens=1024, batch=2),
    *(mixer(case, 1024) for case in (DELTA, KIMI, NEMOTRON, GRANITE)),
    mixer(DELTA, 4096),
    mixer(JAMBA, 512),
]
ATTENTION = [
    Case(backend, 16, tokens, batch, head_dim)
    for backend in ("FLASH_ATTENTION", "CUDNN_ATTENTION", "EFFICIENT_ATTENTION")
    for head_dim in (64, 128, 192, 256, *([512] if backend == "EFFICIENT_ATTENTION" else []))
    for batch, tokens in ((4, 2048), (1, 8192))
]

Call = tuple[Callable[[], Tensor], list[Tensor]]  # a forward, and the tensors that get a gradient


def noise(*shape: int, dtype: torch.dtype = torch.bfloat16) -> Tensor:
    return torch.randn(shape, device=DEVICE, dtype=dtype)


def leaves(*tensors: Tensor) -> list[Tensor]:
    return [tensor.detach().requires_grad_() for tensor in tensors]


def scan_function(kind: str, fused: bool) -> Any:
    module, name = {
        ("G", True): ("fla.ops.gated_delta_rule", "chunk_gated_delta_rule"),
        ("K", True): ("fla.ops.kda", "chunk_kda"),
        ("M", True): ("mamba_ssm.ops.triton.ssd_combined", "mamba_chunk_scan_combined"),
        ("S", True): ("mamba_ssm.ops.selective_scan_interface", "selective_scan_fn"),
        ("G", False): ("transformers.models.qwen3_5.modeling_qwen3_5", "torch_chunk_gated_delta_rule"),
        ("K", False): ("transformers.models.kimi_linear.modeling_kimi_linear", "chunk_kimi_delta_attention"),
        ("M", False): ("transformers.models.nemotron_h.modeling_nemotron_h", "mamba2_chunk_scan"),
        ("S", False): ("transformers.models.jamba.modeling_jamba", "mamba_selective_scan"),
    }[kind, fused]
    function = getattr(__import__(module, fromlist=[name]), name)
    return function if fused else inspect.unwrap(function)


def scan_call(case: Case, fused: bool) -> Call:
    scan = scan_function(case.kind, fused)
    b, s, h, d = case.batch, case.tokens, case.heads, case.head_dim
    fp32 = functools.partial(noise, dtype=torch.float32)
    if case.kind == "M":
        x, into, out = noise(b, s, h * d + 256 * case.groups).split([h * d, *[128 * case.groups] * 2], -1)
        states = (tensor.unflatten(-1, (-1, 128)) for tensor in (into, out))
        t = leaves(x.unflatten(-1, (h, d)), noise(b, s, h), -fp32(h).exp(), *states, noise(h), noise(h))
        return lambda: scan(*t[:5], chunk_size=case.chunk, D=t[5], dt_bias=t[6], dt_softplus=True), t
    if case.kind == "S":
        x, step, gate = (noise(b, h, s) for _ in range(3))
        t = leaves(x, step, -fp32(h, 16).exp(), noise(b, 16, s), noise(b, 16, s), fp32(h), gate, fp32(h))
        return lambda: scan(*t[:5], D=t[5], z=t[6], delta_bias=t[7], delta_softplus=True), t
    decay = -(fp32(b, s, h, d) if case.kind == "K" else fp32(b, s, h)).sigmoid()
    t = leaves(*(noise(b, s, h, d) for _ in range(3)), decay, noise(b, s, h).sigmoid())
    return lambda: scan(*t, use_qk_l2norm_in_kernel=True)[0], t


def mixer_call(case: Case) -> Call:
    import transformers

    family, name, sizes = {
        "G": (
            "qwen3_5_text",
            "Qwen3_5GatedDeltaNet",
            {"linear_num_key_heads": case.groups, "linear_num_value_heads": case.heads},
        ),
        "K": ("kimi_linear", "KimiLinearDeltaAttention", {"linear_num_heads": case.heads}),
        "M": (
            "nemotron_h",
            "NemotronHMamba2Mixer",
            {"mamba_num_heads": case.heads, "n_groups": case.groups, "chunk_size": case.chunk},
        ),
        "S": ("jamba", "JambaMambaMixer", {"mamba_expand": case.heads // HIDDEN}),
    }[case.kind]
    config = transformers.AutoConfig.for_model(family, hidden_size=HIDDEN, **sizes)
    modeling = __import__(type(config).__module__.replace("configuration_", "modeling_"), fromlist=[name])
    module: nn.Module = getattr(modeling, name)(config, 0).to(DEVICE, torch.bfloat16)
    for weight in module.parameters():
        nn.init.normal_(weight, std=0.02)
    [x] = leaves(noise(case.batch, case.tokens, HIDDEN))
    return lambda: module(x), [x, *module.parameters()]


def attention_call(case: Case) -> Call:
    q, k, v = leaves(
        *(noise(case.batch, case.tokens, case.heads, case.head_dim).transpose(1, 2) for _ in "qkv")
    )

    def forward() -> Tensor:
        with sdpa_kernel(getattr(SDPBackend, case.kind)):
            return nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    return forward, [q, k, v]


def observe(work: Callable[[], Any]) -> tuple[Any, dict[str, Any]]:
    """Bytes are counted from what was allocated before."""
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = work()
        torch.cuda.synchronize()
    assert profile.profiler is not None
    events = [e for e in profile.profiler.kineto_results.events() if e.device_type().name == "CUDA"]
    return result, {
        "ms": round(sum(event.duration_ns() for event in events) / 1e6, 3),
        "launches": len(events),
        "left": torch.cuda.memory_allocated() - before,
        "peak": torch.cuda.max_memory_allocated() - before,
    }


def passes(call: Call) -> Iterator[tuple[str, dict[str, Any]]]:
    forward, inputs = call
    output, seen = observe(forward)
    yield "forward", seen
    gradient = torch.randn_like(output)
    yield "backward", observe(lambda: torch.autograd.grad(output, inputs, gradient, allow_unused=True))[1]


def measure(case: Case, make: Callable[[], Call], repeats: int) -> dict[str, Any]:
    """The median of each pass, after one that warms up. A pass that a package refuses leaves its error."""
    runs: dict[str, list[dict[str, Any]]] = defaultdict(list)
    row = asdict(case)
    call = functools.cache(make)
    for repeat in range(repeats + 1):
        try:
            for name, seen in passes(call()):
                runs[name] += [seen] if repeat else []
        except Exception as error:
            row["error"] = repr(error)[:300]
    return row | {
        name: sorted(all, key=lambda r: r["ms"])[(len(all) - 1) // 2] for name, all in runs.items() if all
    }


def compile_share(claims: Path) -> None:
    """Compiles each of Triton's candidates that no other process has claimed, and runs none."""
    from triton.runtime.autotuner import Autotuner

    def run(tuner: Any, *args: Any, **kwargs: Any) -> None:
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        tuner.best_config = tuner.configs[0]  # which Mamba-2 reads
        for config in tuner.prune_configs(kwargs):
            with suppress(Exception):  # claimed, or too large for this GPU
                (claims / next(names)).mkdir()
                tuner.fn.run(*args, **(kwargs | config.all_kwargs() | {"warmup": True}))._init_handles()

    Autotuner.run = run
    for index, case in enumerate(FUSED):
        if case.part == "scan" and case.kind != "S":
            names = map(f"{index}.{{}}".format, itertools.count())
            try:
                forward, inputs = scan_call(replace(case, tokens=min(case.tokens, 4096)), fused=True)
                output = forward()
                torch.autograd.grad(output, inputs, torch.empty_like(output))
            except Exception as error:
                print(case, error, file=sys.stderr)


def main(mode: str, *rest: str) -> None:
    if mode == "compile":
        compile_share(Path(rest[0]))
        return
    fused = mode == "fused"
    if fused:
        import triton.testing

        triton.testing.do_bench = functools.partial(triton.testing.do_bench, warmup=1, rep=3)
    else:
        sys.modules.update(dict.fromkeys(["fla", "mamba_ssm", "causal_conv1d"]))  # type: ignore[arg-type]

    def make(case: Case) -> Call:
        if mode == "attention":
            return attention_call(case)
        return mixer_call(case) if case.part == "mixer" else scan_call(case, fused)

    for case in {"fused": FUSED, "fallback": FALLBACK, "attention": ATTENTION}[mode]:
        row = measure(case, functools.partial(make, case), repeats=2 if mode == "fallback" else 5)
        print(json.dumps(row | {"fused": fused}), flush=True)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main(*sys.argv[1:])
