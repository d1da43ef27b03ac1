"""What a batch runs, and what it reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from resine.core.errors import OptionError, ResineError
from resine.core.remarks import Remark
from resine.files.reading import OnProgress

Status = Literal["done", "skipped", "failed"]


class Task(Protocol):
    """The work for one input. It is pickled to the workers, so it holds settings, not models."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """What each output adds to the input's bare name, the main output first: (".wav",)."""

    @property
    def stages(self) -> tuple[str, ...]:
        """The functions of `inference.warm_up` whose kernels it needs, in that order."""

    @property
    def takes(self) -> str:
        """What `accepts` looks for, as a message names it: "audio files"."""

    @property
    def reads(self) -> tuple[Path, ...]:
        """The files that its options name, which no output may replace."""

    def options(self) -> dict[str, Any]:
        """What was asked for, as values that JSON can hold. Files appear as fingerprints."""

    def accepts(self, path: Path) -> bool:
        """Whether a file found in a folder is an input."""

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[Remark]:
        """Write one target for each suffix. Raise on failure."""


@dataclass(frozen=True)
class Job:
    """One input and its outputs, which share a folder."""

    source: Path
    targets: tuple[Path, ...]
    refusal: str | None = None  # why it must not run


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Status
    error: str | None = None  # one line that names the file
    remarks: tuple[Remark, ...] = ()
    error_type: type[ResineError] = OptionError  # which is what a refusal to start is


class Progress(NamedTuple):
    job: Job
    share: float


Tell = Callable[[Progress | Outcome | str], None]  # how the jobs report; a text is a note


class Observer:
    """Hears how a batch is going, in the thread that runs it. Override what you need."""

    def progressed(self, job: Job, share: float) -> None:
        """`share` of the job is done."""

    def finished(self, outcome: Outcome) -> None:
        """Called once for each job that was done, skipped or failed."""

    def noted(self, message: str) -> None:
        """Something is making the run wait."""
