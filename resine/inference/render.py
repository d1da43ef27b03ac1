"""From an analysis to audio. Only the controls are used."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Noise, Voice, pad_partials
from resine.core.audio import Audio
from resine.core.chunks import section_grid, with_context
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.phasors import to_phasors
from resine.dsp.render.excitation import excitation
from resine.dsp.render.noise_filter import filter_noise
from resine.dsp.render.oscillators import (
    render_grains,
    render_harmonics,
    render_running,
    running_harmonic_phases,
)
from resine.dsp.render.room import Reverberator
from resine.dsp.sinusoids.tracks import relinked

_MARGIN_FRAMES = 8  # longer than a filtered grain of noise reaches


class Stems(NamedTuple):
    """The two parts whose sum is the sound."""

    tonal: Audio
    noise: Audio

    def mix(self) -> Audio:
        return Audio(self.tonal.samples + self.noise.samples, self.tonal.sample_rate)


def render(analysis: Analysis, *, seed: int = 0) -> Audio:
    """Synthesize the sound from its controls alone.

    Args:
        analysis: The controls.
        seed: The same seed gives the same noise.

    Example:
        >>> resine.render(analysis).duration_s
        1.0
    """
    return next(render_chunks([analysis], seed=seed)).mix()


def render_chunks(chunks: Iterable[Analysis], *, seed: int = 0) -> Iterator[Stems]:
    """Render consecutive chunks without seams. The pieces are not cut where the chunks are."""
    reached: dict[int, np.ndarray] = {}  # cycles of each voice without phases, at the last seam
    reverbs: list[Reverberator] = []  # one for each stem
    for analysis, start_frame, stop_frame in with_context(relinked(chunks), _MARGIN_FRAMES):
        grid = analysis.grid
        tonal = np.zeros((analysis.channel_count, grid.sample_count), np.float32)
        for index, voice in enumerate(analysis.voices):
            start_cycles = np.zeros(1)
            if voice.phases_rad is None:
                cycles = _running_cycles(voice, grid)
                start_cycles = np.zeros(cycles.shape[1])
                if index in reached:
                    start_cycles = pad_partials(reached[index], cycles.shape[1])
                    start_cycles = start_cycles - cycles[start_frame - grid.start_frame]
                if stop_frame is not None:
                    reached[index] = (start_cycles + cycles[stop_frame - grid.start_frame]) % 1
            tonal += _render_voice(voice, grid, start_cycles)
        own = section_grid(grid, start_frame, stop_frame)
        first = own.start_sample - grid.start_sample
        noise = _render_noise(analysis.noise, grid, seed)
        parts = [part[:, first : first + own.sample_count] for part in (tonal, noise)]
        if analysis.room is not None:
            reverbs = reverbs or [Reverberator(analysis.room, grid.sample_rate) for _ in parts]
            parts = [reverb(part) for reverb, part in zip(reverbs, parts, strict=True)]
        yield Stems(*(Audio(part, grid.sample_rate) for part in parts))


def _running_cycles(voice: Voice, grid: TimeGrid) -> np.ndarray:
    """[frames, oscillators] cycles completed."""
    tracks = voice.f0_hz[None] if isinstance(voice, Harmonics) else voice.frequencies_hz.T
    return np.column_stack([frame_cycles(track, grid) for track in tracks])


def _render_voice(voice: Voice, grid: TimeGrid, start_cycles: np.ndarray) -> np.ndarray:
    amplitudes, phases_rad = voice.amplitudes, voice.phases_rad
    if isinstance(voice, Harmonics):
        if phases_rad is None:
            count = amplitudes.shape[-1]
            phases_rad = running_harmonic_phases(voice.f0_hz, count, grid, start_cycles[0])
        phasors = to_phasors(amplitudes, phases_rad)
        return np.stack([render_harmonics(voice.f0_hz, row, grid) for row in phasors])
    hz = voice.frequencies_hz
    if phases_rad is None:
        return np.stack([render_running(hz, row, grid, start_cycles) for row in amplitudes])
    return np.stack([render_grains(hz, row, grid) for row in to_phasors(amplitudes, phases_rad)])


def _render_noise(noise: Noise, grid: TimeGrid, seed: int) -> np.ndarray:
    """Each channel takes its correlated share from channel 0's noise, and the rest from its own."""
    shared = excitation(grid, seed)
    channels = [filter_noise(shared, noise.magnitudes[0], grid)]
    for channel in range(1, len(noise.magnitudes)):
        magnitudes, own = noise.magnitudes[channel], excitation(grid, seed, channel)
        if noise.correlation is None:
            channels.append(filter_noise(own, magnitudes, grid))
        else:
            correlation = noise.correlation[channel]
            rest = np.sqrt(np.maximum(1 - np.square(correlation), 0))
            common = filter_noise(shared, magnitudes * correlation, grid)
            channels.append(common + filter_noise(own, magnitudes * rest, grid))
    return np.stack(channels)
