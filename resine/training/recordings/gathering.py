"""From files to a collection: reading, analysing, and saying why a file was passed over."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import soxr

from resine.core.audio import Audio
from resine.core.chunks import Window, concatenate
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, VOICED_CONFIDENCE, bin_cents, cents_to_hz
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.dc_offset import offset_free_windows
from resine.dsp.describe.timbre_features import to_loudness_db
from resine.dsp.describe.timbre_frames import FRAME, HIGHEST_RATE, to_frames
from resine.dsp.pitch.tracking import to_control_frames
from resine.files.discovery import find_files
from resine.files.mixdown import mixed_down
from resine.files.reading import open_audio
from resine.inference.analyze import analyze_chunks
from resine.inference.model import Model, load_model
from resine.inference.survey import survey
from resine.training.data.example import Example
from resine.training.recordings.collection import SPAN_FRAMES, Collection, Span
from resine.training.self_labels import self_labels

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
    found, reasons = Collection.empty(folder), {}
    for files_read, index in enumerate(np.random.default_rng(0).permutation(len(paths))):
        if reason := _add_file(found, paths[index], model, partial(may_go_on, files_read)):
            reasons[index] = f"{paths[index]}: {reason}"
    found.skipped = [reasons[index] for index in sorted(reasons)]
    check_enough(found, found.skipped)
    found.save()
    return found


def check_enough(recordings: Collection, left_out: list[str]) -> None:
    """`left_out` says why each missing file is missing."""
    if (pitched_s := recordings.pitched_s) >= LEAST_PITCHED_S:
        return
    found = f"only {pitched_s:.1f} s of the audio has a pitch" if pitched_s else "no pitched audio"
    more = len(left_out) - _REASONS_IN_ERROR
    reasons = "; ".join(left_out[:_REASONS_IN_ERROR] + [f"and {more} more"] * (more > 0))
    raise AudioError(
        f"{found}; training needs at least {LEAST_PITCHED_S:g} s of one note at a time, "
        f"and does best with minutes{f' ({reasons})' if reasons else ''}"
    )


def _add_file(
    found: Collection, path: Path, model: Model | None, may_go_on: Callable[[int, float], bool]
) -> str | None:
    """Return why the file, or a part of it, is left out."""
    if not may_go_on(found.pieces_read, found.pitched_s):
        return "no time to read it within --minutes"
    takes_before, spans_before = len(found.takes), len(found.spans)
    cut_short, lack = None, "it is silent"
    try:
        for window in offset_free_windows(mixed_down(open_audio(path)).blocks()):
            if window.start_frame and not may_go_on(found.pieces_read, found.pitched_s):
                read_s = window.start_frame // FRAME_RATE_HZ
                cut_short = f"no time to read past {read_s} s within --minutes"
                break
            found.pieces_read += 1
            if np.abs(window.samples).max() >= _SILENT_PEAK:
                has_chords = _add_piece(found, window, model)
                lack = "it has chords" if has_chords else "no pitch was found in it"
    except AudioError as error:
        del found.takes[takes_before:], found.spans[spans_before:]
        return str(error).removeprefix(f"{path}: ")
    if len(found.takes) == takes_before:
        return cut_short or lack
    found.file_count += 1
    if any(take.has_chords for take in found.takes[takes_before:]):
        found.chord_files.append(str(path))
    return cut_short


def _add_piece(found: Collection, window: Window, model: Model | None) -> bool:
    """Add the spans that have a pitch, and return whether the piece is one of chords."""
    samples, rate = window.samples[0], window.grid.sample_rate
    if rate > HIGHEST_RATE:
        samples, rate = soxr.resample(samples, rate, HIGHEST_RATE), HIGHEST_RATE
    if not len(samples):
        return False
    audio = Audio(samples, rate)
    frames, has_chords = _analysed(audio, model) if model else (_frames_without_model(audio), False)
    voiced = frames["confidence"] >= VOICED_CONFIDENCE
    power = 10 ** (frames["loudness_db"] / 10)
    offset = window.grid.start_frame  # The window's margins stay, as context for its spans.
    stop = window.stop_frame - offset if window.stop_frame else len(frames) - 1
    edges = [*range(window.start_frame - offset, stop, SPAN_FRAMES), stop]
    spans = [Span(len(found.takes), a, b, int(voiced[a:b].sum())) for a, b in pairwise(edges)]
    spans = [span for span in spans if span.voiced_frames >= _LEAST_VOICED_FRAMES]
    if spans and power[voiced].sum() >= _LEAST_VOICED_POWER * power.sum():
        found.add_take(audio, frames, has_chords)
        found.spans += spans
    return has_chords


def _analysed(audio: Audio, model: Model) -> tuple[np.ndarray, bool]:
    pitch, texture, _ = survey([audio], model, (MIN_F0_HZ, MAX_F0_HZ))
    if texture == "chords" and model.folder.fingerprint != load_model().folder.fingerprint:
        # To a model that tracks the pitch badly, a solo's harmonics are stray tones too.
        texture = survey([audio], load_model(), (MIN_F0_HZ, MAX_F0_HZ)).texture
    chunks = analyze_chunks([audio], pitch, "harmonic", model, "synth")
    return to_frames(concatenate(list(chunks))), texture == "chords"


def _frames_without_model(audio: Audio) -> np.ndarray:
    """Pitch and loudness by the least mismatch, which is enough to choose excerpts."""
    grid = TimeGrid(audio.sample_rate, audio.sample_count)
    example = Example.recorded(audio.samples[0], grid)
    own = self_labels(example, grid, np.arange(0, grid.frame_count, FRAMES_PER_PITCH_FRAME))
    f0_hz = cents_to_hz(bin_cents()[own.mismatch.argmin(axis=1)])
    frames = np.zeros(grid.frame_count, FRAME)
    frames["f0_hz"], frames["confidence"] = to_control_frames(f0_hz, own.voiced, len(frames))
    frames["loudness_db"] = to_loudness_db(np.square(example.level))
    return frames
