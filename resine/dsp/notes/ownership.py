"""Each note's share of a spectrogram.

A note is modelled as a level that varies in time, times a fixed envelope over its harmonics, times
a lobe at each harmonic. Where notes share a harmonic, each is judged by the harmonics and the
moments that it has to itself.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from resine.core.notes import Note
from resine.core.semitones import semitones_to_hz
from resine.dsp.interpolation import ramp
from resine.dsp.pitch.viterbi import best_states

WINDOW_S, HOPS_PER_WINDOW = 0.128, 4
BEFORE_S, AFTER_S = 0.1, 0.3  # how far past its ends a note may own sound

_ROUNDS = 6
_LOBE_HZ = 0.75 / WINDOW_S  # the deviation of a Gaussian like the window's main lobe
_STRAY = 0.003  # of a harmonic's frequency, as strings are stiff and players waver
_BETWEEN = 0.02  # the level between a note's harmonics: its breath and its attack
_CUT_WIDENING, _BETWEEN_WHEN_CUT = 0.7, 0.1
_SLACK = 3.0  # What is this much louder than all notes together is someone else's.
_RELEASE_S, _HANDOVER_S = 0.08, 0.03
_SAME_SEMITONES = 0.6
_GLIDE_COST, _LEAP_COST = 0.2, 8.0
_OFFSET_COST = 6.0
_FOLLOWED_SEMITONES = (0.7, 3.0)  # how far the tracker may be from a lone note: mostly, and ever
_OFFSETS = np.linspace(-1, 1, 21)  # semitones from the written pitch
_TRACKED_HARMONICS = np.arange(1, 9)
_TINY = np.float32(1e-12)


class Claim:
    """One note's model, over the frames in which it may sound."""

    def __init__(
        self, note: Note, others: Sequence[Note], times_s: np.ndarray, bin_hz: np.ndarray
    ) -> None:
        self.note, self._bin_hz = note, bin_hz
        reach_s = [note.start_s - BEFORE_S, note.end_s + AFTER_S]
        self.frames = slice(*np.searchsorted(times_s, reach_s))
        own_s = times_s[self.frames]
        self._rise = ramp(own_s - note.start_s, (-BEFORE_S, WINDOW_S / 8)) ** 2
        self._fall = np.exp(np.minimum(note.end_s - own_s, 0) / _RELEASE_S)
        # Only time tells a repeated note from the one before, so they hand over quickly.
        for other in others:
            if abs(other.pitch - note.pitch) < _SAME_SEMITONES:
                if other.start_s > note.end_s - _HANDOVER_S and other.start_s > note.start_s:
                    self._fall *= ramp(own_s - other.start_s, (_HANDOVER_S, -_HANDOVER_S))
                if note.start_s > other.end_s - _HANDOVER_S and note.start_s > other.start_s:
                    self._rise *= ramp(own_s - other.end_s, (-_HANDOVER_S, _HANDOVER_S))
        inside_s = np.minimum(own_s - note.start_s, note.end_s - own_s)
        self._cut = 1 - ramp(inside_s, (-WINDOW_S / 2, WINDOW_S / 2))[:, None]
        self._cut[own_s > note.end_s + WINDOW_S / 2] = 0
        self.semitones = np.full(len(own_s), note.pitch)
        self.levels = (self._rise * self._fall).astype(np.float32)
        count = int(bin_hz[-1] / semitones_to_hz(note.pitch)) + 1
        self._envelope = np.arange(1, count + 1, dtype=np.float32) ** -0.5
        self.magnitudes = np.zeros((len(own_s), len(bin_hz)), np.float32)

    def follow(self, magnitudes: np.ndarray) -> None:
        """Find its pitch in each frame: the smooth path along which its harmonics are loudest."""
        hz = semitones_to_hz(self.note.pitch + _OFFSETS)[:, None] * _TRACKED_HARMONICS
        heard = np.sqrt(self._at(magnitudes, np.broadcast_to(hz, (len(magnitudes), *hz.shape))))
        salience = heard @ _TRACKED_HARMONICS**-0.5
        scores = 8 * np.log(salience / (salience.max(axis=1, keepdims=True) + _TINY) + 1e-6)
        scores -= _OFFSET_COST * np.square(_OFFSETS)
        scores *= (self._rise * self._fall**2)[:, None]
        path = best_states(scores.astype(np.float32), _GLIDE_COST, _LEAP_COST)
        path = np.clip(path, 1, len(_OFFSETS) - 2)
        below, at, above = (salience[np.arange(len(path)), path + way] for way in (-1, 0, 1))
        between = (above - below) / np.maximum(2 * (2 * at - below - above), _TINY)
        step = _OFFSETS[1] - _OFFSETS[0]
        self.semitones = self.note.pitch + _OFFSETS[path] + step * np.clip(between, -0.5, 0.5)

    def adopt(self, tracked: np.ndarray) -> None:
        """Take the tracker's curve, which follows wider and faster moves, if it is this note's."""
        misses = np.nan_to_num(tracked - self.note.pitch, nan=np.inf)
        inside = self._rise * self._fall > 0.9
        if inside.any() and abs(np.median(misses[inside])) < _FOLLOWED_SEMITONES[0]:
            near = inside & (np.abs(misses) < _FOLLOWED_SEMITONES[1])
            self.semitones[near] = tracked[near]

    def place(self) -> None:
        """Lay a lobe on each harmonic, wider where the pitch moves or the note is cut off."""
        f0_hz = semitones_to_hz(self.semitones).astype(np.float32)[:, None]
        moves_hz = np.abs(np.diff(f0_hz, axis=0, prepend=f0_hz[:1], append=f0_hz[-1:]))
        sweeps_hz = _STRAY * f0_hz + (moves_hz[1:] + moves_hz[:-1]) / 2
        numbers = np.clip(np.rint(self._bin_hz / f0_hz), 1, len(self._envelope))
        spreads = np.square(_LOBE_HZ / (1 - _CUT_WIDENING * self._cut)) + np.square(
            numbers * sweeps_hz
        )
        lobes = np.exp(-0.5 * np.minimum(np.square(self._bin_hz - numbers * f0_hz) / spreads, 60))
        self._lobes = (lobes + _BETWEEN + _BETWEEN_WHEN_CUT * self._cut).astype(np.float32)
        self._numbers = numbers.astype(np.intp) - 1
        self._harmonics_hz = f0_hz * np.arange(1, len(self._envelope) + 1, dtype=np.float32)
        self._model()

    def fit(self, observed: np.ndarray, total: np.ndarray) -> None:
        """Take its share of each harmonic, and believe most those that it has to itself."""
        own = self._at(self.magnitudes, self._harmonics_hz)
        shares = np.square(own) / (self._at(total, self._harmonics_hz) + _TINY**2)
        shares = np.minimum(shares, 1)
        found = np.sqrt(shares) * self._at(observed, self._harmonics_hz)
        trust = np.square(shares) + 0.02
        levels = (trust * found).sum(axis=1) / (trust @ self._envelope + _TINY)
        inside = self._rise * self._fall
        # Outside its span it may only fade, or it would take over another note of its pitch.
        bound = 2 * inside * levels[inside >= 0.99 * inside.max()].max()
        self.levels = np.minimum(levels, bound).astype(np.float32)
        weights = trust * (self.levels * inside)[:, None]
        envelope = (weights * found).sum(axis=0) / (self.levels @ weights + _TINY**2)
        self._envelope = envelope.astype(np.float32) + _TINY
        self._model()

    def _model(self) -> None:
        self.magnitudes = self.levels[:, None] * self._envelope[self._numbers] * self._lobes

    def _at(self, values: np.ndarray, hz: np.ndarray) -> np.ndarray:
        """[frames, bins] values at [frames, ...] frequencies; 0 above the last bin."""
        places = hz.reshape(len(values), -1) / self._bin_hz[1]
        below = np.minimum(places.astype(np.intp), values.shape[1] - 2)
        lower, upper = (np.take_along_axis(values, below + way, 1) for way in (0, 1))
        found = (lower + (upper - lower) * (places - below)) * (places < values.shape[1] - 1)
        return found.reshape(hz.shape)


