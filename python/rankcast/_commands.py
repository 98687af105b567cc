"""The commands as functions. A job is a dict or a path, and each keyword is the flag of the same name."""

from collections.abc import Mapping
from typing import Any

from rankcast._request import Job, Request, input_of, inputs_of, options_of, to_json
from rankcast._results import Comparison, Estimate, Plans, Validation


def estimate(*files: Job, **options: Any) -> Estimate:
    """Predicts whether a job fits, how long a step takes, and where time and memory go.

    Several files, such as a launch script and DeepSpeed's JSON, are merged into one job.
    """
    return Estimate._from(Request("estimate", inputs_of(files), options_of(options)))


def plan(*jobs: Job, **options: Any) -> Plans:
    """Searches the layout keys that the jobs leave out. Ctrl-C ends the search."""
    return Plans._from(Request("plan", inputs_of(jobs), options_of(options)))


def compare(*jobs: Job, **options: Any) -> Comparison:
    """Estimates several jobs, or the variants of one: `vary={"tp": [1, 2, 4]}`."""
    return Comparison._from(Request("compare", inputs_of(jobs), options_of(options)))


def validate(*runs: Job, **options: Any) -> Validation:
    """Scores estimates against measured runs: each a dict, or a file of them. Given none, those built in."""
    inputs = [input_of(path, "") for path in runs if not isinstance(path, Mapping)]
    if lines := [to_json(run) for run in runs if isinstance(run, Mapping)]:
        inputs.append((b"<runs>", "\n".join(lines)))
    return Validation._from(Request("validate", inputs, options_of(options)))
