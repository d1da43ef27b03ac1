"""Tracked partials as SDIF 1TRC frames: rows of index, hertz, linear amplitude and phase."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from resine.core.analysis import Analysis, Voice, pad_partials
from resine.dsp.sinusoids.tracks import RADIANS_PER_FRAME_PER_HZ, tracked_chunks
from resine.files.atomic import replacing

_FLOOR = 10 ** (-70 / 20)  # of the loudest partial
_FILE_HEADER = b"SDIF" + struct.pack(">III", 8, 3, 1)  # size, format version, types version
_FRAME_HEADER = struct.Struct(">4sIdII4sIII")
_FLOAT32, _COLUMNS = 4, 4  # Rows of 16 bytes never need padding.
_EXACT_INDICES = 2**24  # in float32


def write_sdif(chunks: Iterable[Analysis], loudest_partial: float, path: Path) -> None:
    """One stream for all voices and channels. An index names one unbroken partial."""
    reached: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # each voice's indices and phases
    next_index = 1
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(_FILE_HEADER)
        for chunk, own in tracked_chunks(chunks):
            tables = [_table(voice, chunk, _FLOOR * loudest_partial) for voice in chunk.voices]
            for frame, time_s in enumerate(chunk.grid.times_s()[:own]):
                rows = [np.empty((0, _COLUMNS))]
                for number, (voice, table) in enumerate(zip(chunk.voices, tables, strict=True)):
                    hz, amplitudes, phases_rad, present = (column[frame] for column in table)
                    indices, running_rad = (
                        pad_partials(values[: len(hz)], len(hz))
                        for values in reached.get(number, np.zeros((2, 0)))
                    )
                    indices = indices * present
                    born = np.flatnonzero(present & (indices == 0))
                    indices[born] = (next_index + np.arange(len(born)) - 1) % _EXACT_INDICES + 1
                    next_index += len(born)
                    if voice.phases_rad is None:
                        phases_rad = running_rad + RADIANS_PER_FRAME_PER_HZ / 2 * hz
                    phases_rad = phases_rad % (2 * np.pi)
                    rows.append(np.column_stack([indices, hz, amplitudes, phases_rad])[present])
                    ahead_rad = phases_rad + RADIANS_PER_FRAME_PER_HZ / 2 * hz
                    # A slot can go straight from one partial's last frame to the next one's first.
                    goes_on = amplitudes + table[1][min(frame + 1, len(table[1]) - 1)] > 0
                    reached[number] = indices * goes_on, ahead_rad
                file.write(_frame(time_s, np.concatenate(rows)))


def _table(voice: Voice, chunk: Analysis, floor: float) -> tuple[np.ndarray, ...]:
    """[frames, slots] frequency, amplitude, phase and presence. Partials fade from and to 0."""
    hz, by_channel = voice.frequencies_hz, voice.amplitudes
    amplitudes = np.sqrt(np.square(by_channel).mean(axis=0))
    amplitudes *= (amplitudes > floor) & (hz < chunk.grid.sample_rate / 2)
    phases_rad = np.zeros_like(hz)
    if voice.phases_rad is not None:
        phases_rad = voice.phases_rad[by_channel.sum(axis=(1, 2)).argmax()]
    return hz, amplitudes, phases_rad, maximum_filter1d(amplitudes > 0, 3, axis=0) & (hz > 0)


def _frame(time_s: float, rows: np.ndarray) -> bytes:
    values = rows[rows[:, 0].argsort()].astype(">f4").tobytes()
    size = _FRAME_HEADER.size - 8 + len(values)  # from after the size itself
    matrix = (b"1TRC", _FLOAT32, len(rows), _COLUMNS)
    return _FRAME_HEADER.pack(b"1TRC", size, time_s, 0, 1, *matrix) + values
