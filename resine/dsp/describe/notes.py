"""Notes in a pitch curve on the 5 ms frames. Pitches are in semitones, numbered as in MIDI."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from resine.dsp.jit import kernel

_SHORTEST_FRAMES = 8
_LONGEST_PIECE_FRAMES = 200  # Longer notes are found in pieces, which are then joined.
_SAME_NOTE_SEMITONES = 0.5
_CYCLE_FRAMES = 45  # a slow vibrato's
_DEEPEST_VIBRATO_SEMITONES = 1.5
# What a new note must save in squared semitones, summed over frames. The second term is a little
# more than following each half cycle of a vibrato one semitone deep would save.
_NOTE_COST, _NOTE_COST_PER_SQUARED_DEPTH = 2.5, 18.0
_SETTLING_FRAMES = 30
_SHORTEST_STROKE_FRAMES = 12
_DIP_FRAMES = 21
_DIP = 10 ** (8 / 10)  # A level that falls and rises this much has been played again.


def find_notes(semitones: np.ndarray, voiced: np.ndarray) -> list[slice]:
    """Each note's frames. A note ends where the voicing does, or where the pitch moves to stay."""
    notes: list[slice] = []
    edges = np.flatnonzero(np.diff(voiced, prepend=False, append=False)).tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        if stop - start < _SHORTEST_FRAMES:
            continue
        run = semitones[start:stop]
        depth = np.minimum(vibrato_depth(run), _DEEPEST_VIBRATO_SEMITONES)
        bounds = start + _best_steps(run, _NOTE_COST + _NOTE_COST_PER_SQUARED_DEPTH * depth**2)
        last_centre = np.inf
        for first, end in pairwise(bounds.tolist()):
            centre = note_centre(semitones[first:end])
            if abs(centre - last_centre) < _SAME_NOTE_SEMITONES:
                first = notes.pop().start
                centre = note_centre(semitones[max(first, end - 2 * _LONGEST_PIECE_FRAMES) : end])
            notes.append(slice(first, end))
            last_centre = centre
    return notes


def vibrato_depth(semitones: np.ndarray) -> np.ndarray:
    """The amplitude of any sustained wobble. Medians keep steps and runs of notes out of it."""
    wobble = semitones - median_filter(semitones, _CYCLE_FRAMES, mode="reflect")
    return np.sqrt(2) * median_filter(np.abs(wobble), 2 * _CYCLE_FRAMES - 1, mode="reflect")


def note_centre(semitones: np.ndarray) -> float:
    """The pitch that a note is heard at."""
    return float(np.average(semitones, weights=note_weights(len(semitones))))


def note_weights(frame_count: int, ramp_frames: float = _SETTLING_FRAMES) -> np.ndarray:
    """1 within a note and less towards its ends, where the pitch slides in and out."""
    inside = np.minimum(np.arange(frame_count), np.arange(frame_count)[::-1]) + 0.5
    return np.sin(np.pi / 2 * np.minimum(inside / ramp_frames, 1)) ** 2


@kernel
def _best_steps(values: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The bounds of the level pieces with the least squared error plus cost of each start."""
    count = len(values)
    best, starts = np.zeros(count + 1), np.zeros(count + 1, np.int64)
    for stop in range(1, count + 1):
        best[stop] = 1e30
        total = squares = 0.0
        for start in range(stop - 1, max(stop - _LONGEST_PIECE_FRAMES, 0) - 1, -1):
            value = values[start] - values[stop - 1]
            total += value
            squares += value * value
            cost = best[start] + costs[start] + squares - total * total / (stop - start)
            if stop - start >= _SHORTEST_FRAMES and cost < best[stop]:
                best[stop], starts[stop] = cost, start
    bounds = [count]
    while bounds[-1] > 0:
        bounds.append(starts[bounds[-1]])
    return np.array(bounds[::-1])


def find_strokes(semitones: np.ndarray, voiced: np.ndarray, power: np.ndarray) -> list[slice]:
    """The notes as they were played: with their slides, and cut where a pitch is struck again."""
    notes = _without_slides(find_notes(semitones, voiced))
    return [stroke for note in notes for stroke in _strokes(note, power)]


def _without_slides(notes: list[slice]) -> Iterator[slice]:
    """A piece too short to be a note becomes the start of the note that it leads into."""
    start = None
    for index, note in enumerate(notes):
        start = note.start if start is None else start
        if note.stop - start >= _SHORTEST_STROKE_FRAMES:
            yield slice(start, note.stop)
        elif index + 1 < len(notes) and notes[index + 1].start == note.stop:
            continue
        start = None


def _strokes(note: slice, power: np.ndarray) -> list[slice]:
    """Cut a pitch that is played several times at the dips in its level."""
    level = uniform_filter1d(power[note], 3)
    half = _DIP_FRAMES // 2
    before, after = (maximum_filter1d(level, _DIP_FRAMES, origin=shift) for shift in (half, -half))
    lowest = level == -maximum_filter1d(-level, 2 * _SHORTEST_STROKE_FRAMES + 1)
    dips = np.flatnonzero(lowest & (np.minimum(before, after) > _DIP * level)).tolist()
    bounds = [0]
    for dip in dips:
        if min(dip - bounds[-1], len(level) - dip) >= _SHORTEST_STROKE_FRAMES:
            bounds.append(dip)
    return [slice(note.start + a, note.start + b) for a, b in pairwise([*bounds, len(level)])]
