"""The output folder: whose it is, and what is remembered in it from one start to the next."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import AcquireReturnProxy, FileLock, SoftFileLease, Timeout

from resine.core.errors import OptionError
from resine.files.atomic import replacing
from resine.pretrained.folder import checksum
from resine.training.recordings.collection import RECORDINGS_FOLDER

WORK_FOLDER = "checkpoints"
RUN_FILE = "run.json"
RUN_VERSION = 1
_LOCK_FILE, _LEASE_FILE = ".lock", ".lock.lease"
_LEASE_S = 30.0  # A run that has not renewed its lease for this long is taken to be dead.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@dataclass
class Ledger:
    """What the checkpoints belong to, and how much of the run's time has gone."""

    identity: dict[str, Any]
    elapsed_s: dict[str, float] = field(default_factory=dict)  # by `Plan.scope`
    stage_s: dict[str, float] = field(default_factory=dict)
    finished: dict[str, list[float | None]] = field(default_factory=dict)  # under which limits
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    pieces_read: int | None = None
    read_everything: bool = True

    @property
    def learned(self) -> list[str]:
        """The stages that took a step which beat their starting weights."""
        return [stage for stage, result in self.results.items() if result["best_step"]]

    @classmethod
    def load(cls, work: Path) -> "Ledger":
        path = work / RUN_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format_version") == RUN_VERSION:
                return cls(**stored)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise OptionError(f"{path}: not a run that this version of Resine can carry on")

    def save(self, work: Path) -> None:
        document = {"format_version": RUN_VERSION, **asdict(self)}
        with replacing(work / RUN_FILE) as partial:
            partial.write_text(json.dumps(document, indent=2))


def recordings_fingerprint(paths: Sequence[Path]) -> str:
    """By name and size, so that the recordings may be moved or copied between two starts."""
    sizes = [path.stat().st_size if path.is_file() else 0 for path in paths]
    return checksum(json.dumps([[path.name for path in paths], sizes]).encode())


@contextmanager
def claimed(
    folder: Path, identity: dict[str, Any], on_lost: Callable[[], None] = lambda: None
) -> Iterator[Ledger]:
    """Hold a new, empty or matching folder. A run that never trained leaves nothing behind.

    `on_lost` is called if this process stalls for so long that another takes the folder over.
    """
    work, existed = folder / WORK_FOLDER, folder.exists()
    if existed and not (work / RUN_FILE).is_file() and not _is_empty(folder):
        raise OptionError(
            f"{folder}: this is not empty and not a training run; choose another name"
        )
    work.mkdir(parents=True, exist_ok=True)
    try:
        with _lock(work, on_lost):
            try:
                yield _opened(folder, identity)
            finally:
                if not _has_trained(work) and not _beside_work(folder):
                    shutil.rmtree(work, ignore_errors=True)
    finally:
        for made in (work,) if existed else (work, folder):  # Windows kept the lock until now.
            with suppress(OSError):
                made.rmdir()


def _opened(folder: Path, identity: dict[str, Any]) -> Ledger:
    work = folder / WORK_FOLDER
    if _has_trained(work):
        ledger = _matching_ledger(work, identity)
    else:
        shutil.rmtree(work / RECORDINGS_FOLDER, ignore_errors=True)
        ledger = Ledger(identity)
        ledger.save(work)
    for partial in (*folder.glob(".*.part"), *work.glob(".*.part")):
        partial.unlink()
    return ledger


def _is_empty(folder: Path) -> bool:
    """Apart from what a run that was killed in its first moment leaves."""
    if not folder.is_dir() or _beside_work(folder):
        return False
    work = folder / WORK_FOLDER
    return not work.exists() or (
        work.is_dir() and all(p.match(".lock*") or p.match(".*.part") for p in work.iterdir())
    )


def _beside_work(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - _CLUTTER - {WORK_FOLDER}


def _has_trained(work: Path) -> bool:
    return any(work.glob("*.npz"))


def _matching_ledger(work: Path, identity: dict[str, Any]) -> Ledger:
    ledger = Ledger.load(work)
    # Runs from before 0.2.0 do not say whether their starting model was the shipped one.
    stored = {"starting model": identity.get("starting model")} | ledger.identity
    if stored["starting model"] == "shipped" and stored["starting weights"] != "random":
        stored["starting weights"] = identity["starting weights"]  # An upgrade may change them.
    for name, value in identity.items():
        if stored.get(name) != value:
            began = f"--seed {stored[name]}" if name == "seed" else f"different {name}"
            raise OptionError(
                f"{work.parent}: the run in this folder began with {began}; "
                "repeat its command or choose another name"
            )
    return ledger


def _lock(work: Path, on_lost: Callable[[], None]) -> AcquireReturnProxy:
    """The system's lock, which ends with the process, or a lease where the disk has no locks."""
    try:
        try:
            return FileLock(work / _LOCK_FILE, fallback_to_soft=False).acquire(timeout=0)
        except Timeout:
            raise
        except OSError:
            # Only waiting shows whether a run on another machine is still renewing its lease.
            lease = SoftFileLease(
                work / _LEASE_FILE, lease_duration=_LEASE_S, on_compromise=lambda _: on_lost()
            )
            return lease.acquire(timeout=1.5 * _LEASE_S)
    except Timeout:
        raise OptionError(f"{work.parent}: another run is training here now") from None
