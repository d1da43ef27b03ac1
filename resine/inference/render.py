"""From an analysis to audio. Only the controls are used, unless it holds a residual."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Voice, pad_partials
from resine.core.audio import Audio
from resine.core.chunks import section_grid, with_context
from resine.core.errors import OptionError
from resine.core.grid import TimeGrid
from resine.dsp.attacks import sharpen_attacks
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.subharmonics import subharmonics_of
from resine.dsp.render.noise import render_noise
from resine.dsp.render.room import Reverberator
from resine.dsp.render.voices import render_voice
from resine.dsp.sinusoids.tracks import relinked

_MARGIN_FRAMES = 20  # longer than a filtered grain of noise, or an attack's lead-in, reaches


class Stems(NamedTuple):
    """The two parts whose sum is the sound."""

    tonal: Audio
    noise: Audio

    def mix(self) -> Audio:
        return Audio(self.tonal.samples + self.noise.samples, self.tonal.sample_rate)


def render(analysis: Analysis, *, seed: int = 0) -> Audio:
    """Synthesize the sound from its controls alone, and its residual if one was kept.

    Args:
        analysis: The controls.
        seed: The same seed gives the same noise.

    Example:
        >>> resine.render(analysis).duration_s
        1.0
    """
    return next(render_blocks([analysis], seed=seed))


def render_blocks(chunks: Iterable[Analysis], *, seed: int = 0) -> Iterator[Audio]:
    return (stems.mix() for stems in render_chunks(chunks, seed=seed))


def render_chunks(chunks: Iterable[Analysis], *, seed: int = 0) -> Iterator[Stems]:
    """Render consecutive chunks without seams. The pieces are not cut where the chunks are."""
    reached: dict[int, np.ndarray] = {}  # cycles of each voice without phases, at the last seam
    reverbs: list[Reverberator] = []  # one for each stem
    for analysis, start_frame, stop_frame in with_context(relinked(chunks), _MARGIN_FRAMES):
        grid = analysis.grid
        tonal = np.zeros((analysis.channel_count, grid.sample_count), np.float32)
        for index, voice in enumerate(_sounding_voices(analysis)):
            start_cycles = np.zeros(1)
            if voice.phases_rad is None:
                cycles = _running_cycles(voice, grid)
                start_cycles = np.zeros(cycles.shape[1])
                if index in reached:
                    start_cycles = pad_partials(reached[index], cycles.shape[1])
                    start_cycles = start_cycles - cycles[start_frame - grid.start_frame]
                if stop_frame is not None:
                    reached[index] = (start_cycles + cycles[stop_frame - grid.start_frame]) % 1
            if (voice.amplitude if isinstance(voice, Harmonics) else voice.amplitudes).any():
                tonal += render_voice(voice, grid, start_cycles)
        own = section_grid(grid, start_frame, stop_frame)
        first = own.start_sample - grid.start_sample
        if analysis.residual is None:
            noise = render_noise(analysis.noise, grid, seed)
        elif (noise := analysis.residual.samples.copy()).shape != tonal.shape:
            raise OptionError(f"the residual must have shape {tonal.shape}, not {noise.shape}")
        if analysis.attacks is not None:
            sharpen_attacks([tonal, noise], analysis.attacks, grid)
        parts = [part[:, first : first + own.sample_count] for part in (tonal, noise)]
        if analysis.room is not None:
            reverbs = reverbs or [Reverberator(analysis.room, grid.sample_rate) for _ in parts]
            parts = [reverb(part) for reverb, part in zip(reverbs, parts, strict=True)]
        yield Stems(*(Audio(part, grid.sample_rate) for part in parts))


def _running_cycles(voice: Voice, grid: TimeGrid) -> np.ndarray:
    """[frames, oscillators] cycles completed."""
    tracks = voice.f0_hz[None] if isinstance(voice, Harmonics) else voice.frequencies_hz.T
    return np.column_stack([frame_cycles(track, grid) for track in tracks])


def _sounding_voices(analysis: Analysis) -> list[Voice]:
    voices, shares = list(analysis.voices), analysis.subharmonics
    if analysis.residual is None and shares is not None and shares.any():
        voices += [subharmonics_of(each, shares) for each in voices if isinstance(each, Harmonics)]
    return voices
