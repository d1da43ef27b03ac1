"""Moving one sound toward another. Both are put on one pitch, so that one voice comes out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from resine.core.analysis import Analysis, Harmonics, Noise, pad_partials
from resine.core.audio import Audio
from resine.core.bands import noise_band_hz
from resine.core.chunks import Padded, concatenate, section, with_own_frames
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.errors import OptionError
from resine.core.grid import TimeGrid
from resine.core.semitones import hz_to_semitones, semitones_to_hz
from resine.dsp.describe.alignment import aligned_frames
from resine.dsp.describe.timbre_features import band_widths_hz, channel_powers, to_loudness_db
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.interpolation import curve_at, ramp, rows_at
from resine.dsp.render.noise import render_noise
from resine.edit.amounts import WAVEFORM_AMOUNT, Amount, amount_at
from resine.edit.noise import blur_noise, partials_as_noise
from resine.edit.residual.following import Move
from resine.edit.seams import across_seams
from resine.edit.voices.envelope import move_harmonics
from resine.edit.voices.harmonics import noise_without_phases
from resine.edit.voices.phases import on_carrier, steady_phasors
from resine.files.spooling import Spool

_MARGIN_FRAMES = 40
# Amplitudes are blended at this power, near to how loudness is heard. At 1 the brighter sound
# would win, and in decibels a harmonic that one sound lacks would be lost at once.
_EXPONENT = 0.3
_PRESENT_DB = (-60.0, -40.0)  # against a sound's loud moments; fainter ones have no say in the tone
_LEVEL_RANGE_DB = 40.0
_ALIGNED_BANDS_HZ = (0, 500, 1500, 4000)


class Outline(NamedTuple):
    """Of a whole sound, one row for each frame."""

    semitones: np.ndarray | None  # led evenly through the rests; None if it has no pitch
    presence: np.ndarray
    features: np.ndarray


class Target(NamedTuple):
    """The sound to move toward: mono, and without phases."""

    analysis: Analysis
    outline: Outline

    @classmethod
    def of(cls, chunks: Iterable[Analysis]) -> "Target":
        plain = [_without_waveform(chunk) for chunk in chunks]
        return cls(concatenate(plain), _outline(plain))


def morph_chunks(
    chunks: Iterable[Analysis], target: Target, amount: Amount, *, with_pitch: bool = True
) -> Iterator[Analysis]:
    """Consecutive chunks, at their own timing."""
    source = Spool(chunks)
    outline = _outline(source)
    positions = aligned_frames(outline.features, target.outline.features)

    def morphed(padded: Padded) -> tuple[Analysis, Move]:
        chunk, grid = padded.analysis, padded.analysis.grid
        rows = np.minimum(grid.start_frame + np.arange(grid.frame_count), len(positions) - 1)
        shares = amount_at(amount, grid.times_s())
        kept = 1 - ramp(shares, (0, WAVEFORM_AMOUNT))
        own = _without_waveform(chunk, kept)
        own_hz = own.voices[0].frequencies_hz[:, 0]
        semitones = hz_to_semitones(own_hz)
        if outline.semitones is not None:
            semitones += (1 - kept) * (outline.semitones[rows] - semitones)
        if target.outline.semitones is not None:
            pull = 1 - kept if outline.semitones is None else shares * with_pitch
            semitones += pull * (curve_at(target.outline.semitones, positions[rows]) - semitones)
        says = outline.presence[rows], curve_at(target.outline.presence, positions[rows])
        f0_hz = semitones_to_hz(semitones).astype(np.float32)
        other = _read(target.analysis, positions[rows], grid)
        blend = _with_waveform(_between(own, other, f0_hz, shares, says), chunk, kept)
        move = Move(
            replace(chunk, residual=blend.residual),
            np.arange(float(len(rows))),
            f0_hz / own_hz,
            1,
        )
        blend, first = section(blend, *padded[1:]), padded.start_frame - grid.start_frame
        return blend, move.within(slice(first, first + blend.grid.frame_count))

    return across_seams(source, morphed, margin_frames=_MARGIN_FRAMES)


def _without_waveform(chunk: Analysis, kept: np.ndarray | float = 0.0) -> Analysis:
    """What the harmonics' wavering phases held of the noise goes back to it, unless `kept`."""
    voice, noise = chunk.voices[0] if len(chunk.voices) == 1 else None, chunk.noise
    if not isinstance(voice, Harmonics):
        raise OptionError("a morph needs one voice of harmonics; analyse in harmonic mode")
    if voice.phases_rad is not None:
        share, carried = noise_without_phases(voice, chunk)
        lost = np.reshape(1 - kept, (-1, 1)).astype(np.float32)
        voice = replace(voice, phases_rad=None).scaled(np.sqrt(1 - lost * share))
        magnitudes = np.hypot(noise.magnitudes, np.sqrt(lost) * carried.magnitudes)
        noise = replace(noise, magnitudes=magnitudes)
    return replace(chunk, voices=(voice,), noise=noise, residual=None, subharmonics=None)


