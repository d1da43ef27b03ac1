"""From files to a collection: reading, analysing, and saying why a file was passed over."""

import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from resine.core.audio import Audio
from resine.core.chunks import Window
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.dc_offset import offset_free_windows
from resine.dsp.describe.bandwidth import bandwidth_hz
from resine.dsp.describe.timbre_features import VoicedTally
from resine.dsp.describe.timbre_frames import FRAME, HIGHEST_RATE, to_frames
from resine.files.discovery import find_files
from resine.files.mixdown import mixed_down
from resine.files.reading import open_audio
from resine.inference.analyze import analyze
from resine.inference.model import Model
from resine.training.recordings.collection import (
    FRAMES_FILE,
    SAMPLES_FILE,
    SPAN_FRAMES,
    Collection,
    Span,
    Take,
)
from resine.training.recordings.unaided import unaided_frames

LEAST_PITCHED_S = 5.0
_LEAST_VOICED_FRAMES = 12  # in a span
_LEAST_VOICED_POWER = 0.15  # as a share of a take's power
_SILENT_PEAK = 1e-5
_REASONS_IN_ERROR = 3


def find_recordings(inputs: Sequence[Path], without: Path) -> list[Path]:
    """Each named file, and the audio in each folder, once."""
    found: dict[str, Path] = {}
    for source in inputs:
        if not os.path.lexists(source):
            raise AudioError(f"{source}: no such file or folder")
        paths = list(find_files(source, without=without)) if source.is_dir() else [source]
        if not paths:
            raise AudioError(f"{source}: no audio files here")
        found |= {os.path.realpath(path): path for path in paths}
    return list(found.values())


def gather(
    paths: Sequence[Path],
    folder: Path,
    model: Model | None,
    may_go_on: Callable[[int, int, float], bool],
) -> Collection:
    """Analyse into `folder`, half a minute at a time. Without a model, no timbre can be learned.

    Before each piece, `may_go_on` hears how many files and pieces have been read and how many
    seconds of them had a pitch. The files are shuffled, so an early stop leaves a fair sample.
    """
    folder.mkdir(parents=True, exist_ok=True)
    reasons: dict[int, str] = {}
    with (
        (folder / SAMPLES_FILE).open("w+b") as samples,
        (folder / FRAMES_FILE).open("w+b") as frames,
    ):
        writer = _Writer(samples, frames, model)
        for files_read, index in enumerate(np.random.default_rng(0).permutation(len(paths))):

            def wanted(files_read: int = files_read) -> bool:
                return may_go_on(files_read, writer.pieces_read, writer.pitched_s)

            if reason := writer.add_file(paths[index], wanted):
                reasons[index] = f"{paths[index]}: {reason}"
        tally = writer.tally()
    skipped = [reasons[index] for index in sorted(reasons)]
    if writer.pitched_s < LEAST_PITCHED_S:
        raise AudioError(_shortfall(writer.pitched_s, skipped))
    collection = Collection(
        folder,
        writer.takes,
        writer.spans,
        writer.file_count,
        skipped,
        writer.pieces_read,
        tally.f0_hz,
        tally.loudness_db,
    )
    collection.save()
    return collection


def _shortfall(pitched_s: float, skipped: list[str]) -> str:
    found = f"only {pitched_s:.1f} s of the audio has a pitch" if pitched_s else "no pitched audio"
    more = len(skipped) - _REASONS_IN_ERROR
    reasons = "; ".join(skipped[:_REASONS_IN_ERROR] + [f"and {more} more"] * (more > 0))
    return (
        f"{found}; training needs at least {LEAST_PITCHED_S:g} s of one note at a time, "
        f"and does best with minutes{f' ({reasons})' if reasons else ''}"
    )


class _Writer:
    def __init__(self, samples: BinaryIO, frames: BinaryIO, model: Model | None) -> None:
        self._samples, self._frames, self._model = samples, frames, model
        self.takes: list[Take] = []
        self.spans: list[Span] = []
        self.file_count = self.pieces_read = 0
        self.pitched_s = 0.0

    def add_file(self, path: Path, wanted: Callable[[], bool]) -> str | None:
        """Return why the file, or a part of it, is left out."""
        before = len(self.takes), len(self.spans), self.pitched_s
        reason, peak = None, 0.0
        if not wanted():
            return "no time to read it within --minutes"
        try:
            for window in offset_free_windows(mixed_down(open_audio(path)).blocks()):
                if window.start_frame and not wanted():
                    read_s = window.start_frame // FRAME_RATE_HZ
                    reason = f"no time to read past {read_s} s within --minutes"
                    break
                self.pieces_read += 1
                peak = max(peak, np.abs(window.samples).max())
                self._add_piece(window)
        except AudioError as error:
            del self.takes[before[0] :], self.spans[before[1] :]
            self.pitched_s = before[2]
            return str(error).removeprefix(f"{path}: ")
        if len(self.takes) == before[0]:
            return reason or ("it is silent" if peak < _SILENT_PEAK else "no pitch was found in it")
        self.file_count += 1
        return reason

    def _add_piece(self, window: Window) -> None:
        samples, rate = window.samples[0], window.grid.sample_rate
        if rate > HIGHEST_RATE:
            samples, rate = soxr.resample(samples, rate, HIGHEST_RATE), HIGHEST_RATE
        if np.abs(samples).max(initial=0) < _SILENT_PEAK:
            return
        audio, model = Audio(samples, rate), self._model
        analysis = analyze(audio, mode="harmonic", model=model) if model else None
        frames = unaided_frames(audio) if analysis is None else to_frames(analysis)
        voiced, power = (
            frames["confidence"] >= VOICED_CONFIDENCE,
            10 ** (frames["loudness_db"] / 10),
        )
        offset = window.grid.start_frame  # The window's margins stay, as context for its spans.
        stop = window.stop_frame - offset if window.stop_frame else len(frames) - 1
        edges = [*range(window.start_frame - offset, stop, SPAN_FRAMES), stop]
        spans = [Span(len(self.takes), a, b, int(voiced[a:b].sum())) for a, b in pairwise(edges)]
        spans = [span for span in spans if span.voiced_frames >= _LEAST_VOICED_FRAMES]
        if spans and power[voiced].sum() >= _LEAST_VOICED_POWER * power.sum():
            first_sample = self._samples.tell() // samples.itemsize
            first_frame = self._frames.tell() // FRAME.itemsize
            place = first_sample, len(samples), first_frame, len(frames)
            self.takes.append(Take(rate, *place, bandwidth_hz(audio)))
            self.spans += spans
            self.pitched_s += sum(span.voiced_frames for span in spans) / FRAME_RATE_HZ
            self._samples.write(samples.tobytes())
            self._frames.write(frames.tobytes())

    def tally(self) -> VoicedTally:
        """Made last, because a file that proves damaged takes its spans back."""
        tally = VoicedTally()
        for take, start, stop, _ in self.spans:
            self._frames.seek((self.takes[take].first_frame + start) * FRAME.itemsize)
            frames = np.frombuffer(self._frames.read((stop - start) * FRAME.itemsize), FRAME)
            tally.add(frames["f0_hz"], frames["loudness_db"], frames["confidence"])
        return tally
