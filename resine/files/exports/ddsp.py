"""Controls under the ddsp package's names and shapes, for its synthesizers' `get_signal`.

Channels are the batch. ddsp needs a whole number of samples per frame, so the frames are read
again at the nearest such rate.
"""

import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np

from resine.core.analysis import Analysis, Harmonics, pad_partials
from resine.core.bands import band_triangles, noise_band_hz
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.interpolation import rows_at
from resine.dsp.sinusoids.tracks import tracked_chunks
from resine.files.atomic import replacing
from resine.files.npz import add_array, open_member, write_header

NOISE_BANDS = 129  # as many as the default window of ddsp's FilteredNoise resolves

_UNIFORM_VARIANCE = 1 / 3  # of the noise that ddsp filters


def write_ddsp(chunks: Iterable[Analysis], path: Path) -> None:
    """An array's width is known only at the end, so its pieces wait in a temporary file."""
    with replacing(path) as partial, tempfile.TemporaryFile(dir=path.parent) as spool:
        pieces: dict[str, list[tuple[int, int]]] = defaultdict(list)  # offsets and widths
        frame_count = 0
        for chunk, _ in tracked_chunks(chunks):
            grid = chunk.grid
            hop = round(grid.hop_samples)
            ends = grid.start_sample, grid.start_sample + grid.sample_count
            samples = np.arange(-(-ends[0] // hop) * hop, ends[1], hop)
            positions = samples * FRAME_RATE_HZ / grid.sample_rate - grid.start_frame
            frame_count += len(positions)
            for name, values in _controls(chunk, positions):
                pieces[name].append((spool.tell(), values.shape[-1]))
                np.save(spool, np.broadcast_to(values, (chunk.channel_count, *values.shape[-2:])))
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            add_array(file, "sample_rate", np.array(grid.sample_rate))
            add_array(file, "n_samples", np.array(frame_count * hop))
            for name, places in pieces.items():
                shape = (chunk.channel_count, frame_count, max(width for _, width in places))
                with open_member(file, f"{name}.npy") as member:
                    write_header(member, shape)
                    for channel, (offset, _) in product(range(shape[0]), places):
                        spool.seek(offset)
                        block = pad_partials(np.load(spool)[channel], shape[2])
                        member.write(block.astype("<f4").tobytes())


def _controls(chunk: Analysis, positions: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    rate = chunk.grid.sample_rate
    yield "f0_confidence", rows_at(chunk.confidence[:, None], positions)
    for index, voice in enumerate(chunk.voices):
        suffix = f"_{index + 1}" if index else ""
        amplitudes = rows_at(voice.amplitudes * (voice.frequencies_hz < rate / 2), positions)
        if isinstance(voice, Harmonics):
            voice = Harmonics.from_amplitudes(rows_at(voice.f0_hz[:, None], positions), amplitudes)
            yield f"f0_hz{suffix}", voice.f0_hz
            yield f"amplitudes{suffix}", voice.amplitude[..., None]
            yield f"harmonic_distribution{suffix}", voice.distribution
        else:
            used = rows_at((voice.frequencies_hz > 0).astype(np.float32), positions)
            hz = rows_at(voice.frequencies_hz, positions) / np.maximum(used, np.float32(1e-6))
            yield f"frequencies{suffix}", hz
            yield f"amplitudes{suffix}", amplitudes
    # ddsp's noise frames begin at their times, where its other frames are centred on them.
    density = rows_at(np.square(chunk.noise.magnitudes), positions + 0.5) @ _linear_bands(rate)
    yield "noise_magnitudes", np.sqrt(density * np.float32(rate / 2 / _UNIFORM_VARIANCE))


def _linear_bands(sample_rate: int) -> np.ndarray:
    """[bands, NOISE_BANDS]: the mean power density in evenly spaced bands."""
    fine_hz = np.linspace(0, sample_rate / 2, 16 * NOISE_BANDS)
    linear = band_triangles(np.linspace(0, sample_rate / 2, NOISE_BANDS), fine_hz)
    pooled = band_triangles(noise_band_hz(sample_rate), fine_hz) @ linear.T / linear.sum(axis=1)
    return pooled.astype(np.float32)
