"""The lead of a mix: its pitch, and its sound."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.analysis import Pitch
from resine.core.audio import Audio
from resine.core.chunks import section_grid, windows
from resine.dsp.spectra import add_spectra, centred_hann, fft_size, short_time_spectra
from resine.inference.model import Model
from resine.inference.pitch import RangeHz
from resine.inference.survey import survey


def follow_lead(blocks: Iterable[Audio], lead_model: Model, range_hz: RangeHz) -> Pitch:
    """Every 5 ms, and unvoiced in the rests."""
    return survey(blocks, lead_model, range_hz).pitch


def has_lead(pitch: Pitch) -> bool:
    cents = np.abs(np.diff(1200 * np.log2(pitch.f0_hz)))[pitch.voiced[1:]]
    return bool(pitch.voiced.mean() > 0.1 and np.median(cents) > 1.5)


def take_lead(blocks: Iterable[Audio], pitch: Pitch, lead_model: Model) -> Iterator[Audio]:
    """The spectrum near the pitch's harmonics."""
    for window in windows(blocks, margin_s=1):
        grid, lead = window.grid, np.zeros_like(window.samples)
        frames = np.minimum(grid.start_frame + np.arange(grid.frame_count), len(pitch.f0_hz) - 1)
        f0_hz, voiced = pitch.f0_hz[frames[::4], None], pitch.voiced[frames[::4], None]
        hann, centres = centred_hann(0.08, grid.sample_rate), grid.nearest_samples()[::4]
        hz = np.fft.rfftfreq(size := fft_size(len(hann)), 1 / grid.sample_rate)
        mask = voiced * (np.abs(hz - np.maximum(np.rint(hz / f0_hz), 1) * f0_hz) < 25) / 1.5
        for source, target in zip(window.samples, lead, strict=True):
            add_spectra(
                short_time_spectra(source, centres, hann, size) * mask, centres, hann, target
            )
        own = section_grid(grid, window.start_frame, window.stop_frame)
        first = own.start_sample - grid.start_sample
        yield Audio(lead[:, first : first + own.sample_count], grid.sample_rate)
