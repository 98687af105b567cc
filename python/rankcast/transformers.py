"""A loss monitor for the Hugging Face Trainer."""

from typing import Any

from transformers import TrainerCallback

from rankcast._monitor import LossMonitor

__all__ = ["LossMonitorCallback"]


class LossMonitorCallback(TrainerCallback):
    """Feeds each loss that the Trainer logs to a `LossMonitor`, whose arguments it takes."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        self.monitor = LossMonitor(*args, **settings)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if state.is_world_process_zero and logs and "loss" in logs:
            self.monitor.update(
                logs["loss"],
                state.global_step,
                grad_norm=logs.get("grad_norm"),
                tokens=state.num_input_tokens_seen or None,
                total_steps=state.max_steps if state.max_steps > 0 else None,
            )
