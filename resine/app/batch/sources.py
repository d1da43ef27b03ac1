"""What tasks read from: a model loaded once per process, and audio that reports its progress."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from resine.app.batch.task import OnProgress
from resine.core.audio import Audio
from resine.core.errors import ModelError
from resine.files.reading import AudioFile
from resine.pretrained.folder import DEFAULT_MODEL, open_model_folder

if TYPE_CHECKING:
    from resine.inference.model import Model

# Over all channels, margins included; it keeps the lowest notes, with most harmonics, under 1 GB.
_CHUNK_SAMPLES = 40 * 48_000
_SHORTEST_CHUNK_S = 4


@dataclass(frozen=True)
class ModelChoice:
    """A model as a task holds it: small enough to pickle, and valid from any working folder."""

    location: str
    fingerprint: str

    @classmethod
    def find(cls, name_or_path: str = DEFAULT_MODEL) -> Self:
        folder = open_model_folder(name_or_path)
        shipped = name_or_path == DEFAULT_MODEL
        return cls(DEFAULT_MODEL if shipped else str(folder.path.absolute()), folder.fingerprint)

    def load(self) -> "Model":
        return _load(self)


@lru_cache(maxsize=4)
def _load(choice: ModelChoice) -> "Model":
    from resine.inference.model import load_model

    model = load_model(choice.location)
    if model.folder.fingerprint != choice.fingerprint:
        raise ModelError(f"{model.folder.path}: this is not the model that the run started with")
    return model


def blocks_with_progress(file: AudioFile, progress: OnProgress) -> Iterator[Audio]:
    """Reading runs a chunk ahead of the work, so that much is not yet counted."""
    done_s = -float(chunk_seconds(file))
    for block in file.blocks():
        yield block
        done_s += block.duration_s
        if file.duration_s and done_s > 0:
            progress(min(done_s / file.duration_s, 1))


def chunk_seconds(file: AudioFile) -> int:
    """Shorter chunks for high rates and many channels, so that memory stays about the same."""
    from resine.core.chunks import CHUNK_S, MARGIN_S

    fitting_s = _CHUNK_SAMPLES // (file.sample_rate * file.channel_count) - 2 * MARGIN_S
    return min(max(fitting_s, _SHORTEST_CHUNK_S), CHUNK_S)
