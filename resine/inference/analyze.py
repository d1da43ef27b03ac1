"""From audio to an analysis."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from resine.core.analysis import (
    Analysis,
    Mode,
    Pitch,
    Residual,
)
from resine.core.audio import Audio
from resine.core.chunks import ANALYSIS_MARGIN_S, section, windows
from resine.dsp.attacks import find_attacks
from resine.dsp.dc_offset import remove_offset
from resine.dsp.ends import continued, steadied
from resine.inference.controls import find_harmonics, find_sinusoids
from resine.inference.model import Model


def analyze_chunks(
    blocks: Iterable[Audio],
    pitch: Pitch,
    mode: Mode,
    model: Model,
    residual: Residual,
    *,
    in_full: bool = False,
    with_noise: bool = True,
) -> Iterator[Analysis]:
    """Consecutive chunks of a recording's analysis, along its pitch on the 5 ms frames.

    Beside a kept residual the sinusoids are coarse, unless they are asked for `in_full`. Harmonic
    mode can do without the noise, which the residual then stands in for.
    """
    if mode == "harmonic":
        model.check_finds_pitch()
    is_kept, carrier_hz = residual == "keep", steadied(pitch.f0_hz)
    for recorded in windows(blocks, kept=is_kept, margin_s=ANALYSIS_MARGIN_S):
        own = recorded.grid
        window = recorded._replace(samples=remove_offset(recorded.samples, own.sample_rate))
        samples, grid = continued(window)
        frames = grid.start_frame + np.arange(grid.frame_count)
        f0_hz, confidence = (x.take(frames, mode="clip") for x in (pitch.f0_hz, pitch.confidence))
        if mode == "harmonic":
            along_hz = carrier_hz.take(frames, mode="clip")
            parts = find_harmonics(samples, along_hz, confidence, grid, model, with_noise)
        else:
            parts = find_sinusoids(samples, grid, model, coarse=is_kept and not in_full)
        found = Analysis(
            grid, f0_hz, confidence, (parts.voice,), parts.noise, subharmonics=parts.subharmonics
        )
        tonal = parts.tonal[:, own.start_sample - grid.start_sample :][:, : own.sample_count]
        found = replace(
            section(found, own.start_frame, sample_count=own.sample_count),
            attacks=find_attacks(window.samples, own),
            residual=Audio(recorded.samples - tonal, own.sample_rate) if is_kept else None,
        )
        yield section(found, window.start_frame, window.stop_frame)
