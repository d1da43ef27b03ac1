"""Analysed recordings on disk. Only the excerpts in use are ever in memory."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from resine.core.audio import Audio
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.expression import Expression, fit_expression
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample
from resine.dsp.describe.bandwidth import bandwidth_hz
from resine.dsp.describe.timbre_features import VoicedTally, to_loudness_db
from resine.dsp.describe.timbre_frames import FRAME, HIGHEST_RATE, frame_traits
from resine.files.atomic import replacing
from resine.pretrained.timbres import pitch_range_text

RECORDINGS_FOLDER = "recordings"  # in a run's work folder, until the run has finished
SAMPLES_FILE, FRAMES_FILE, INDEX_FILE = "samples.bin", "frames.bin", "index.json"
SPAN_FRAMES = 2 * FRAME_RATE_HZ
_LOWEST_RATE = 16000
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 8
_FRAMES_FOR_EXPRESSION = 30 * 60 * FRAME_RATE_HZ


class Take(NamedTuple):
    """A continuous mono stretch of one recording, and where it lies in the two files."""

    sample_rate: int
    first_sample: int
    sample_count: int
    first_frame: int
    frame_count: int
    bandwidth_hz: int = HIGHEST_RATE // 2  # Lossy encoding leaves nothing above it.
    has_chords: bool = False


class Span(NamedTuple):
    """Up to `SPAN_FRAMES` of a take that have some pitch in them."""

    take: int
    start: int
    stop: int
    voiced_frames: int


@dataclass
class Collection:
    folder: Path
    takes: list[Take] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    file_count: int = 0
    skipped: list[str] = field(default_factory=list)  # one line for each file, with the reason
    chord_files: list[str] = field(default_factory=list)
    pieces_read: int = 0  # pitched or not; reading this many again gives the same collection

    @classmethod
    def empty(cls, folder: Path) -> "Collection":
        folder.mkdir(parents=True, exist_ok=True)
        for name in (SAMPLES_FILE, FRAMES_FILE):  # An earlier start may have read a part.
            (folder / name).write_bytes(b"")
        return cls(folder)

    @classmethod
    def load(cls, folder: Path) -> "Collection":
        index = json.loads((folder / INDEX_FILE).read_bytes())
        index["takes"] = [Take(*row) for row in index["takes"]]
        index["spans"] = [Span(*row) for row in index["spans"]]
        return cls(folder, **{k: v for k, v in index.items() if k in cls.__dataclass_fields__})

    def save(self) -> None:
        index = {name: value for name, value in asdict(self).items() if name != "folder"}
        with replacing(self.folder / INDEX_FILE) as partial:
            partial.write_text(json.dumps(index))

    def add_take(self, audio: Audio, frames: np.ndarray, has_chords: bool) -> None:
        place = *self._append(SAMPLES_FILE, audio.samples[0]), *self._append(FRAMES_FILE, frames)
        self.takes.append(Take(audio.sample_rate, *place, bandwidth_hz(audio), has_chords))

    def without_chords(self) -> "Collection":
        """What a timbre may learn from."""
        return replace(self, spans=[s for s in self.spans if not self.takes[s.take].has_chords])

    @property
    def description(self) -> str:
        files = f"{self.file_count} file{'s' * (self.file_count != 1)}"
        return (
            f"{self.duration_s / 60:.1f} minutes of usable audio in {files} "
            f"({self.pitched_s:.0f} s with a pitch), from {pitch_range_text(self.tally.f0_hz)}"
        )

    @cached_property
    def tally(self) -> VoicedTally:
        """The spread of pitch and of loudness."""
        tally = VoicedTally()
        for take, start, stop, _ in self.spans:
            frames = self.frames(take, start, stop)
            tally.add(frames["f0_hz"], frames["loudness_db"], frames["confidence"])
        return tally

    @property
    def sample_rate(self) -> int:
        """The rate to train at: one that holds everything."""
        return max(_LOWEST_RATE, *(self.takes[span.take].sample_rate for span in self.spans))

    @property
    def duration_s(self) -> float:
        return sum(span.stop - span.start for span in self.spans) / FRAME_RATE_HZ

    @property
    def pitched_s(self) -> float:
        return sum(span.voiced_frames for span in self.spans) / FRAME_RATE_HZ

    @cached_property
    def held_out(self) -> list[Span]:
        """Spans that are only ever scored: typical ones, spread evenly over the recordings."""
        enough = np.median([span.voiced_frames for span in self.spans]) / 2
        typical = [span for span in self.spans if span.voiced_frames >= enough]
        count = min(max(round(_HELD_OUT_SHARE * len(self.spans)), 1), _MOST_HELD_OUT)
        return [typical[int((i + 0.5) * len(typical) / count)] for i in range(count)]

    @cached_property
    def training(self) -> list[Span]:
        return [span for span in self.spans if span not in self.held_out]

    @cached_property
    def _voiced_so_far(self) -> np.ndarray:
        return np.cumsum([span.voiced_frames for span in self.training])

    def draw(self, rng: np.random.Generator, length_frames: int) -> Span:
        """Up to `length_frames` around a random voiced frame that is not held out."""
        totals = self._voiced_so_far
        span = self.training[np.searchsorted(totals, rng.integers(totals[-1]), side="right")]
        voiced = self.frames(span.take, span.start, span.stop)["confidence"] >= VOICED_CONFIDENCE
        wanted = span.start + rng.choice(np.flatnonzero(voiced)) - rng.integers(length_frames)
        start = int(max(min(wanted, span.stop - length_frames), span.start))
        stop = min(start + length_frames, span.stop)
        voiced_frames = int(voiced[start - span.start : stop - span.start].sum())
        return Span(span.take, start, stop, voiced_frames)

    def expression(self) -> Expression:
        """How the notes were played, from takes spread evenly over the recordings."""
        takes = {span.take: self.takes[span.take].frame_count for span in self.spans}
        step = sum(takes.values()) // _FRAMES_FOR_EXPRESSION + 1
        frames = (self.frames(take, 0, takes[take]) for take in list(takes)[::step])
        return fit_expression(trait for each in frames for trait in frame_traits(each))

    def frames(self, take: int, start: int, stop: int) -> np.ndarray:
        """`FRAME` records; silence lies outside the take."""
        first, count = self.takes[take].first_frame, self.takes[take].frame_count
        wanted = np.arange(start, stop)
        inside = np.clip(wanted, 0, count - 1)
        stored = self._read(FRAMES_FILE, FRAME, first + inside[0], inside[-1] - inside[0] + 1)
        frames = stored[inside - inside[0]]
        frames["confidence"][wanted != inside] = 0
        frames["loudness_db"][wanted != inside] = to_loudness_db(np.zeros(1))
        return frames

    def samples(self, span: Span, grid: TimeGrid) -> np.ndarray:
        """The span's sound at the grid's rate, followed by silence."""
        rate, first, count, *_ = self.takes[span.take]
        start, stop = (min(first_sample(frame, rate), count) for frame in (span.start, span.stop))
        samples = self._read(SAMPLES_FILE, np.dtype("f4"), first + start, stop - start)
        if rate != grid.sample_rate:
            samples = soxr.resample(samples, rate, grid.sample_rate)
        return np.pad(samples, (0, max(grid.sample_count - len(samples), 0)))[: grid.sample_count]

    def _append(self, name: str, values: np.ndarray) -> tuple[int, int]:
        """Return the first item's place in the file, and the number of items."""
        with (self.folder / name).open("ab") as file:
            file.write(values.tobytes())
            return file.tell() // values.itemsize - len(values), len(values)

    def _read(self, name: str, kind: np.dtype, first: int, count: int) -> np.ndarray:
        # Pages of a memory map would count as this process's memory, and pile up.
        return np.fromfile(self.folder / name, kind, count, offset=int(first) * kind.itemsize)