def share_out(
    magnitudes: np.ndarray,
    times_s: np.ndarray,
    bin_hz: np.ndarray,
    notes: Sequence[Note],
    track: Callable[[], np.ndarray],
) -> tuple[list[Claim], np.ndarray]:
    """A claim for each note, and [frames, bins] factors from a claim's power to its share.

    The magnitudes peak at 1. `track` gives the tracker's pitch in each frame, if that is needed.
    """
    track = cache(track)
    claims = [Claim(note, notes, times_s, bin_hz) for note in notes]
    sounding = [claim for claim in claims if len(claim.levels)]
    for claim in sounding:
        claim.follow(magnitudes[claim.frames])
        if _is_alone(claim.note, notes):
            claim.adopt(track()[claim.frames])
        claim.place()

    def total_power() -> np.ndarray:
        total = np.zeros_like(magnitudes)
        for claim in sounding:
            total[claim.frames] += np.square(claim.magnitudes)
        return total

    for _ in range(_ROUNDS):
        total = total_power()
        for claim in sounding:
            claim.fit(magnitudes[claim.frames], total[claim.frames])
    return claims, 1 / (np.maximum(total_power(), np.square(magnitudes / _SLACK)) + _TINY**2)


def _is_alone(note: Note, notes: Sequence[Note]) -> bool:
    overlaps_s = (min(note.end_s, x.end_s) - max(note.start_s, x.start_s) for x in notes)
    return sum(max(overlap_s, 0) for overlap_s in overlaps_s) < 1.5 * note.duration_s
