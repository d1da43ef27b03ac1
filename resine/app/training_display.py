"""A training run in the terminal: a bar where someone is watching, and plain lines in a log."""

import math
import time
from contextlib import nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from resine.app.shell import printable
from resine.training.run.plan import Listener, Status

_LOG_INTERVAL_S = 30


class TrainingDisplay(Listener):
    """Use it inside `with display.shown`."""

    def __init__(self) -> None:
        self._console = Console()
        self._watched = self._console.file.isatty()
        self._bar = Progress(
            BarColumn(bar_width=12),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=2,
        )
        self.shown = self._bar if self._watched else nullcontext()
        self._row = self._bar.add_task("starting", total=1)
        self._logged_at = time.monotonic()

    def noted(self, line: str) -> None:
        self._console.out(printable(line), highlight=False)

    def progressed(self, status: Status) -> None:
        parts = [status.activity]
        if status.detail:
            parts = [f"{status.activity} {status.share:.0%}", status.detail]
        if math.isfinite(status.left_s):
            parts.append(f"{timedelta(seconds=round(status.left_s))} left")
        if self._watched:
            self._bar.update(self._row, completed=status.share, description=", ".join(parts))
        elif status.is_milestone or time.monotonic() - self._logged_at >= _LOG_INTERVAL_S:
            self._logged_at = time.monotonic()
            self.noted(", ".join(parts))
