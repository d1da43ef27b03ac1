"""A lead is looked for in the middle of the stereo, and put back where it stood."""

import numpy as np

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.lead.harmonics import add_step_spectra, step_spectra
from resine.dsp.sliding import running_mean
from resine.dsp.spectra import power

_PAN_REACH_FRAMES = FRAME_RATE_HZ * 3 // 4
_SILENT = np.float32(1e-20)


def middle(samples: np.ndarray) -> np.ndarray:
    """The mean of [channels, samples], in which no channel cancels another."""
    return _polarities(samples) @ samples / np.float32(len(samples))


def placed(lead: np.ndarray, samples: np.ndarray, mono: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """The lead of `mono`, the mix's middle, in each channel as loud as it is found there."""
    if len(samples) == 1:
        return lead[None]
    starts = np.minimum(grid.nearest_samples(), len(lead) - 1)
    found = np.stack(
        [running_mean(np.add.reduceat(row * lead, starts), _PAN_REACH_FRAMES) for row in samples]
    )
    polarities = _polarities(samples)[:, None]
    found = np.maximum(found * polarities, 0) + _SILENT
    gains = polarities * found / found.mean(axis=0)
    positions, frames = grid.positions(), np.arange(len(starts))
    panned = np.stack(
        [np.interp(positions, frames, row).astype(np.float32) * lead for row in gains]
    )
    _add_width(panned, lead, samples, mono, polarities, grid)
    return panned


def _add_width(
    panned: np.ndarray,
    lead: np.ndarray,
    samples: np.ndarray,
    mono: np.ndarray,
    polarities: np.ndarray,
    grid: TimeGrid,
) -> None:
    """Where the lead fills the middle, the sides are its echoes and doubles, up to its level."""
    rest = (samples - panned) * polarities
    sides = [step_spectra(row, grid) for row in rest - rest.mean(axis=0)]
    own, whole = (power(step_spectra(each, grid)) for each in (lead, mono))
    side_power = sum(map(power, sides)) / np.float32(len(sides))
    shares = own / np.maximum(whole, own + _SILENT) * (own / np.maximum(side_power, own + _SILENT))
    for spectra, polarity, channel in zip(sides, polarities, panned, strict=True):
        add_step_spectra(spectra * (shares * polarity), grid, channel)


def _polarities(samples: np.ndarray) -> np.ndarray:
    """-1 for a channel that is mostly the first one upside down, and otherwise 1."""
    products = samples @ samples.T
    opposed = products[0] < -0.5 * np.sqrt(products[0, 0]) * np.sqrt(np.diag(products))
    return np.where(opposed, -1, 1).astype(np.float32)
