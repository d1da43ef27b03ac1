"""Which notes one voice plays without a break. A chord needs a phrase for each of its notes."""

from bisect import bisect_right
from collections.abc import Sequence

from resine.core.notes import Note

_TOGETHER_S = 0.02  # Notes that start within this are one chord.
_LONGEST_GAP_S, _LONGEST_OVERLAP_S = 0.025, 0.12
_WIDEST_LEAP_SEMITONES = 12.5


def find_phrases(notes: Sequence[Note]) -> list[list[int]]:
    """The indices of each phrase's notes. Within a chord, the smallest steps are joined first."""
    starts_s = [note.start_s for note in notes]
    phrases: list[list[int]] = []
    still_open: list[list[int]] = []
    first = 0
    while first < len(notes):
        chord = range(first, bisect_right(starts_s, starts_s[first] + _TOGETHER_S))
        earliest_s, first = starts_s[first] - _LONGEST_GAP_S, chord.stop
        still_open = [phrase for phrase in still_open if notes[phrase[-1]].end_s >= earliest_s]
        steps = sorted(
            (abs(notes[index].pitch - notes[phrase[-1]].pitch), index, place)
            for index in chord
            for place, phrase in enumerate(still_open)
            if _can_join(notes[phrase[-1]], notes[index])
        )
        waiting = dict.fromkeys(chord)
        for _, index, place in steps:
            if index in waiting and still_open[place][-1] < chord.start:
                still_open[place].append(index)
                del waiting[index]
        begun = [[index] for index in waiting]
        phrases += begun
        still_open += begun
    return phrases


def _can_join(first: Note, second: Note) -> bool:
    overlap_s = min(_LONGEST_OVERLAP_S, first.duration_s / 2, second.duration_s / 2)
    is_near = abs(second.pitch - first.pitch) < _WIDEST_LEAP_SEMITONES
    return is_near and -overlap_s <= second.start_s - first.end_s <= _LONGEST_GAP_S
