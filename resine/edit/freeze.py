"""Holding one moment of a sound, which then goes on where it left off."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis, Noise, Voice
from resine.core.audio import Audio
from resine.core.chunks import section, spans, with_context
from resine.core.errors import OptionError
from resine.core.grid import (
    FRAME_RATE_HZ,
    TimeGrid,
    first_sample,
    grid_between,
    whole_sample_frames,
)
from resine.core.notes import note_frames
from resine.core.semitones import hz_to_semitones
from resine.dsp.attacks import RISE_DB
from resine.dsp.describe.powers import tonal_power
from resine.dsp.notes.line import line_notes
from resine.dsp.notes.traits import find_vibrato
from resine.dsp.render.noise import render_noise
from resine.dsp.wander import wander
from resine.edit.voices import kind_of, with_tracked_voices

_CONTEXT_FRAMES = 100
_BLOCK_FRAMES, _MARGIN_FRAMES = 10 * FRAME_RATE_HZ, 10
_EASING_FRAMES, _NOISE_FRAMES = 16, 4
_RESIDUAL_FADE_S = 0.01
_LEAST_VIBRATO_FRAMES = 60
_DRIFT_SEMITONES, _DRIFT_HZ = 0.04, (0.17, 0.41, 0.9)
_SHIMMER_DB, _SHIMMER_HZ, _SHIMMERS = 1.5, (0.3, 0.7, 1.7), 13


def held_frames(length_s: float, sample_rate: int) -> int:
    """Whole frames that are also whole samples, so that what follows is only moved."""
    grain = whole_sample_frames(sample_rate)
    return max(round(length_s * FRAME_RATE_HZ / grain), 1) * grain


def freeze_chunks(chunks: Iterable[Analysis], at_s: float, length_s: float) -> Iterator[Analysis]:
    """Consecutive chunks, with the moment at `at_s` held for `length_s`."""
    moment, added = round(at_s * FRAME_RATE_HZ), 0
    for chunk, start, stop in with_context(chunks, _CONTEXT_FRAMES):
        grid = chunk.grid
        if stop is None and not added:
            end_s = (grid.start_sample + grid.sample_count) / grid.sample_rate
            if at_s > end_s:
                raise OptionError(f"cannot freeze at {at_s:g} s; the sound ends at {end_s:.2f} s")
            moment = max(min(moment, grid.start_frame + grid.frame_count - 3), start)
        if not added and (stop is None or moment < stop):
            if moment > start:
                yield section(chunk, start, moment)
            start, added = moment, held_frames(length_s, grid.sample_rate)
            around = max(moment - _CONTEXT_FRAMES, grid.start_frame), moment + _CONTEXT_FRAMES
            yield from _Hold(section(chunk, *around), moment, added).chunks()
        own = section(chunk, start, stop)
        yield replace(own, grid=replace(own.grid, start_frame=start + added))


class _Hold:
    """Its first and last frames are the moment itself, phases included, so no seam clicks."""

    def __init__(self, around: Analysis, moment: int, frame_count: int) -> None:
        self._around, self._moment, self._count = with_tracked_voices(around), moment, frame_count
        self._row = moment - around.grid.start_frame
        frames = np.arange(frame_count + 1)
        inside = np.minimum(frames, frame_count - frames) / _EASING_FRAMES
        self._ease = np.sin(np.pi / 2 * np.minimum(inside, 1)) ** 2
        times_s = frames / FRAME_RATE_HZ
        semitones = self._vibrato(times_s) + _DRIFT_SEMITONES * wander(times_s, _DRIFT_HZ, 0)
        self._ratios = 2 ** (self._ease * semitones / 12)
        steps_s = (self._ratios[1:] + self._ratios[:-1]) / (2 * FRAME_RATE_HZ)
        self._run_s = np.append(0, np.cumsum(steps_s))  # times a frequency, its cycles so far

        # Partials carry some of the noise around them, which would whistle if it were held.
        powers, self._noisy_shares = np.square(around.noise.magnitudes), []
        for voice in self._around.voices:
            share = np.zeros(voice.frequencies_hz.shape, np.float32)
            if voice.phases_rad is not None:
                share, carried = kind_of(voice).noise_without_phases(voice, self._around)
                powers = powers + np.square(carried.magnitudes)
            self._noisy_shares.append(share[self._row])
        near = slice(max(self._row - _NOISE_FRAMES, 0), self._row + _NOISE_FRAMES + 1)
        self._noise_powers = powers[:, near].mean(axis=1, keepdims=True)

    def _vibrato(self, times_s: np.ndarray) -> np.ndarray:
        """The note's own, in semitones from the moment's pitch, going on in step."""
        around, row = self._around, self._row
        semitones = hz_to_semitones(around.f0_hz)
        struck = None if around.attacks is None else around.attacks[:, RISE_DB] > 0
        notes = line_notes(semitones, around.pitch.voiced, tonal_power(around), struck)
        own = next((x for x in map(note_frames, notes) if x.start <= row < x.stop), slice(0, 0))
        if around.mode != "harmonic" or own.stop - own.start < _LEAST_VIBRATO_FRAMES:
            return np.zeros_like(times_s)
        curve, window = semitones[own], np.hanning(own.stop - own.start)
        vibrato, centre = find_vibrato(curve), np.average(curve, weights=window)
        if not vibrato.is_regular:
            return np.zeros_like(times_s)
        since_s = (np.arange(own.start, own.stop) - row) / FRAME_RATE_HZ
        start_rad = np.angle(
            (curve - centre) * window @ np.exp(-2j * np.pi * vibrato.rate_hz * since_s)
        )
        cycles = round(vibrato.rate_hz * times_s[-1]) * times_s / times_s[-1]
        cycles += 0.1 * self._ease * wander(times_s, _DRIFT_HZ, 1)
        return np.asarray(
            centre - semitones[row] + vibrato.depth * np.cos(2 * np.pi * cycles + start_rad)
        )

    def chunks(self) -> Iterator[Analysis]:
        for wide, own in spans(self._count, _BLOCK_FRAMES, _MARGIN_FRAMES):
            first, stop = wide.start + own.start, min(wide.start + own.stop, self._count)
            block = self._block(wide.start, min(wide.stop, self._count))
            yield section(block, self._moment + first, self._moment + stop)

    def _block(self, first: int, last: int) -> Analysis:
        around, rate = self._around, self._around.grid.sample_rate
        grid = grid_between(self._moment + first, self._moment + last, rate)
        frames = np.minimum(first + np.arange(grid.frame_count), self._count)
        rows, ease = np.full(len(frames), self._row), self._ease[frames, None].astype(np.float32)
        powers = (1 - ease) * np.square(
            around.noise.magnitudes[:, rows]
        ) + ease * self._noise_powers
        correlation, shares = around.noise.correlation, around.subharmonics
        noise = Noise(np.sqrt(powers), None if correlation is None else correlation[:, rows])
        voices = zip(around.voices, self._noisy_shares, strict=True)
        return replace(
            around,
            grid=grid,
            f0_hz=(around.f0_hz[rows] * self._ratios[frames]).astype(np.float32),
            confidence=around.confidence[rows],
            voices=tuple(self._voice(voice, share, frames) for voice, share in voices),
            noise=noise,
            residual=around.residual and self._residual(noise, grid),
            attacks=None if around.attacks is None else np.zeros((len(frames), 2), np.float32),
            subharmonics=None if shares is None else shares[rows],
        )

    def _voice(self, voice: Voice, noisy_share: np.ndarray, frames: np.ndarray) -> Voice:
        hz, ease = voice.frequencies_hz[self._row].astype(np.float64), self._ease[frames, None]
        held = kind_of(voice).held(voice, self._row, self._ratios[frames].astype(np.float32))
        if voice.phases_rad is not None:
            # Each partial is bent by under half a cycle in all, to arrive at its own phase again.
            whole = hz * self._run_s[-1]
            cycles = np.outer(self._run_s[frames], hz)
            cycles += np.outer(frames / self._count, np.rint(whole) - whole)
            phases_rad = voice.phases_rad[:, self._row, None] + 2 * np.pi * (cycles % 1)
            held = replace(held, phases_rad=phases_rad.astype(np.float32))
        times_s = frames / FRAME_RATE_HZ
        shimmers = np.column_stack([wander(times_s, _SHIMMER_HZ, 2 + n) for n in range(_SHIMMERS)])
        gains_db = _SHIMMER_DB * ease * shimmers[:, np.arange(len(hz)) % _SHIMMERS]
        scaled: Voice = held.scaled(10 ** (gains_db / 20) * np.sqrt(1 - ease * noisy_share))
        return scaled

    def _residual(self, noise: Noise, grid: TimeGrid) -> Audio:
        """Fresh noise, which the recording's own residual fades out of and into."""
        assert self._around.residual is not None
        rate, recorded = grid.sample_rate, self._around.residual.samples
        samples, fade = render_noise(noise, grid, 0), _RESIDUAL_FADE_S * rate
        seam = first_sample(self._moment, rate)
        for edge in (seam, first_sample(self._moment + self._count, rate)):
            offsets = grid.start_sample + np.arange(grid.sample_count) - edge
            near = np.abs(offsets) < fade
            angles = np.pi / 2 * np.abs(offsets[near]) / fade
            own = recorded.take(
                seam - self._around.grid.start_sample + offsets[near], 1, mode="clip"
            )
            samples[:, near] = np.sin(angles) * samples[:, near] + np.cos(angles) * own
        return Audio(samples, rate)
