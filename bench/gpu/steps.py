"""Runs a few steps of one job in this process, and reads their time and their peaks."""

import gc
import time
from collections import Counter
from statistics import mean, median
from typing import Any

import torch
import transformers
from trainers import VARYING_BATCHES, Keys, trainer_of

MEBIBYTES = {"MiB": 1, "GiB": 1024}


class Stopwatch(transformers.TrainerCallback):
    """Times steps until it has enough. The first makes the optimizer's state, and the second is traced."""

    def __init__(self, lengths_vary: bool, tracer: "Tracer") -> None:
        self.lengths_vary, self.tracer = lengths_vary, tracer
        self.seconds: list[float] = []
        self.last = time.perf_counter()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        torch.cuda.synchronize()
        self.seconds.append(time.perf_counter() - self.last)
        if len(self.seconds) <= 2:
            (self.tracer.start if len(self.seconds) == 1 else self.tracer.stop)()
        control.should_training_stop = self.has_enough()
        self.last = time.perf_counter()

    on_prediction_step = on_step_end

    def has_enough(self) -> bool:
        if self.lengths_vary:
            return len(self.seconds) >= 2 * VARYING_BATCHES
        return sum(self.seconds[2:]) > 0.4 or len(self.seconds) >= 10

    def step_time(self) -> float:
        """Where lengths vary, that of the second epoch, in which no shape is new."""
        return mean(self.seconds[VARYING_BATCHES:]) if self.lengths_vary else median(self.seconds[2:])


class Tracer:
    """Finds the tensors at the peak of a step, and on request its kernels."""

    def __init__(self, with_kernels: bool) -> None:
        cuda = [torch.profiler.ProfilerActivity.CUDA]
        self.profiler = torch.profiler.profile(activities=cuda) if with_kernels else None
        self.found: Keys = {}

    def start(self) -> None:
        self.found["resting_bytes"] = torch.cuda.memory_allocated()
        torch.cuda.memory._record_memory_history(context="alloc", stacks="python", clear_history=True)
        if self.profiler:
            self.profiler.start()

    def stop(self) -> None:
        self.found["at_peak"] = alive_at_peak(torch.cuda.memory._snapshot()["device_traces"][0])
        torch.cuda.memory._record_memory_history(None)
        if self.profiler:
            self.profiler.stop()
            kernels = self.found["kernels"] = {}
            for event in self.profiler.profiler.kineto_results.events():
                if event.device_type() == torch.autograd.DeviceType.CUDA:
                    count, seconds = kernels.get(name := event.name()[:260], (0, 0))
                    kernels[name] = (count + 1, seconds + event.duration_ns() / 1e9)


def alive_at_peak(events: list[Keys]) -> list[tuple[str, int, int]]:
    """The place, the bytes and the number of the allocations that are alive at the peak, largest first."""
    changes = [event for event in events if event["action"] in ("alloc", "free_requested")]
    total = peak = end = 0
    for i, event in enumerate(changes):
        total += event["size"] if event["action"] == "alloc" else -event["size"]
        if total > peak:
            peak, end = total, i + 1
    last = {event["addr"]: event for event in changes[:end]}

    def place(event: Keys) -> str:
        frames = (frame for frame in event["frames"] if "-packages/torch/" not in frame["filename"])
        return next((f"{each['filename'].split('/')[-1]}:{each['line']}" for each in frames), "backward")

    alive = Counter((place(event), event["size"]) for event in last.values() if event["action"] == "alloc")
    return sorted(((*key, count) for key, count in alive.items()), key=lambda row: -row[1] * row[2])[:30]


def outside_allocator() -> int:
    """The CUDA context with its kernels and libraries, in bytes."""
    free, total = torch.cuda.mem_get_info()
    return int(total - free - torch.cuda.memory_reserved())


def limit_memory(gpu: str | Keys) -> None:
    """A job whose GPU states its `memory` gets only that much of the real one."""
    share = 1.0
    if isinstance(gpu, dict):
        size, unit = gpu["memory"].split()
        share = (float(size) * MEBIBYTES[unit] * 2**20 - outside_allocator()) / torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction(min(share, 1.0))


def run_steps(record: Keys, stopwatch: Stopwatch) -> Keys:
    job = record["job"]
    trainer = trainer_of(job, with_trl=record.get("extra", {}).get("trainer") == "SFTTrainer")
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(stopwatch)
    # Loading a checkpoint would not have left the blocks that drawing random weights did.
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    limit_memory(job["cluster"]["gpu"])
    if job["training"].get("mode") == "eval":
        trainer.evaluate(list(trainer.train_dataset)[: 5 * job["training"]["micro_batch"]])
    else:
        trainer.train()
    return {
        "step_time_s": round(stopwatch.step_time(), 5),
        "peak_allocated_bytes": torch.cuda.max_memory_allocated(),
        "peak_reserved_bytes": torch.cuda.max_memory_reserved(),
        "peak_device_bytes": torch.cuda.max_memory_reserved() + outside_allocator(),
    }


def measure(record: Keys, with_kernels: bool) -> tuple[Keys, Keys]:
    """The record's `measured`, and details that explain it."""
    training = record["job"]["training"]
    lengths_vary = "mean_seq_len" in training and training.get("packing") != "max_length"
    stopwatch = Stopwatch(lengths_vary, Tracer(with_kernels))
    retries = torch.cuda.memory_stats().get("num_alloc_retries", 0)
    try:
        measured, details = run_steps(record, stopwatch), {}
    except torch.OutOfMemoryError as error:
        measured, details = {"oom": True}, {"error": str(error)[:500]}
    details["retries"] = torch.cuda.memory_stats().get("num_alloc_retries", 0) - retries
    return measured, details | {"steps_s": stopwatch.seconds} | stopwatch.tracer.found


def clean_up() -> bool:
    """Whether the process is as good as new."""
    torch.cuda.memory._record_memory_history(None)
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1.0)
    return bool(torch.cuda.memory_reserved() <= 64 * 2**20)
