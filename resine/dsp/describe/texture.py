"""Whether a recording is a solo, a lead with some accompaniment, or chords.

The measure is the power of stray tones: lasting peaks that are neither harmonics of the tracked
pitch nor the echo of earlier ones. Only where that leaves doubt are the sounding keys counted.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from resine.core.semitones import is_mains_hum
from resine.dsp.jit import kernel
from resine.dsp.sinusoids.proposals import LOG_SCALE, LONG_PROMINENCE_FEATURE, Proposals
from resine.dsp.sliding import minimum_around

Texture = Literal["solo", "accompanied", "chords", "unpitched"]

PASSAGE_STEPS = 400  # of 20 ms; each passage is judged by itself

_LOWEST_HZ, _CELLS_PER_OCTAVE, _CELL_COUNT = 50.0, 48, 304  # to 4 kHz
_REACH_STEPS = 2  # The long window spans this much of the track to either side.
_HARMONIC_TOLERANCE, _LEAST_TOLERANCE_HZ, _MOST_TOLERANCE_OF_F0 = 0.02, 6.0, 0.2
_PROMINENT = LOG_SCALE * np.log(10 ** (10 / 20))
_LASTING_STEPS = 7
_ECHO_DECAY = 10 ** (-0.4 / 10)  # in each step: 20 dB a second, as in a large hall

# Stray tones, in dB against the whole passage.
_AUDIBLE_DB, _BAND_DB, _LOUD_DB, _PLAIN_DB = -25.0, -19.0, -12.0, -9.0
# Shares of the steps in which any key sounds.
_ALWAYS, _OFTEN, _SOMETIMES = 0.9, 0.45, 0.08
_LEADING_SHARE, _UNPITCHED_SHARE, _MISSING_FUNDAMENTAL = 0.75, 0.1, 10 ** (-20 / 10)
_BASS_HZ, _BASS_SHARE = (35.0, 90.0), 10 ** (-14 / 10)
_HEARD_PASSAGE = 10 ** (-25 / 10)  # of the loudest passage's power
_ACCOMPANIED_SHARE, _CHORDS_SHARE = 0.2, 0.5  # of the passages


class Powers(NamedTuple):
    """Of the long window's peaks: for each step, or summed over a passage."""

    total: np.ndarray
    lead: np.ndarray  # at harmonics of the tracked pitch
    fundamental: np.ndarray
    stray: np.ndarray
    bass: np.ndarray  # Drums and a bass give a band away where it plays few chords.


def measure_powers(proposals: Proposals, f0_hz: np.ndarray, voiced: np.ndarray) -> Powers:
    """From the peaks and the pitch track, both every 20 ms."""
    hz = np.ascontiguousarray(proposals.peak_hz[..., 0])
    powers, is_hum = np.square(proposals.peak_amplitudes[..., 0]), is_mains_hum(hz)
    is_tone = (proposals.features[..., LONG_PROMINENCE_FEATURE] > _PROMINENT) & ~is_hum
    lead = powers * _on_harmonics(hz, f0_hz, voiced)
    cells = np.rint(_CELLS_PER_OCTAVE * np.log2(np.maximum(hz, 1) / _LOWEST_HZ)).astype(np.int64)
    tones, others, echoes = _on_cells(cells, powers * is_tone, lead)

    steps = np.arange(len(hz))
    lasting = -minimum_around(-minimum_around(tones, steps, _LASTING_STEPS), steps, _LASTING_STEPS)
    others = np.minimum(others, lasting)
    bass = powers * ((hz > _BASS_HZ[0]) & (hz < _BASS_HZ[1]) & ~is_hum)
    parts = powers, lead, lead * (hz < 1.5 * f0_hz[:, None]), others * (others > echoes), bass
    return Powers(*(part.sum(axis=1) for part in parts))


