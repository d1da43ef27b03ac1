"""One cheap pass over a recording, for its pitch and for whether it is a solo."""

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Mode, Pitch
from resine.core.audio import Audio
from resine.core.decoding import MIN_F0_HZ
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_SEARCH_FRAME
from resine.dsp.describe.texture import (
    PASSAGE_STEPS,
    Powers,
    Texture,
    measure_powers,
    passage_texture,
    rules_out_solo,
    whole_texture,
)
from resine.dsp.notes.chords import Roll, key_counts
from resine.inference.chords import ChordListener
from resine.inference.model import Model, load_chord_model
from resine.inference.pitch import EncodedWindow, RangeHz, encoded_windows, pitch_of


class Survey(NamedTuple):
    pitch: Pitch  # every 5 ms; the analysis follows it, and so tracks nothing again
    texture: Texture
    duration_s: float = 0.0

    @property
    def fitting_mode(self) -> Mode:
        return "harmonic" if self.texture == "solo" else "sinusoidal"


def survey(blocks: Iterable[Audio], model: Model, range_hz: RangeHz) -> Survey:
    """To a model that finds no pitch, everything is chords."""
    found = survey_unless_mix(blocks, model, range_hz, None)
    assert found is not None
    return found


def survey_unless_mix(
    blocks: Iterable[Audio], model: Model, range_hz: RangeHz, length_s: float | None
) -> Survey | None:
    """None as soon as no rest of a recording of that length could make it a solo."""
    tracks, passages = [], list[tuple[Texture, float]]()
    for window, encoded in encoded_windows(blocks, model):
        frame_count = window.grid.frame_count
        if model.folder.config.harmonic_encoder:
            track = pitch_of(encoded, model, range_hz).on_frames(frame_count)
            passages += judge_passages(encoded, track, window.own_rows(FRAMES_PER_SEARCH_FRAME))
        else:
            track = np.full(frame_count, MIN_F0_HZ, np.float32), np.zeros(frame_count, np.float32)
            passages.append(("chords", 1.0))
        tracks.append([curve[window.own_rows()] for curve in track])
        if (
            length_s
            and window.stop_frame
            and rules_out_solo(passages, length_s * FRAME_RATE_HZ / window.stop_frame)
        ):
            return None
    f0_hz, confidence = map(np.concatenate, zip(*tracks, strict=True))
    times_s = np.arange(len(f0_hz)) / FRAME_RATE_HZ
    duration_s = (window.grid.start_sample + window.grid.sample_count) / window.grid.sample_rate
    return Survey(Pitch(times_s, f0_hz, confidence), whole_texture(passages), duration_s)


def judge_passages(
    encoded: EncodedWindow,
    track: tuple[np.ndarray, np.ndarray],
    own: slice,
    roll: Roll | None = None,
) -> list[tuple[Texture, float]]:
    """The texture and the power of each passage. A window's `roll` is not found again."""
    frames = FRAMES_PER_SEARCH_FRAME * np.arange(len(encoded.heard.hz))
    pitch = Pitch(frames / FRAME_RATE_HZ, *(curve.take(frames, mode="clip") for curve in track))
    powers = measure_powers(encoded.proposals, pitch.f0_hz, pitch.voiced)

    @cache
    def counts() -> np.ndarray:
        return key_counts(roll or ChordListener(load_chord_model()).roll(encoded))

    steps, found = np.arange(len(frames))[own], []
    for rows in np.array_split(steps, max(round(len(steps) / PASSAGE_STEPS), 1)):
        part = Powers(*(each[rows] for each in powers))
        texture = passage_texture(part, partial(lambda rows: counts()[rows], rows))
        found.append((texture, float(part.total.mean())))
    return found
