"""Times a job's distinct kernels with PyTorch on the local device, for `rankcast estimate --profile`.

python -m rankcast.profile job.yaml -o times.csv
"""

import argparse
import csv
import io
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import rankcast
from rankcast._files import write_atomically

try:
    import torch

    from rankcast.torch._kernels import NoKernelError, prepare
except ModuleNotFoundError as missing:
    raise SystemExit(f"rankcast: profiling needs PyTorch, and {missing.name} is not installed") from None

_WARM_UP = 3  # calls: the first ones choose algorithms and fill the allocator's cache
_SAMPLE_S = 0.005  # calls are queued this long, so that neither a launch nor the wait for the device shows


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _median_s(kernel: Callable[[], object], device: torch.device, samples: int) -> float:
    def mean_s(calls: int) -> float:
        torch.get_device_module(device).synchronize(device)
        start = time.perf_counter()
        for _ in range(calls):
            kernel()
        torch.get_device_module(device).synchronize(device)
        return (time.perf_counter() - start) / calls

    mean_s(_WARM_UP)
    calls = max(1, round(_SAMPLE_S / mean_s(1)))
    return statistics.median(mean_s(calls) for _ in range(samples))


def _distinct_kernels(estimate: rankcast.Estimate) -> list[dict[str, Any]]:
    """A memory-bound kernel that also states FLOPs has no stand-in here."""
    kernels = [
        op.kernel for op in estimate["ops"] if op.kernel and not (op.kernel.kind == "streaming" and op.flops)
    ]
    return [dict(cells) for cells in dict.fromkeys(tuple(kernel.items()) for kernel in kernels)]


def _timed(kernels: Sequence[Mapping[str, Any]], device: torch.device, samples: int) -> list[dict[str, Any]]:
    rows = []
    for number, kernel in enumerate(kernels, 1):
        if sys.stderr.isatty():
            print(f"kernel {number} of {len(kernels)}", end="\r", file=sys.stderr)
        try:
            time_s = _median_s(prepare(kernel, device), device, samples)
        except (NoKernelError, RuntimeError) as error:  # PyTorch lacks the type, or the device the memory
            cells = " ".join(f"{key}={value}" for key, value in kernel.items())
            print(f"warning: {cells} is left to the model: {_first_line(error)}", file=sys.stderr)
        else:
            rows.append({**kernel, "time_us": f"{1e6 * time_s:.6g}"})
    return rows


def _as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, dict.fromkeys(column for row in rows for column in row), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m rankcast.profile", description=__doc__.splitlines()[0])
    parser.add_argument("job", nargs="+", metavar="JOB", help="a job file, or launch files")
    parser.add_argument("-o", "--output", default="times.csv", metavar="FILE", help="default: %(default)s")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="set a key of the job"
    )
    parser.add_argument("--gpu", help="the GPU of the job, where launch files do not tell it")
    parser.add_argument("--device", default="cuda", help="a PyTorch device (default: %(default)s)")
    parser.add_argument(
        "--samples", type=int, default=9, metavar="N", help="for each median (default: %(default)s)"
    )
    return parser


def _device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise rankcast.Error(
            f"--device: PyTorch cannot use {name} ({_first_line(error)}); name another, such as cpu"
        ) from None


def _check_output(output: Path, jobs: Sequence[str]) -> None:
    if output.resolve() in [Path(job).resolve() for job in jobs]:
        raise rankcast.Error(f"--output: {output} is an input, and would be lost; name another file")
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise rankcast.Error(f"--output: {output} is a folder, or lies in none; name another file")


def _profile(arguments: argparse.Namespace) -> None:
    output = Path(arguments.output)
    if arguments.samples < 1:
        raise rankcast.Error(f"--samples: {arguments.samples} is too few; use 1 or more")
    _check_output(output, arguments.job)
    estimate = rankcast.estimate(*arguments.job, gpu=arguments.gpu, set=arguments.set, ops=True)
    device = _device(arguments.device)
    kernels = _distinct_kernels(estimate)
    rows = _timed(kernels, device, arguments.samples)
    if not rows:
        raise rankcast.Error(f"no kernel of the job runs on {device}; name another --device")
    source = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    table = _as_csv([{"source": source, **row} for row in rows])
    if arguments.output == "-":
        print(table, end="")
        return
    write_atomically(output, table)
    print(f"Timed {len(rows)} of {len(kernels)} kernels on {source}. Estimate with --profile {output}")


def main(words: Sequence[str] | None = None) -> int:
    try:
        _profile(_parser().parse_args(words))
    except rankcast.Error as error:
        print(f"rankcast: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