def _with_waveform(blend: Analysis, own: Analysis, kept: np.ndarray) -> Analysis:
    """Give each frame that share of the input's phases and residual, which keep attacks sharp."""
    (voice,), (recorded,), grid = blend.voices, own.voices, own.grid
    assert isinstance(voice, Harmonics) and isinstance(recorded, Harmonics)
    if recorded.phases_rad is not None:
        cycles, count = frame_cycles(voice.f0_hz, grid), voice.distribution.shape[-1]
        moved = move_harmonics(recorded, grid, voice.f0_hz / recorded.f0_hz, 1.0)
        steady = pad_partials(steady_phasors(moved, cycles)[..., :count], count)
        steady *= kept[:, None] / (np.abs(steady) + np.float32(1e-30))
        sines = np.complex64(-1j) * (1 - kept[:, None])
        blend = replace(
            blend, voices=(replace(voice, phases_rad=on_carrier(steady + sines, cycles)),)
        )
    if own.subharmonics is not None:
        blend = replace(blend, subharmonics=own.subharmonics * kept[:, None])
    if own.residual is None:
        return blend
    gains = curve_at(kept, grid.positions())
    noise = np.sqrt(1 - gains**2) * render_noise(blend.noise, grid, 0)
    return replace(blend, residual=Audio(gains * own.residual.samples + noise, grid.sample_rate))


def _outline(chunks: Iterable[Analysis]) -> Outline:
    parts = []
    for chunk, own in with_own_frames(chunks):
        rate = chunk.grid.sample_rate
        tonal = partials_as_noise(chunk.voices[0], np.ones(1), rate).magnitudes
        powers = (np.square(tonal) + np.square(chunk.noise.magnitudes)).mean(axis=0)
        bands = np.searchsorted(_ALIGNED_BANDS_HZ, noise_band_hz(rate), "right") - 1
        grouped = powers * band_widths_hz(rate) @ np.eye(len(_ALIGNED_BANDS_HZ))[bands]
        rows = np.column_stack([hz_to_semitones(chunk.f0_hz), chunk.confidence, grouped])
        parts.append(rows[:own].astype(np.float32))
    rows = np.concatenate(parts)
    semitones, voiced, powers = rows[:, 0], rows[:, 1] >= VOICED_CONFIDENCE, rows[:, 2:]
    level_db = to_loudness_db(powers.sum(axis=1))
    balance_db = np.maximum(to_loudness_db(powers) - level_db[:, None], -_LEVEL_RANGE_DB)
    level_db -= np.percentile(level_db, 98)
    loud = ramp(level_db, (-_LEVEL_RANGE_DB, 0))
    balance_db -= np.average(balance_db, axis=0, weights=loud + 1e-6)
    led, leaps = None, np.zeros(len(rows))
    if voiced.any():
        led = np.interp(np.arange(len(rows)), np.flatnonzero(voiced), semitones[voiced])
        leaps = np.tanh(np.square(3 * gaussian_filter1d(led, 3, order=1)))
    rises = np.tanh(10 * np.maximum(gaussian_filter1d(loud, 2, order=1), 0))
    # Attacks and changes of pitch both mark the start of a note.
    starts = gaussian_filter1d(np.maximum(rises, leaps * voiced), 2)
    features = np.column_stack(
        [2 * loud, 0.7 * voiced, 4 * starts, balance_db * loud[:, None] / 60]
    )
    return Outline(led, ramp(level_db, _PRESENT_DB), features.astype(np.float32))


