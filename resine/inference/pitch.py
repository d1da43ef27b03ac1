"""The pitch path: peaks, the sinusoidal encoder, the pitch network, decoding."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.analysis import Pitch
from resine.core.audio import Audio
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.errors import ModelError
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.proposals import Proposals
from resine.dsp.refinement import refine_f0
from resine.dsp.salience import (
    add_sinusoid_salience,
    level_context,
    peak_salience,
    propose_for_pitch,
)
from resine.dsp.tracking import decode_track, search_range
from resine.inference.model import Model, ModelSource, load_model, run_network
from resine.inference.windows import CHUNK_S, Window, windows
from resine.pretrained.folder import DEFAULT_MODEL

_VOICING_REACH_FRAMES = 6  # of the pitch network's two voicing convolutions


def track_pitch(
    audio: Audio,
    *,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
) -> Pitch:
    """One pitch curve for all channels, every 10 ms from time 0."""
    parts = list(track_pitch_chunks([audio], fmin_hz=fmin_hz, fmax_hz=fmax_hz, model=model))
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
    for window in windows(blocks, chunk_s):
        f0_hz, confidence, _ = find_pitch(window.samples, window.grid, loaded, fmin_hz, fmax_hz)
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


def find_pitch(
    samples: np.ndarray, grid: TimeGrid, model: Model, fmin_hz: float, fmax_hz: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """f0 in Hz, confidence and [frames, bins] activations of one window, every 10 ms."""
    config = model.folder.config
    if not config.harmonic_encoder:
        raise ModelError(
            f"{model.folder.path}: this model has no harmonic encoder, so it finds no pitch; "
            "it works in sinusoidal mode only"
        )
    proposals = propose_for_pitch(samples, grid)
    hz, amplitudes, logits = score_sinusoids(
        model, proposals, ["frequencies_hz", "amplitudes", "presence_logits"]
    )
    presence = 0.5 + 0.5 * np.tanh(0.5 * logits)
    reference, levels = level_context(proposals.peak_amplitudes)
    salience = peak_salience(proposals, reference)
    add_sinusoid_salience(salience, hz, amplitudes, presence, reference)
    reach = sum(config.pitch_dilations) + _VOICING_REACH_FRAMES
    (activations,) = run_network(
        model, "pitch", ["activations"], block=400, context=reach, grid=salience, levels=levels
    )
    activations[~proposals.peak_amplitudes.any(axis=(1, 2))] = 0  # Silence has no pitch.
    f0_hz, confidence = decode_track(activations, fmin_hz, fmax_hz)
    f0_hz = refine_f0(f0_hz, hz, proposals.peak_hz[..., 0], amplitudes * presence)
    return np.clip(f0_hz, *search_range(fmin_hz, fmax_hz)), confidence, activations


def score_sinusoids(model: Model, proposals: Proposals, outputs: list[str]) -> list[np.ndarray]:
    """The named outputs of the sinusoidal encoder."""
    return run_network(
        model,
        "sinusoids",
        outputs,
        block=32,
        features=proposals.features,
        peak_hz=proposals.peak_hz,
        peak_amplitudes=proposals.peak_amplitudes,
    )
