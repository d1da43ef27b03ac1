"""The page's picture: the exported picture's panels, with loudness and harmonics below them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from resine.core.analysis import Analysis, Harmonics, Pitch, pad_partials
from resine.core.chunks import with_own_frames
from resine.core.semitones import hz_to_semitones
from resine.files.exports.picture import draw_notes, draw_partials, draw_spectrogram
from resine.files.exports.streams import Outline, outline
from resine.files.reading import open_audio

_PIXELS_PER_INCH = 96  # of CSS
_SHARPNESS = 1.75
_NARROW_PIXELS = 520
_MOST_POINTS = 2000
_HARMONICS_DRAWN = 16
_LOUDNESS_RANGE_DB, _HARMONICS_RANGE_DB = 60, 48
_ORIGINAL_COLOUR, _LEVEL_COLOUR = "0.55", "#0f766e"


def draw_parts(
    chunks: Sequence[Analysis], original: Outline | None, audio: Path, width_px: int, path: Path
) -> None:
    """Write a PNG whose lettering suits `width_px`. `original` is drawn behind an edited pitch."""
    whole, narrow = outline(chunks), width_px < _NARROW_PIXELS
    harmonic = chunks[0].voices[0].mode == "harmonic"
    heights = [2.4, 1.6, 1.0, 1.3][: 3 + harmonic]
    size = (width_px / _PIXELS_PER_INCH, sum(heights) + 0.5)
    figure = Figure(size, _SHARPNESS * _PIXELS_PER_INCH, layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)

    draw_spectrogram(panels[0], open_audio(audio).blocks(), whole.duration_s)
    draw_partials(panels[0], chunks, whole)
    _draw_pitch(panels[1], whole, original)
    _draw_loudness(panels[2], whole)
    if harmonic:
        _draw_harmonics(panels[3], chunks, whole)

    titles = [
        "Spectrogram, with partials in blue",
        ("Pitch" if harmonic else "Strongest pitch")
        + (", with the original in grey" if original else ""),
        "Loudness",
        "Harmonic distribution",
    ]
    for axes, title in zip(panels, titles, strict=False):
        axes.set_title(title, loc="left", fontsize=9, fontweight="bold", pad=4)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set(xlim=(0, whole.duration_s), xlabel="Time (s)")
    for axes in figure.axes:
        axes.tick_params(labelsize=8, length=2)
        axes.xaxis.label.set_fontsize(8)
        axes.yaxis.label.set_fontsize(8)
    if narrow:
        for colour_bar in figure.axes[len(panels) :]:
            colour_bar.remove()
    figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})


def _curve(pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    step = len(pitch.times_s) // _MOST_POINTS + 1
    f0_hz = np.where(pitch.voiced, pitch.f0_hz, np.nan)
    return pitch.times_s[::step], hz_to_semitones(f0_hz[::step])


def _draw_pitch(axes: Axes, whole: Outline, original: Outline | None) -> None:
    times_s, semitones = _curve(whole.pitch)
    if original is None:
        draw_notes(axes, times_s, semitones)
    else:
        before_s, before = _curve(original.pitch)
        before_s = before_s * whole.duration_s / original.duration_s
        # Both curves decide the range of notes; only then are they told apart.
        draw_notes(axes, np.r_[times_s, before_s], np.r_[semitones, before])
        axes.lines[0].set_data(times_s, semitones)
        axes.plot(before_s, before, color=_ORIGINAL_COLOUR, linewidth=1.1, zorder=1.9)
    axes.set_ylabel("Note")
    if np.isnan(semitones).all():
        axes.text(0.5, 0.5, "no single pitch", ha="center", va="center", transform=axes.transAxes)


def _draw_loudness(axes: Axes, whole: Outline) -> None:
    starts = np.arange(0, len(whole.power), len(whole.power) // _MOST_POINTS + 1)
    level_db = 10 * np.log10(np.maximum.reduceat(whole.power, starts) + 1e-12)
    top_db = 10 * np.ceil(level_db.max() / 10 + 0.1)
    times_s, floor_db = whole.pitch.times_s[starts], top_db - _LOUDNESS_RANGE_DB
    axes.fill_between(times_s, level_db, -200, color=_LEVEL_COLOUR, alpha=0.18, linewidth=0)
    axes.plot(times_s, level_db, color=_LEVEL_COLOUR, linewidth=1.1)
    axes.set(ylim=(floor_db, top_db), yticks=np.linspace(floor_db, top_db, 4), ylabel="dBFS")
    axes.grid(axis="y", color="0.88")
    axes.set_axisbelow(True)


def _draw_harmonics(axes: Axes, chunks: Sequence[Analysis], whole: Outline) -> None:
    """The leading voice's, wherever it has a pitch."""
    rows = [
        pad_partials(voice.distribution[:, :own, :_HARMONICS_DRAWN].max(axis=0), _HARMONICS_DRAWN)
        for chunk, own in with_own_frames(chunks)
        if isinstance(voice := chunk.voices[0], Harmonics)
    ]
    shares = np.concatenate(rows) * whole.pitch.voiced[:, None]
    image = axes.imshow(
        20 * np.log10(shares[:: len(shares) // _MOST_POINTS + 1].T + 1e-9),
        cmap="BuGn",
        vmin=-_HARMONICS_RANGE_DB,
        vmax=0,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(0, whole.duration_s, 0.5, _HARMONICS_DRAWN + 0.5),
    )
    axes.figure.colorbar(image, ax=axes, label="Share (dB)", pad=0.01, aspect=19)
    axes.set(yticks=(1, 4, 8, 12, 16), ylabel="Harmonic")