def _read(other: Analysis, positions: np.ndarray, grid: TimeGrid) -> Analysis:
    """The other sound at these frames, on this grid."""
    first = min(int(positions.min()), other.grid.frame_count - 2)
    rows, positions = slice(first, int(positions.max()) + 2), positions - first
    (voice,), bands = other.voices, len(noise_band_hz(grid.sample_rate))
    assert isinstance(voice, Harmonics)
    amplitudes = rows_at(voice.amplitude[:, rows, None] * voice.distribution[:, rows], positions)
    powers = rows_at(np.square(other.noise.magnitudes[:, rows, :bands]), positions)
    f0_hz, confidence = (curve_at(x[rows], positions) for x in (voice.f0_hz, other.confidence))
    voices = (Harmonics.from_amplitudes(f0_hz, amplitudes),)
    return Analysis(grid, f0_hz, confidence, voices, Noise(pad_partials(np.sqrt(powers), bands)))


def _between(
    own: Analysis,
    other: Analysis,
    f0_hz: np.ndarray,
    shares: np.ndarray,
    says: tuple[np.ndarray, np.ndarray],
) -> Analysis:
    """Loudness and tone are blended apart, so that a sound is never thinner halfway."""
    rate, weights = own.grid.sample_rate, (1 - shares, shares)
    pulls = [weight * (say + 1e-3) for weight, say in zip(weights, says, strict=True)]
    pulls = [(pull / sum(pulls)).astype(np.float32)[:, None] for pull in pulls]
    powers = [channel_powers(each).astype(np.float64) + 1e-30 for each in (own, other)]
    tones, noises = [], []
    for each, power, away in zip((own, other), powers, weights[::-1], strict=True):
        (voice,), scale = each.voices, (power**-0.5).astype(np.float32)[..., None]
        assert isinstance(voice, Harmonics)
        tones.append(move_harmonics(voice, own.grid, f0_hz / voice.f0_hz, 1.0).amplitudes * scale)
        noises.append(
            blur_noise(each.noise, rate, voice.f0_hz, np.minimum(4 * away, 1)).magnitudes * scale
        )
    count = max(tone.shape[-1] for tone in tones)
    amplitudes = _blended([pad_partials(tone, count) for tone in tones], pulls)
    blend = replace(
        own,
        f0_hz=f0_hz,
        confidence=pulls[0][:, 0] * own.confidence + pulls[1][:, 0] * other.confidence,
        voices=(Harmonics.from_amplitudes(f0_hz, amplitudes),),
        noise=replace(own.noise, magnitudes=_blended(noises, pulls)),
    )
    places = np.sqrt(powers[0] / powers[0].mean(axis=0))  # The channels keep their balance.
    levels = places * _blended([np.sqrt(power.mean(axis=0)) for power in powers], list(weights))
    gains = (levels / np.sqrt(channel_powers(blend) + 1e-12)).astype(np.float32)[..., None]
    return replace(
        blend,
        voices=(Harmonics.from_amplitudes(f0_hz, amplitudes * gains),),
        noise=replace(blend.noise, magnitudes=blend.noise.magnitudes * gains),
    )


def _blended(amplitudes: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    first, second = (w * each**_EXPONENT for each, w in zip(amplitudes, weights, strict=True))
    return np.asarray((first + second) ** (1 / _EXPONENT))
