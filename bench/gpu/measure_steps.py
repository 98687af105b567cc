"""Measures fine-tuning jobs on one GPU, and writes them as measured runs for `rankcast validate`.

    python bench/gpu/measure_steps.py bench/gpu/h200-runs.jsonl > my-runs.jsonl

Each line of the input is a measured run, of which `job` is run again. Its `model` must be the keys of a
Hugging Face config. Needs torch, transformers, peft, trl, and for their jobs bitsandbytes and liger-kernel.
"""

import argparse
import gc
import json
import multiprocessing
import os
import sys
import time
import traceback
from collections import deque
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Keys = dict[str, Any]


def serve(pipe: Connection, allocator: str) -> None:
    """Answers each record with its figures, their details, and whether another may follow."""
    os.environ["PYTORCH_ALLOC_CONF"] = allocator
    sys.stdout = sys.stderr
    import steps

    gc.freeze()
    while True:
        record, with_kernels = pipe.recv()
        try:
            measured, details = steps.measure(record, with_kernels)
        except Exception:
            measured, details = None, {"error": traceback.format_exc()[-1500:]}
        pipe.send((measured, details, steps.clean_up()))


class Workers:
    """One process runs job after job. Spares wait with PyTorch loaded, which takes longer than a job."""

    def __init__(self) -> None:
        self.spares = {False: deque(self.start(False) for _ in range(3)), True: deque([self.start(True)])}
        self.current: tuple[Any, Connection] | None = None
        self.setup: tuple[Any, ...] = ()

    @staticmethod
    def start(is_expandable: bool) -> tuple[Any, Connection]:
        context = multiprocessing.get_context("spawn")
        near, far = context.Pipe()
        process = context.Process(target=serve, args=(far, f"expandable_segments:{is_expandable}"))
        process.start()
        far.close()
        return process, near

    def retire(self) -> None:
        if self.current:
            self.current[0].kill()
            self.current[0].join()
        self.current = None

    def close(self) -> None:
        self.retire()
        for process, _ in (*self.spares[False], *self.spares[True]):
            process.kill()

    def run(self, record: Keys, with_kernels: bool, seconds: float) -> tuple[Keys | None, Keys]:
        training = record["job"]["training"]
        # What cannot be undone in a process: the allocator's mode, Liger's patches, compiling and profiling.
        is_expandable = training.get("expandable_segments", False)
        has_liger = bool(training.get("fused_loss") or training.get("fused_norm"))
        setup = (is_expandable, has_liger, training.get("compile") and record["id"], with_kernels)
        if not self.current or setup != self.setup:
            self.retire()
            self.spares[is_expandable].append(self.start(is_expandable))
            self.current, self.setup = self.spares[is_expandable].popleft(), setup
        pipe = self.current[1]
        measured, details, is_clean = None, {"error": "it ran out of time"}, False
        try:
            pipe.send((record, with_kernels))
            if pipe.poll(seconds):
                measured, details, is_clean = pipe.recv()
        except (EOFError, ConnectionError):
            details = {"error": "its process ended"}
        if not is_clean:
            self.retire()
        return measured, details | {"clean": is_clean}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--seconds", type=float, default=3600, help="stop after this long")
    parser.add_argument("--details", type=Path, help="write each step's time and the tensors at the peak")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    workers, failures_in_a_row = Workers(), 0
    try:
        for line in arguments.runs.read_text().splitlines():
            record, start = json.loads(line), time.monotonic()
            if start > deadline or failures_in_a_row == 8:
                break
            with_kernels = record.pop("profile", False)
            measured, details = workers.run(record, with_kernels, min(deadline - start, 90))
            failures_in_a_row = 0 if measured else failures_in_a_row + 1
            took = time.monotonic() - start
            outcome = measured or details["error"].splitlines()[-1]
            print(f"{record['id']} ({took:.1f} s): {outcome}", file=sys.stderr, flush=True)
            if measured:
                print(json.dumps(record | {"measured": measured}), flush=True)
            if arguments.details:
                with arguments.details.open("a") as file:
                    print(json.dumps({"id": record["id"], "took_s": took} | details), file=file)
    finally:
        workers.close()


if __name__ == "__main__":
    main()
