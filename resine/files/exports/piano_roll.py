"""Notes as a piano roll: a bar for each, as dark as it is loud, with its pitch curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from resine.core.grid import FRAME_RATE_HZ
from resine.core.notes import Note
from resine.core.semitones import NOTE_NAMES, note_name
from resine.dsp.notes.tonality import find_tonality
from resine.files.atomic import replacing
from resine.files.exports.picture import PITCH_COLOUR

_RANGE_DB = 45
_MOST_LABELS = 30
_MOST_POINTS = 4000  # along the whole width


def write_piano_roll(notes: Sequence[Note], path: Path) -> None:
    figure = Figure(figsize=(12, 6), dpi=130, layout="constrained")
    axes, tonality = figure.subplots(), find_tonality(notes)
    tuning, end_s = tonality.tuning_semitones, max((note.end_s for note in notes), default=1)
    keys = [round(note.pitch - tuning) for note in notes]
    rows = range(min(keys, default=58) - 2, max(keys, default=62) + 3)
    for row in rows:
        if NOTE_NAMES[row % 12][1:]:
            axes.axhspan(row - 0.5, row + 0.5, color="0.94", linewidth=0, zorder=0)
    bars = PolyCollection(
        [
            [(x.start_s, k - 0.4), (x.end_s, k - 0.4), (x.end_s, k + 0.4), (x.start_s, k + 0.4)]
            for x, k in zip(notes, keys, strict=True)
        ],
        array=(levels_db := [note.loudness_db or 0 for note in notes]),
        norm=Normalize((top_db := max(levels_db, default=0)) - _RANGE_DB, top_db + 8),
        cmap="Blues",
        edgecolors="#1d4f7c",
        linewidths=0.5,
    )
    step = int(end_s * FRAME_RATE_HZ / _MOST_POINTS) + 1
    curves = [
        np.column_stack([x.start_s + np.arange(len(x.curve)) / FRAME_RATE_HZ, x.curve - tuning])
        for x in notes
        if x.curve is not None
    ]
    axes.add_collection(bars)
    axes.add_collection(LineCollection([c[::step] for c in curves], colors=PITCH_COLOUR, lw=0.9))
    figure.colorbar(bars, ax=axes, label="Loudness (dBFS)", pad=0.01, aspect=35)
    named = [row for row in rows if len(rows) <= _MOST_LABELS or row % 12 in (0, 4, 7)]
    axes.set_yticks(named, [note_name(row) for row in named])
    axes.set(xlim=(0, 1.01 * end_s), ylim=(rows[0] - 0.5, rows[-1] + 0.5), xlabel="Time (s)")
    axes.set_title(str(tonality) if notes else "No notes", loc="left")
    with replacing(path) as partial:
        figure.savefig(partial, format="png")