@kernel
def _on_harmonics(hz: np.ndarray, f0_hz: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Whether each peak is a harmonic of the track, anywhere under its window."""
    found = np.zeros(hz.shape, np.bool_)
    for step in range(len(hz)):
        for near in range(max(step - _REACH_STEPS, 0), min(step + _REACH_STEPS + 1, len(hz))):
            f0 = f0_hz[near]
            for slot in range(hz.shape[1] * voiced[near]):
                miss_hz = abs(hz[step, slot] - max(np.rint(hz[step, slot] / f0), 1) * f0)
                tolerance_hz = max(_HARMONIC_TOLERANCE * hz[step, slot], _LEAST_TOLERANCE_HZ)
                found[step, slot] |= miss_hz < min(tolerance_hz, _MOST_TOLERANCE_OF_F0 * f0)
    return found


@kernel
def _on_cells(cells: np.ndarray, tones: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """[steps, cells] powers: of any tone nearby, of other tones, and of the lead's likely echo."""
    result = np.zeros((3, len(cells), _CELL_COUNT), np.float32)
    for step in range(len(cells)):
        for cell in range(_CELL_COUNT * (step > 0)):
            result[2, step, cell] = _ECHO_DECAY * result[2, step - 1, cell]
        for slot, cell in enumerate(cells[step]):
            if 0 < cell < _CELL_COUNT - 1:
                result[1, step, cell] += tones[step, slot] * (lead[step, slot] == 0)
                for near in range(cell - 1, cell + 2):
                    result[0, step, near] = max(result[0, step, near], tones[step, slot])
                    result[2, step, near] = max(result[2, step, near], lead[step, slot])
    return result


def passage_texture(powers: Powers, count_keys: Callable[[], np.ndarray]) -> Texture:
    """`count_keys` gives the number of notes in each step. It is slow, so it is asked in doubt."""
    total, lead, fundamental, stray, bass = (float(each.sum()) for each in powers)
    stray_db = 10 * np.log10(stray / (total + 1e-60) + 1e-9)
    is_crowded = stray_db > _BAND_DB and lead < _LEADING_SHARE * total
    has_bass = bass > _BASS_SHARE * total and lead < _LEADING_SHARE * total
    # A consonant chord passes for one low note without its fundamental.
    may_be_root = fundamental < _MISSING_FUNDAMENTAL * lead
    if stray_db > _PLAIN_DB or (is_crowded and has_bass):
        return "chords"
    if stray_db > _AUDIBLE_DB or may_be_root:
        counts = count_keys()
        two, three = ((counts >= n).sum() / max(counts.astype(bool).sum(), 1) for n in (2, 3))
        if two > _ALWAYS and (may_be_root or stray_db > _LOUD_DB):
            return "chords"
        if is_crowded and two > _OFTEN and three > _SOMETIMES:
            return "chords"
        if stray_db > _LOUD_DB or (stray_db > _AUDIBLE_DB and (two > _OFTEN or has_bass)):
            return "accompanied"
    return "unpitched" if lead < _UNPITCHED_SHARE * total else "solo"


def whole_texture(passages: Sequence[tuple[Texture, float]]) -> Texture:
    """From each passage's texture and mean power. Pauses have no say."""
    loudest = max(power for _, power in passages)
    heard = [texture for texture, power in passages if power >= _HEARD_PASSAGE * loudest]
    chords, accompanied = (heard.count(each) / len(heard) for each in ("chords", "accompanied"))
    if chords >= _CHORDS_SHARE:
        return "chords"
    if chords + accompanied >= _ACCOMPANIED_SHARE:
        return "accompanied"
    return "solo" if "solo" in heard else "unpitched"


def rules_out_solo(passages: Sequence[tuple[Texture, float]], growth: float) -> bool:
    """Whether it stays a mix if solo passages, no louder, make it `growth` times as long."""
    loudest = max(power for _, power in passages)
    rest: list[tuple[Texture, float]] = [("solo", loudest)] * math.ceil(
        len(passages) * (growth - 1)
    )
    return whole_texture([*passages, *rest]) in ("accompanied", "chords")
