"""Where each frame goes when a sound is stretched.

Every attack, and every half second that has none near it, lands exactly at its stretched time.
Between those anchors steady sound gives most, consonants less, and attacks not at all.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from resine.core.analysis import Analysis
from resine.core.bands import noise_band_hz
from resine.dsp.describe.powers import noise_band_power, tonal_power

REACH_FRAMES = 300  # A frame's place depends on nothing further away.

_ANCHOR_FRAMES = 100
_SURROUNDING_FRAMES = 101
_RISE_FRAMES = 2  # to either side of an attack
_ATTACK_RISE = 10 ** (8 / 10)
_AUDIBLE = 10 ** (-40 / 10)  # of the loudest power around
_ATTACK_FRAMES = (4, 8)  # that keep their pace, before and after
_HISS_HZ = 1500.0
_CONSONANT_GIVE = 0.3
_LONGEST_CONSONANT_FRAMES = 40
_MOST_UNEVEN = 3.0  # No frame is stretched more, or squeezed more, than this beyond the factor.


def stretched_frames(analysis: Analysis, factor: float) -> np.ndarray:
    """Each frame's new place, in fractional frames from the start of the recording."""
    noise_power = noise_band_power(analysis)
    noise = noise_power.sum(axis=1)
    total = noise + tonal_power(analysis)
    hiss = noise_power[:, noise_band_hz(analysis.grid.sample_rate) > _HISS_HZ].sum(axis=1)
    floor = _AUDIBLE * maximum_filter1d(total, _SURROUNDING_FRAMES) + 1e-30
    attacks = _find_attacks(np.stack([total, hiss]) + floor)

    give = 1 - (1 - _CONSONANT_GIVE) * noise / (total + 10 * floor)
    for offset in range(-_ATTACK_FRAMES[0] - 1, _ATTACK_FRAMES[1] + 1):
        give[np.clip(attacks + offset, 0, len(give) - 1)] = 0
    give = gaussian_filter1d(give, 1.0)[:-1] + 1e-6

    frames = analysis.grid.start_frame + np.arange(len(total))
    is_anchor = np.zeros(len(total), bool)
    is_anchor[attacks] = True
    is_anchor |= (frames % _ANCHOR_FRAMES == 0) & ~maximum_filter1d(is_anchor, _ANCHOR_FRAMES)
    if analysis.mode == "harmonic":
        is_anchor[_leading_consonants(attacks, noise > total / 2)] = False
    is_anchor[0] = True
    lengths = _share_out(give, np.flatnonzero(is_anchor[:-1]), factor)
    return factor * frames[0] + np.concatenate([[0], np.cumsum(lengths)])


def _find_attacks(powers: np.ndarray) -> np.ndarray:
    """The frames where any of [measures, frames] rises sharply."""
    padded = np.pad(powers, ((0, 0), (_RISE_FRAMES, _RISE_FRAMES)), "edge")
    before, after = padded[:, : -2 * _RISE_FRAMES], padded[:, 2 * _RISE_FRAMES :]
    # In decibels the faint lead-in of an attack would look steeper than the attack itself.
    rises = np.where(after > _ATTACK_RISE * before, np.sqrt(after) - np.sqrt(before), 0).sum(axis=0)
    near = np.flatnonzero((rises > 0) & (rises == maximum_filter1d(rises, sum(_ATTACK_FRAMES) + 5)))
    # Several frames see a sudden rise about equally; the attack is its steepest step.
    steps = np.diff(np.sqrt(padded).sum(axis=0), prepend=np.inf)
    offsets = np.arange(1 - _RISE_FRAMES, _RISE_FRAMES + 1)
    return near + offsets[steps[near[:, None] + _RISE_FRAMES + offsets].argmax(axis=1)]


def _leading_consonants(attacks: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """A syllable is on time when its vowel is, so the consonant before it may start late."""
    hisses = noisy[np.minimum(attacks + _ATTACK_FRAMES[0], len(noisy) - 1)]
    leads = hisses[:-1] & ~hisses[1:] & (np.diff(attacks) < _LONGEST_CONSONANT_FRAMES)
    return attacks[:-1][leads]


def _share_out(give: np.ndarray, starts: np.ndarray, factor: float) -> np.ndarray:
    """The new length of each step between frames; from each start on they average `factor`."""
    counts = np.diff(starts, append=len(give))
    mean_give = np.repeat(np.add.reduceat(give, starts) / counts, counts)
    uneven = (factor - 1) * (give / mean_give - 1)
    allowed = factor * np.where(uneven > 0, _MOST_UNEVEN - 1, 1 - 1 / _MOST_UNEVEN)
    excess = np.abs(uneven) / allowed if factor < 1 else np.maximum(uneven, 0) / allowed
    return factor + uneven / np.repeat(np.maximum(np.maximum.reduceat(excess, starts), 1), counts)
