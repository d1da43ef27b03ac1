"""Whether a harmonic analysis was made of several notes at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from resine.core.analysis import Analysis, Harmonics, pad_partials
from resine.core.bands import noise_band_hz
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.describe.powers import noise_band_power, tonal_power
from resine.dsp.phasors import to_phasors
from resine.dsp.sliding import mean_around, minimum_around

POLYPHONY_WARNING = (
    "this sounds like several notes at once, and harmonic mode follows only one; "
    "try --mode sinusoidal"
)

_STEP_FRAMES = 10
_LASTING_FRAMES = 41
_NEIGHBOUR_BANDS = 4
_NOTES_HZ = (80.0, 4000.0)
_BAND_COUNT = 48  # reaches `_NEIGHBOUR_BANDS` past the highest note
_STRAY_SHARE = 10 ** (-24 / 10)
_MISTUNED_SHARE = 10 ** (-9 / 10)
_MISTUNED = 0.012  # of a harmonic's frequency
_HELD = 2 ** (1 / 12)
_LOW_HARMONICS = 24
_MISSING_SHARE = 10 ** (-30 / 10)
_HIGHEST_ROOT_HZ = 140.0
_LOUD = 10 ** (-20 / 10)  # of the loudest frame
_LEAST_SHARE, _LEAST_STEPS = 0.28, 8


@dataclass
class PolyphonyCheck:
    """Counts the loud moments of a stream, and those that sound like chords."""

    loud: int = 0
    chordal: int = 0

    @property
    def found(self) -> bool:
        return self.chordal >= max(_LEAST_SHARE * self.loud, _LEAST_STEPS)

    def add(self, analysis: Analysis) -> None:
        if len(analysis.voices) != 1 or not isinstance(voice := analysis.voices[0], Harmonics):
            return
        bands = noise_band_power(analysis)
        frames = np.arange(len(bands))
        total = mean_around(tonal_power(analysis) + bands.sum(axis=1), frames, _LASTING_FRAMES)
        moments = _STEP_FRAMES * np.flatnonzero(total[::_STEP_FRAMES] > _LOUD * total.max())
        # A minimum over time ignores the short bursts of noise at the edges of syllables.
        smoothed = mean_around(bands[:, :_BAND_COUNT], frames, _STEP_FRAMES + 1)
        lasting = minimum_around(smoothed, moments, _LASTING_FRAMES - _STEP_FRAMES)
        stray = _peak_power(lasting, analysis.grid.sample_rate) > _STRAY_SHARE * total[moments]
        stray |= _mistuned_power(voice, moments) > _MISTUNED_SHARE * total[moments]
        self.loud += len(moments)
        self.chordal += int((stray | _is_common_root(voice, moments)).sum())


def warning_of_chords(chunks: Iterable[Analysis], warnings: list[str]) -> Iterator[Analysis]:
    """Pass the chunks on, and add a warning at the end if they sound like chords."""
    check = PolyphonyCheck()
    for chunk in chunks:
        check.add(chunk)
        yield chunk
    if check.found:
        warnings.append(POLYPHONY_WARNING)


def _peak_power(bands: np.ndarray, sample_rate: int) -> np.ndarray:
    """The notes that the voice leaves out show as lasting peaks in the noise."""
    band_hz = noise_band_hz(sample_rate)
    notes = np.flatnonzero((band_hz > _NOTES_HZ[0]) & (band_hz < _NOTES_HZ[1]))
    around = notes[:, None] + np.arange(-_NEIGHBOUR_BANDS, _NEIGHBOUR_BANDS + 1)
    medians = np.sort(bands.take(around, axis=1, mode="clip"))[..., _NEIGHBOUR_BANDS]
    return np.maximum(bands[:, notes] - 2 * medians, 0).sum(axis=1)


def _mistuned_power(voice: Harmonics, frames: np.ndarray) -> np.ndarray:
    """Other notes that lie near harmonics are taken for them, but keep drifting away."""
    if voice.phases_rad is None:
        return np.zeros(len(frames))
    low = np.s_[..., :_LOW_HARMONICS]
    powers = np.square(voice.amplitude[..., None] * voice.distribution[low])[:, 1:]
    numbers = np.arange(1, powers.shape[-1] + 1, dtype=np.float32)
    steps_rad = np.float32(2 * np.pi / FRAME_RATE_HZ) * voice.f0_hz
    expected_rad = (steps_rad[1:] + steps_rad[:-1])[:, None] * (numbers / 2)
    turns = to_phasors(powers, np.diff(voice.phases_rad[low], axis=1) - expected_rad).sum(axis=0)
    hops = np.minimum(frames, len(turns) - 1)
    lasting = mean_around(turns.view(np.float32), hops, _LASTING_FRAMES // 2)
    sizes, drifts_rad = np.abs(lasting.view(np.complex64)), np.angle(lasting.view(np.complex64))
    mistuned = np.abs(drifts_rad) > _MISTUNED * steps_rad[hops + 1, None] * numbers
    lowest_hz = minimum_around(voice.f0_hz, frames, _LASTING_FRAMES)
    highest_hz = -minimum_around(-voice.f0_hz, frames, _LASTING_FRAMES)
    held = highest_hz < _HELD * lowest_hz  # In speech they drift for other reasons.
    return (sizes * mistuned).sum(axis=1) / (2 * len(powers)) * (held & (hops == frames))


def _is_common_root(voice: Harmonics, frames: np.ndarray) -> np.ndarray:
    """A consonant chord passes for a low note that lacks harmonics 1 and 7, or all of 1 to 5."""
    powers = np.square(voice.distribution[:, frames]).sum(axis=0)
    low = pad_partials(powers[:, :7], 7)
    missing = np.minimum(low[:, 0] + low[:, 6], low[:, :5].sum(axis=1))
    return (missing < _MISSING_SHARE * powers.sum(axis=1)) & (
        voice.f0_hz[frames] < _HIGHEST_ROOT_HZ
    )
