"""A loss monitor for Composer."""

from typing import Any

from composer.core import Callback

from rankcast._monitor import LossMonitor

__all__ = ["LossMonitorCallback"]


def _total(loss: Any) -> Any:
    """Composer's loss is a tensor, or several that it trains on the sum of."""
    if isinstance(loss, dict):
        return loss["total"] if "total" in loss else sum(loss.values())
    return sum(loss) if isinstance(loss, list | tuple) else loss


class LossMonitorCallback(Callback):
    """Feeds each batch's loss to a `LossMonitor`, whose arguments it takes. The total is `max_duration`."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        self._args = args
        self._settings = settings
        self.monitor = LossMonitor(*args, **settings)

    def fit_start(self, state: Any, logger: Any) -> None:
        if state.max_duration is None or any(name.startswith("total_") for name in self._settings):
            return
        unit, total = state.max_duration.unit.value, state.max_duration.value
        if unit == "ep" and state.dataloader_len is not None:
            unit, total = "ba", total * int(state.dataloader_len)
        if setting := {"ba": "total_steps", "sp": "total_samples", "tok": "total_tokens"}.get(unit):
            self.monitor = LossMonitor(*self._args, **self._settings | {setting: total})

    def batch_end(self, state: Any, logger: Any) -> None:
        now = state.timestamp
        self.monitor.update(_total(state.loss), now.batch, samples=now.sample, tokens=int(now.token) or None)
