"""Reading and analysing the sound that a morph moves toward."""

from functools import lru_cache
from pathlib import Path

from resine.core.errors import AudioError
from resine.dsp.describe.timbre_frames import HIGHEST_RATE
from resine.edit.morph import Target
from resine.files.mixdown import mono_opening
from resine.files.reading import open_audio
from resine.inference.whole_analysis import analyze

LONGEST_TARGET_S = 300  # It is held in memory whole.


def load_target(path: Path) -> Target:
    """The last one is kept, for a batch and for a slider."""
    if (open_audio(path).duration_s or 0) > LONGEST_TARGET_S + 1:
        raise _too_long(path)
    status = path.stat()
    return _analysed(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _analysed(path: Path, *_: int) -> Target:
    audio, is_whole = mono_opening(path, LONGEST_TARGET_S + 1, HIGHEST_RATE)
    if not is_whole:
        raise _too_long(path)
    return Target.of([analyze(audio, mode="harmonic")])


def _too_long(path: Path) -> AudioError:
    return AudioError(
        f"{path}: a sound to morph toward may last {LONGEST_TARGET_S // 60} minutes at most"
    )
