"""One window's voices and noise: measured by the kernels, corrected by the networks."""

from typing import NamedTuple

import numpy as np

from resine.core.analysis import Harmonics, Noise, Sinusoids, Voice
from resine.core.bands import noise_band_hz
from resine.core.chunks import spans
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import FRAMES_PER_SEARCH_FRAME, TimeGrid, grid_between
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.features import CONTEXT_FRAMES, correct_partials, propose_partials
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics
from resine.dsp.harmonics.subharmonics import find_subharmonics
from resine.dsp.phasors import to_polar
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE, PITCH_SLOTS, at_pitch_rate
from resine.dsp.pitch.tracking import harmonic_fade
from resine.dsp.render.oscillators import render_grains, render_harmonics
from resine.dsp.sinusoids.noise_bands import channel_correlation, propose_noise
from resine.dsp.sinusoids.proposals import propose_sinusoids
from resine.dsp.sinusoids.refit import refit, settled
from resine.dsp.sinusoids.tracks import fill_in_frames, track_partials
from resine.inference.model import Model, run_network
from resine.inference.pitch import score_sinusoids

_BLOCK_FRAMES = 1500
_HZ_PER_SLOT = 50  # Denser proposals than in training would let noise pass for sinusoids.
_NOISE_REACH_FRAMES = 2
_SILENT_MAGNITUDE = 1e-14  # The noise networks' floor, which stands for silence.
_FAINT_GAIN = 0.01  # Below this a proposal counts as dropped.


class Parts(NamedTuple):
    voice: Voice
    noise: Noise
    tonal: np.ndarray  # the voice's [channels, samples]
    subharmonics: np.ndarray | None = None


def find_harmonics(
    samples: np.ndarray,
    f0_hz: np.ndarray,
    confidence: np.ndarray,
    grid: TimeGrid,
    model: Model,
    with_noise: bool = True,
) -> Parts:
    """The harmonic stage for [channels, samples], along a pitch curve on the 5 ms frames."""
    fade = harmonic_fade(confidence)
    counts = harmonic_counts(f0_hz, grid.sample_rate) * (fade > 0)
    measured = np.stack([measure_harmonics(row, f0_hz, counts, grid) for row in samples])
    cycles = frame_cycles(f0_hz, grid)
    phasors = np.zeros_like(measured)
    # A bass note's features are ten times the size of its harmonics, so they are made in blocks.
    for span, kept in spans(grid.frame_count, _BLOCK_FRAMES, CONTEXT_FRAMES):
        block = measured[:, span, : max(counts[span].max(), 1)]
        features, bases, frames, harmonics = propose_partials(
            block, f0_hz[span], counts[span], cycles[span]
        )
        own = slice(*np.searchsorted(frames, [kept.start, kept.stop]))
        frames, harmonics = frames[own] + span.start, harmonics[own]
        if len(frames):
            inputs = {"features": features[own], "confidence": confidence[frames]}
            (gains,) = run_network(
                model, "partials", ["gains"], block=8192, context=0, batched=False, **inputs
            )
            for channel, row in enumerate(phasors):
                correct_partials(bases[channel, own], gains, frames, harmonics, fade, row)
    tonal = np.stack([render_harmonics(f0_hz, row, grid) for row in phasors])
    voice = Harmonics.from_amplitudes(f0_hz, *to_polar(phasors))
    shares, rough = find_subharmonics(samples - tonal, voice, confidence > VOICED_CONFIDENCE, grid)
    if not with_noise:
        shape = len(samples), grid.frame_count, len(noise_band_hz(grid.sample_rate))
        return Parts(voice, Noise(np.zeros(shape, np.float32)), tonal, shares)
    played = tonal if rough is None else tonal + rough
    return Parts(voice, _find_noise(samples, played, grid, model, "harmonic_noise"), tonal, shares)


def find_sinusoids(samples: np.ndarray, grid: TimeGrid, model: Model, *, coarse: bool) -> Parts:
    """The sinusoidal stage for [channels, samples].

    A `coarse` one looks every 20 ms, below 8 kHz. That is enough beside a kept residual, which
    holds whatever it misses, and it takes a sixth of the time.
    """
    slots = min(model.folder.config.sinusoid_slots, grid.sample_rate // 2 // _HZ_PER_SLOT)
    if coarse:
        step = FRAMES_PER_SEARCH_FRAME
        narrow = at_pitch_rate(samples, grid.sample_rate)
        narrow_grid = grid_between(0, grid.frame_count + step, PITCH_SAMPLE_RATE)
        hz, phasors = _fit_sinusoids(narrow, narrow_grid, model, min(slots, PITCH_SLOTS), step)
        amplitudes, phases_rad = to_polar(phasors)
        # The first frame may lie a fraction of a sample before the first sample.
        phases_rad += hz * np.float32(2 * np.pi * grid.centres()[0] / grid.sample_rate)
        tracked = track_partials(Sinusoids(hz, amplitudes, phases_rad))
        hz, phasors = fill_in_frames(tracked, step, grid.frame_count)
    else:
        hz, phasors = _fit_sinusoids(samples, grid, model, slots, 1)
    tonal = np.stack([render_grains(hz, row, grid) for row in phasors])
    voice = Sinusoids(hz, *to_polar(phasors))
    return Parts(voice, _find_noise(samples, tonal, grid, model, "sinusoidal_noise"), tonal)


def _fit_sinusoids(
    samples: np.ndarray, grid: TimeGrid, model: Model, slots: int, step: int
) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and complex amplitudes in every `step`th frame."""
    proposals = propose_sinusoids(samples, grid, slots, step=step, phasors=True)
    hz, gains, amplitudes = score_sinusoids(
        model, proposals, ["frequencies_hz", "window_gains", "amplitudes"]
    )
    kept = amplitudes > _FAINT_GAIN * _weighted_sum(proposals.peak_amplitudes, np.full(3, 1 / 3))
    phasors = _weighted_sum(proposals.phasors, gains) * (kept & (hz < grid.sample_rate / 2))
    hz, trust = settled(proposals, hz, amplitudes * kept)
    refit(samples, grid, hz, phasors, trust, step)
    return hz, phasors


def _weighted_sum(values: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Over a last axis of three, which NumPy's own reduction is slow at."""
    weighted = values * gains
    return weighted[..., 0] + weighted[..., 1] + weighted[..., 2]


def _find_noise(
    samples: np.ndarray, tonal: np.ndarray, grid: TimeGrid, model: Model, network: str
) -> Noise:
    residuals = samples - tonal
    powers = np.stack([propose_noise(*pair, grid) for pair in zip(residuals, tonal, strict=True)])
    magnitudes = np.stack(
        [
            run_network(
                model, network, ["magnitudes"], block=256, context=_NOISE_REACH_FRAMES, powers=row
            )[0]
            for row in powers
        ]
    )
    magnitudes[magnitudes < _SILENT_MAGNITUDE] = 0
    if len(samples) == 1:
        return Noise(magnitudes)
    return Noise(magnitudes, channel_correlation(residuals, powers[..., 1], grid))
