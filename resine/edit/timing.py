"""Changing the length of a sound and keeping its pitch."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from resine.core.analysis import Analysis, Noise
from resine.core.chunks import Padded
from resine.core.grid import TimeGrid, first_sample
from resine.dsp.attacks import RISE_DB, attack_positions
from resine.dsp.interpolation import curve_at, rows_at
from resine.edit.residual.following import Move
from resine.edit.residual.unsteady_partials import handed_back
from resine.edit.seams import across_seams
from resine.edit.time_map import REACH_FRAMES, stretched_frames, stretched_span
from resine.edit.voices import kind_of, with_tracked_voices
from resine.edit.voices.phases import settle_f0


def stretch_chunks(
    chunks: Iterable[Analysis], factor: float, *, hurried: bool = False
) -> Iterator[Analysis]:
    """In all, `factor` times the samples, to the nearest.

    A `hurried` vibrato is too fast for the vocoder, which then stretches the residual alone.
    """
    edit, growth = partial(_stretched, factor=factor, hurried=hurried), max(factor / 2, 1)
    return across_seams(chunks, edit, margin_frames=REACH_FRAMES, growth=growth, factor=factor)


def _stretched(padded: Padded, factor: float, hurried: bool) -> tuple[Analysis, Move]:
    source, old = padded.analysis, padded.analysis.grid
    places, frames = stretched_frames(source, factor), np.arange(old.frame_count)
    source = settle_f0(handed_back(with_tracked_voices(source)))
    start_frame, stop_frame = stretched_span(padded, factor)
    if stop_frame is None:
        end_sample = round((old.start_sample + old.sample_count) * factor)
    else:
        end_sample = first_sample(stop_frame, old.sample_rate)
    sample_count = max(end_sample - first_sample(start_frame, old.sample_rate), 1)
    grid = TimeGrid(old.sample_rate, sample_count, start_frame)

    wanted = start_frame + np.arange(grid.frame_count)
    positions = np.interp(wanted, places, frames) + np.maximum(wanted - places[-1], 0) / factor
    narrowing = np.maximum(1 - 1 / np.gradient(places), 0).astype(np.float32)[:, None]

    noise, voices = source.noise, []
    for voice in source.voices:
        kind = kind_of(voice)
        if factor > 1 and voice.phases_rad is not None and source.residual is None:
            # Partials carry some of the noise around them. Slowed down, it would whistle.
            share, carried = kind.noise_in(voice, source, narrowing)
            voice = voice.scaled(np.sqrt(1 - share))
            noise = replace(noise, magnitudes=np.hypot(noise.magnitudes, carried.magnitudes))
        voices.append(kind.replayed(voice, old, grid, positions))
    correlation = None if noise.correlation is None else rows_at(noise.correlation, positions)
    shares = source.subharmonics
    stretched = replace(
        source,
        grid=grid,
        f0_hz=curve_at(source.f0_hz, positions),
        confidence=curve_at(source.confidence, positions),
        voices=tuple(voices),
        noise=Noise(np.sqrt(rows_at(np.square(noise.magnitudes), positions)), correlation),
        residual=None,
        attacks=_moved_attacks(source.attacks, places - start_frame, grid),
        subharmonics=None if shares is None else rows_at(shares, positions),
    )
    return stretched, Move(source, positions, whole=source.mode == "harmonic" and not hurried)


def _moved_attacks(
    attacks: np.ndarray | None, places: np.ndarray, grid: TimeGrid
) -> np.ndarray | None:
    if attacks is None:
        return None
    frames, positions = attack_positions(attacks)
    positions = np.interp(positions, np.arange(len(places)), places)
    nearest = np.rint(positions).astype(np.int64)
    inside = (nearest >= 0) & (nearest < grid.frame_count)
    moved = np.zeros((grid.frame_count, 2), np.float32)
    moved[nearest[inside]] = np.column_stack([positions - nearest, attacks[frames, RISE_DB]])[
        inside
    ]
    return moved
