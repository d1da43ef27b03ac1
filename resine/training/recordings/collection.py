"""Analysed recordings on disk. Only the excerpts in use are ever in memory."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.expression import Expression, fit_expression
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample
from resine.core.timbre_config import Spread
from resine.dsp.describe.timbre_features import to_loudness_db
from resine.dsp.describe.timbre_frames import FRAME, HIGHEST_RATE, frame_traits
from resine.files.atomic import replacing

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


class Span(NamedTuple):
    """Up to `SPAN_FRAMES` of a take that have some pitch in them."""

    take: int
    start: int
    stop: int
    voiced_frames: int


@dataclass(frozen=True)
class Collection:
    folder: Path
    takes: list[Take]
    spans: list[Span]
    file_count: int
    skipped: list[str]  # one line for each file, with the reason
    pieces_read: int  # pitched or not; reading this many again gives the same collection
    f0_hz: Spread
    loudness_db: Spread

    @classmethod
    def load(cls, folder: Path) -> "Collection":
        index = json.loads((folder / INDEX_FILE).read_bytes())
        rows = {"takes": Take, "spans": Span}
        index |= {name: [kind(*row) for row in index[name]] for name, kind in rows.items()}
        index |= {name: Spread(*index[name]) for name in ("f0_hz", "loudness_db")}
        return cls(folder, **index)

    def save(self) -> None:
        index = {name: value for name, value in asdict(self).items() if name != "folder"}
        with replacing(self.folder / INDEX_FILE) as partial:
            partial.write_text(json.dumps(index))

    @property
    def sample_rate(self) -> int:
        """The rate to train at: one that holds everything."""
        return max(_LOWEST_RATE, *(take.sample_rate for take in self.takes))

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
        return Span(
            span.take, start, stop, int(voiced[start - span.start : stop - span.start].sum())
        )

    def expression(self) -> Expression:
        """How the notes were played, from takes spread evenly over the recordings."""
        step = sum(take.frame_count for take in self.takes) // _FRAMES_FOR_EXPRESSION + 1
        takes = list(enumerate(self.takes))[::step]
        frames = (self.frames(index, 0, take.frame_count) for index, take in takes)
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

    def _read(self, name: str, kind: np.dtype, first: int, count: int) -> np.ndarray:
        # Pages of a memory map would count as this process's memory, and pile up.
        return np.fromfile(self.folder / name, kind, count, offset=int(first) * kind.itemsize)
