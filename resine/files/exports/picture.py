"""Pictures: a recording's spectrogram, partials and pitch, and a piano roll of its notes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.chunks import windows, with_own_frames
from resine.core.grid import FRAME_RATE_HZ
from resine.core.notes import Note
from resine.core.semitones import NOTE_NAMES, hz_to_semitones, note_name
from resine.dsp.notes.tonality import find_tonality
from resine.dsp.spectra import centred_hann, fft_size, power, short_time_spectra
from resine.files.atomic import replacing
from resine.files.exports.streams import Outline

_COLUMNS, _ROWS = 1400, 600
_WINDOW_S = 0.064
_RANGE_DB = 80
_PARTIALS_DRAWN = 16  # the loudest of each frame
_PARTIALS_FLOOR = 10 ** (-50 / 20)
_SHOWN_HZ = (30.0, 22000.0)
_TICKS_HZ = (50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000)
_NOTES_RANGE_DB = 45
_LEAD_COLOUR = "#16a34a"
_MOST_LABELS = 30
_MOST_POINTS = 4000  # along a piano roll's whole width
PARTIAL_COLOUR, PITCH_COLOUR = "#19c3e6", "#e8491d"


def write_picture(
    chunks: Iterable[Analysis], outline: Outline, blocks: Iterable[Audio], path: Path
) -> None:
    """Write a PNG of fixed size; a long recording is sampled to fit."""
    figure = Figure(figsize=(12, 7.5), dpi=130, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    draw_spectrogram(above, blocks, outline.duration_s)
    draw_partials(above, chunks, outline)
    step = len(outline.power) // (8 * _COLUMNS) + 1
    times_s = outline.pitch.times_s[::step]
    f0_hz = np.where(outline.pitch.voiced, outline.pitch.f0_hz, np.nan)[::step]
    above.plot(times_s, f0_hz, color=PITCH_COLOUR, linewidth=1.6, label="pitch")
    above.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, markerscale=4)
    draw_notes(below, times_s, hz_to_semitones(f0_hz))
    below.set(xlim=(0, outline.duration_s), xlabel="Time (s)")
    with replacing(path) as partial:
        figure.savefig(partial, format="png")


def draw_spectrogram(axes: Axes, blocks: Iterable[Audio], duration_s: float) -> None:
    edges_s = np.linspace(0, duration_s, _COLUMNS + 1)
    spectra, sample_rate = _spectra_at(blocks, (edges_s[1:] + edges_s[:-1]) / 2)
    edges_hz = np.geomspace(_SHOWN_HZ[0], min(_SHOWN_HZ[1], sample_rate / 2), _ROWS + 1)
    bins = edges_hz[:-1] / (sample_rate / 2) * (spectra.shape[1] - 1)
    # Low rows are finer than the bins and are interpolated; high rows show their loudest bin.
    levels_db = 10 * np.log10(spectra + 1e-20)
    smooth = np.stack([np.interp(bins, np.arange(len(row)), row) for row in levels_db])
    loudest = np.maximum.reduceat(levels_db, bins.astype(int), axis=1)
    image = np.where(np.diff(bins, append=np.inf) < 1, smooth, loudest).T
    top_db = max(image.max(), -100)
    mesh = axes.pcolormesh(
        edges_s, edges_hz, image, cmap="gray_r", vmin=top_db - _RANGE_DB, vmax=top_db
    )
    axes.figure.colorbar(mesh, ax=axes, label="Level (dBFS)", pad=0.01, aspect=35)
    axes.set(yscale="log", ylabel="Frequency (Hz)")
    axes.set_yticks(_TICKS_HZ, [f"{hz:,}" for hz in _TICKS_HZ])
    axes.set_ylim(edges_hz[0], edges_hz[-1])
    axes.minorticks_off()


def _spectra_at(blocks: Iterable[Audio], times_s: np.ndarray) -> tuple[np.ndarray, int]:
    """[times, bins] power, averaged over the channels, and the sample rate."""
    columns = []
    for samples, grid, start_frame, stop_frame in windows(blocks):
        rate, window = grid.sample_rate, centred_hann(_WINDOW_S, grid.sample_rate)
        own = slice(*np.searchsorted(times_s * FRAME_RATE_HZ, [start_frame, stop_frame or np.inf]))
        centres = np.rint(times_s[own] * rate).astype(np.int64) - grid.start_sample
        framing = centres, window * (2 / window.sum()), fft_size(len(window))
        columns.append(np.mean([power(short_time_spectra(x, *framing)) for x in samples], axis=0))
    return np.concatenate(columns), rate


def draw_partials(axes: Axes, chunks: Iterable[Analysis], outline: Outline) -> None:
    step = round(outline.duration_s * FRAME_RATE_HZ / _COLUMNS) or 1
    points = [np.empty((2, 0))]
    for chunk, own in with_own_frames(chunks):
        frames = slice(-chunk.grid.start_frame % step, own, step)
        for voice in chunk.voices:
            levels = voice.amplitudes[:, frames].max(axis=0)
            least = np.sort(levels, axis=1)[:, -min(_PARTIALS_DRAWN, levels.shape[1]), None]
            drawn = (levels >= least) & (levels > _PARTIALS_FLOOR * outline.loudest_partial)
            times_s = chunk.grid.times_s()[frames][np.nonzero(drawn)[0]]
            points.append(np.stack([times_s, voice.frequencies_hz[frames][drawn]]))
    style = {"color": PARTIAL_COLOUR, "markersize": 1.3, "markeredgewidth": 0}
    axes.plot(*np.hstack(points), "o", label="loudest partials", **style)  # type: ignore[arg-type]


def draw_notes(axes: Axes, times_s: np.ndarray, semitones: np.ndarray) -> None:
    voiced = semitones[~np.isnan(semitones)]
    low, high = np.percentile(voiced, [0.5, 99.5]) if len(voiced) else (55, 65)
    low, high = int(low) - 2, int(high) + 3
    step = next((step for step in (1, 2, 3, 4, 6) if (high - low) / step <= 12), 12)
    notes = [note for note in range(low, high + 1) if note % step == 0]
    axes.plot(times_s, semitones, color=PITCH_COLOUR, linewidth=1.4)
    axes.set_yticks(notes, [note_name(note) for note in notes])
    axes.set(ylim=(low, high), ylabel="Pitch")
    axes.grid(axis="y", color="0.88")


def write_piano_roll(notes: Sequence[Note], path: Path) -> None:
    """Notes as a piano roll: a bar for each, as dark as it is loud, with its pitch curve."""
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
        norm=Normalize((top_db := max(levels_db, default=0)) - _NOTES_RANGE_DB, top_db + 8),
        cmap="Blues",
        edgecolors=[_LEAD_COLOUR if note.part == "lead" else "#1d4f7c" for note in notes] or None,
        linewidths=[1.8 if note.part == "lead" else 0.5 for note in notes] or None,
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
