"""The pitch path: peaks, the sinusoidal encoder, the pitch network, decoding, the refiner."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Pitch
from resine.core.audio import Audio
from resine.core.chunks import CHUNK_S, Window
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.errors import ModelError
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.dc_offset import offset_free_windows
from resine.dsp.pitch.salience import (
    add_sinusoid_salience,
    at_pitch_rate,
    level_context,
    peak_salience,
    propose_for_pitch,
)
from resine.dsp.pitch.track_features import REFINER_DILATIONS, describe_track
from resine.dsp.pitch.tracking import HARMONIC_FADE_CONFIDENCE, chance, decode_track, search_range
from resine.dsp.sinusoids.proposals import Heard, Proposals
from resine.files.reading import AudioSource, blocks_of
from resine.inference.model import Model, ModelSource, load_model, run_network, run_pitch_network
from resine.pretrained.folder import DEFAULT_MODEL

_SILENCE_LOGIT = -100.0


def track_pitch(
    audio: AudioSource,
    *,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
) -> Pitch:
    """One pitch curve for all channels, every 10 ms from time 0.

    Args:
        audio: An `Audio`, or the path of a file of any length.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.

    Example:
        >>> pitch = resine.track_pitch("take.wav", fmin_hz=60, fmax_hz=400)
        >>> round(float(np.median(pitch.f0_hz[pitch.voiced])))
        220
    """
    parts = list(
        track_pitch_chunks(blocks_of(audio), fmin_hz=fmin_hz, fmax_hz=fmax_hz, model=model)
    )
    return Pitch(
        np.concatenate([part.times_s for part in parts]),
        np.concatenate([part.f0_hz for part in parts]),
        np.concatenate([part.confidence for part in parts]),
    )


def track_pitch_chunks(
    blocks: Iterable[Audio],
    *,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    chunk_s: int = CHUNK_S,
) -> Iterator[Pitch]:
    """`track_pitch` over consecutive blocks of a recording, in consecutive pieces."""
    check_range(fmin_hz, fmax_hz)
    loaded = load_model(model)
    for window in offset_free_windows(blocks, chunk_s):
        f0_hz, confidence, *_ = find_pitch(window.samples, window.grid, loaded, fmin_hz, fmax_hz)
        frames = own_pitch_frames(window)
        times_s = (window.grid.start_frame + frames * FRAMES_PER_PITCH_FRAME) / FRAME_RATE_HZ
        yield Pitch(times_s, f0_hz[frames].astype(np.float32), confidence[frames])


def own_pitch_frames(window: Window) -> np.ndarray:
    """The rows of `find_pitch` that belong to this window; the last is not past the audio's end."""
    grid = window.grid
    last = grid.start_frame + grid.sample_count * FRAME_RATE_HZ // grid.sample_rate
    stop = last + 1 if window.stop_frame is None else window.stop_frame
    frames = np.arange(window.start_frame, stop, FRAMES_PER_PITCH_FRAME)
    return (frames - grid.start_frame) // FRAMES_PER_PITCH_FRAME


class Hearing(NamedTuple):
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


def find_pitch(
    samples: np.ndarray, grid: TimeGrid, model: Model, fmin_hz: float, fmax_hz: float
) -> FoundPitch:
    """The pitch of one window."""
    narrow = at_pitch_rate(samples, grid.sample_rate)
    return pitch_of(hear(narrow, grid.frame_count, model), model, fmin_hz, fmax_hz)


def hear(narrow: np.ndarray, frame_count: int, model: Model) -> Hearing:
    proposals, between = propose_for_pitch(narrow, frame_count)
    hz, amplitudes, presence_logits = score_sinusoids(
        model, proposals, ["frequencies_hz", "amplitudes", "presence_logits"]
    )
    return Hearing(narrow, proposals, between, Heard(hz, amplitudes, chance(presence_logits)))


def pitch_of(hearing: Hearing, model: Model, fmin_hz: float, fmax_hz: float) -> FoundPitch:
    if not model.folder.config.harmonic_encoder:
        raise ModelError(
            f"{model.folder.path}: this model has no harmonic encoder, so it finds no pitch; "
            "it works in sinusoidal mode only"
        )
    logits, voicing_logits = search_pitch(hearing, model)
    track = decode_track(logits, voicing_logits, fmin_hz, fmax_hz, model.folder.config.decoding)
    shift_cents, voicing_shift = run_network(
        model,
        "refiner",
        ["shift_cents", "voicing_shift"],
        block=1000,
        context=sum(REFINER_DILATIONS),
        **describe_track(hearing.narrow, track)._asdict(),
    )
    f0_hz = np.clip(track.f0_hz * 2 ** (shift_cents / 1200), *search_range(fmin_hz, fmax_hz))
    faint = np.minimum(chance(voicing_logits), HARMONIC_FADE_CONFIDENCE[1])
    heights = np.maximum(chance(voicing_logits + voicing_shift), faint)
    return FoundPitch(f0_hz, heights * track.in_range, logits, heights)


def search_pitch(hearing: Hearing, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The pitch network's logits for the bins and for voicing."""
    _, proposals, between, heard = hearing
    reference, levels = level_context(proposals.peak_amplitudes)
    salience = peak_salience(proposals, between, reference)
    add_sinusoid_salience(salience, *heard, reference)
    logits, voicing_logits = run_pitch_network(model, salience, levels)
    silent = proposals.peak_hz[:, 0, 0] == 0
    voicing_logits[np.repeat(silent, 2)] = _SILENCE_LOGIT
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
