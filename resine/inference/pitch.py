"""The pitch path: peaks, the sinusoidal encoder, the pitch network, decoding, the refiner."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resine.core.audio import Audio
from resine.core.chunks import Window
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import FRAMES_PER_PITCH_FRAME
from resine.core.semitones import is_mains_hum
from resine.dsp.dc_offset import offset_free_windows
from resine.dsp.pitch.salience import (
    add_sinusoid_salience,
    at_pitch_rate,
    level_context,
    peak_salience,
    propose_for_pitch,
)
from resine.dsp.pitch.soft_passages import SHORTEST_ROWS, is_echo, soft_passages
from resine.dsp.pitch.track_features import REFINER_DILATIONS, describe_track
from resine.dsp.pitch.tracking import (
    HARMONIC_FADE_CONFIDENCE,
    SILENCE_LOGIT,
    chance,
    decode_track,
    search_range,
    to_control_frames,
)
from resine.dsp.sinusoids.proposals import Heard, Proposals
from resine.inference.model import Model, run_network, run_pitch_network

_SURE_CONFIDENCE = 0.8
_ECHO_ROWS = 150

RangeHz = tuple[float, float]  # the lowest and the highest pitch to look for


class EncodedWindow(NamedTuple):
    """A window's sinusoids every 20 ms, which the pitch network and the chord network share."""

    narrow: np.ndarray  # [channels, samples] at 16 kHz
    proposals: Proposals
    between: np.ndarray  # the short window's peaks, 10 ms later
    heard: Heard


class FoundPitch(NamedTuple):
    """One row every 10 ms."""

    f0_hz: np.ndarray
    confidence: np.ndarray
    logits: np.ndarray  # [frames, bins]
    heights: np.ndarray  # the confidence, whatever the search range

    @property
    def activations(self) -> np.ndarray:
        """They peak at the likeliest pitch, even outside the search range."""
        return self.heights[:, None] * np.exp(self.logits - self.logits.max(1, keepdims=True))

    def on_frames(self, frame_count: int) -> tuple[np.ndarray, np.ndarray]:
        """The f0 and the confidence every 5 ms."""
        return to_control_frames(self.f0_hz, self.confidence, frame_count)


def encoded_windows(
    blocks: Iterable[Audio], model: Model
) -> Iterator[tuple[Window, EncodedWindow]]:
    """Every command takes a recording in these windows, so all find the same pitch."""
    for window in offset_free_windows(blocks):
        narrow = at_pitch_rate(window.samples, window.grid.sample_rate)
        yield window, encode_window(narrow, window.grid.frame_count, model)


def encode_window(narrow: np.ndarray, frame_count: int, model: Model) -> EncodedWindow:
    proposals, between = propose_for_pitch(narrow, frame_count)
    hz, amplitudes, presence_logits = score_sinusoids(
        model, proposals, ["frequencies_hz", "amplitudes", "presence_logits"]
    )
    return EncodedWindow(narrow, proposals, between, Heard(hz, amplitudes, chance(presence_logits)))


def pitch_of(encoded: EncodedWindow, model: Model, range_hz: RangeHz) -> FoundPitch:
    """A window's pitch. Each soft, tonal passage without one is tracked again by itself."""
    found = _tracked(encoded, model, *range_hz)
    unvoiced = found.confidence < VOICED_CONFIDENCE
    for rows, passage in soft_passages(encoded.narrow, unvoiced):
        count, louder = rows.stop - rows.start, passage * (0.5 / np.abs(passage).max())
        alone = _tracked(
            encode_window(louder, count * FRAMES_PER_PITCH_FRAME, model), model, *range_hz
        )
        confidence = alone.confidence[:count]
        sure_hz = alone.f0_hz[:count][unvoiced[rows] & (confidence > _SURE_CONFIDENCE)]
        if len(sure_hz) > SHORTEST_ROWS // 2 and not is_mains_hum(np.median(sure_hz)):
            # An echo is rebuilt as a tone, and so follows the edits, but it is not voiced.
            earlier = slice(max(rows.start - _ECHO_ROWS, 0), rows.start)
            echoes = is_echo(alone.f0_hz, found.f0_hz[earlier][~unvoiced[earlier]])
            for curve in (alone.confidence, alone.heights):
                curve[echoes] = np.minimum(curve[echoes], HARMONIC_FADE_CONFIDENCE[1])
            better = np.flatnonzero(confidence > found.confidence[rows])
            for whole, part in zip(found, alone, strict=True):
                whole[rows.start + better] = part[better]
    return found


def _tracked(encoded: EncodedWindow, model: Model, fmin_hz: float, fmax_hz: float) -> FoundPitch:
    model.check_finds_pitch()
    logits, voicing_logits = search_pitch(encoded, model)
    track = decode_track(logits, voicing_logits, fmin_hz, fmax_hz, model.folder.config.decoding)
    shift_cents, voicing_shift = run_network(
        model,
        "refiner",
        ["shift_cents", "voicing_shift"],
        block=1000,
        context=sum(REFINER_DILATIONS),
        **describe_track(encoded.narrow, track)._asdict(),
    )
    f0_hz = np.clip(track.f0_hz * 2 ** (shift_cents / 1200), *search_range(fmin_hz, fmax_hz))
    faint = np.minimum(chance(voicing_logits), HARMONIC_FADE_CONFIDENCE[1])
    heights = np.maximum(chance(voicing_logits + voicing_shift), faint)
    return FoundPitch(f0_hz.astype(np.float32), heights * track.in_range, logits, heights)


def search_pitch(encoded: EncodedWindow, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The pitch network's logits for the bins and for voicing."""
    _, proposals, between, heard = encoded
    reference, levels = level_context(proposals.peak_amplitudes)
    salience = peak_salience(proposals, between, reference)
    add_sinusoid_salience(salience, *heard, reference)
    logits, voicing_logits = run_pitch_network(model, salience, levels)
    silent = proposals.peak_hz[:, 0, 0] == 0
    voicing_logits[np.repeat(silent, 2)] = SILENCE_LOGIT
    return logits, voicing_logits


def score_sinusoids(model: Model, proposals: Proposals, outputs: list[str]) -> list[np.ndarray]:
    """The named outputs of the sinusoidal encoder."""
    return run_network(
        model,
        "sinusoids",
        outputs,
        block=64,
        features=proposals.features,
        peak_hz=proposals.peak_hz,
        peak_amplitudes=proposals.peak_amplitudes,
    )
