"""The recorded material of a pretraining run, prepared once and then read from a cache file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.core.grid import TimeGrid
from resine.files.atomic import replacing
from resine.files.discovery import find_files
from resine.files.reading import load_audio
from resine.training.data.example import Clip, Example
from resine.training.data.scenes import LONGEST_RESPONSE_S

WORK_FOLDER = "training"

_PER_FOLDER_S = 900.0
_CLIP_S = 12.0
_LABELS = ("f0_hz", "level", "trust")


def work_folder(folder: Path, sources: Sequence[str]) -> Path:
    """Make the place where a run into `folder` keeps its material and its checkpoint."""
    work = folder / WORK_FOLDER
    if folder.exists() and not work.is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise OptionError(f"{folder}: this is not a training folder and not empty; choose another")
    for source in map(Path, sources):  # Fail now rather than after the warm-up.
        if not (source.is_dir() and any(find_files(source))):
            raise OptionError(f"{source}: no audio files here")
    work.mkdir(parents=True, exist_ok=True)
    return work


def cached(work: Path, name: str, clips: Iterable[Clip]) -> list[Clip]:
    """Pass a generator, which runs only if an earlier start has not saved its clips."""
    if not (path := work / f"{name}.npz").exists():
        save_clips(list(clips), path)
    return load_clips(path)


def save_clips(clips: list[Clip], path: Path) -> None:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(clip.example, name) for clip in clips] or [[]]).astype(kind)
        for name, kind in [("samples", np.float16), *((label, np.float32) for label in _LABELS)]
    }
    index = [
        (len(clip.example.samples), len(clip.example.f0_hz), clip.sample_rate, clip.source)
        for clip in clips
    ]
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, index=np.array(index, np.int64).reshape(-1, 4), **arrays)


def load_clips(path: Path) -> list[Clip]:
    with np.load(path) as stored:
        index = stored["index"]
        samples = np.split(stored["samples"], np.cumsum(index[:, 0])[:-1])
        f0_hz, level, trust = [
            np.split(stored[name], np.cumsum(index[:, 1])[:-1]) for name in _LABELS
        ]
    return [
        Clip(Example(samples[i], f0_hz[i], level[i], trust[i]), int(rate), int(source))
        for i, (_, _, rate, source) in enumerate(index)
    ]


def sounds(folders: Sequence[str], seed: int) -> Iterator[Clip]:
    """Each file as it is."""
    for folder in folders:
        yield from map(unlabelled, mono_recordings(Path(folder), seed))


def rooms(folders: Sequence[str], seed: int) -> Iterator[Clip]:
    """Each channel of each impulse response is a room of its own."""
    for folder in folders:
        for audio in _recordings(Path(folder), seed):
            for response in audio.samples[:, : round(LONGEST_RESPONSE_S * audio.sample_rate)]:
                if peak := np.abs(response).max():
                    yield unlabelled(Audio(response / peak, audio.sample_rate))


def unlabelled(audio: Audio) -> Clip:
    grid = TimeGrid(audio.sample_rate, audio.sample_count)
    return Clip(Example.unlabelled(audio.samples[0], grid), audio.sample_rate)


def _recordings(folder: Path, seed: int) -> Iterator[Audio]:
    """In a seeded order, passing over unreadable files."""
    paths = list(find_files(folder))
    for index in np.random.default_rng(seed).permutation(len(paths)):
        with suppress(AudioError):
            yield load_audio(paths[index])


def mono_recordings(folder: Path, seed: int) -> Iterator[Audio]:
    """At a peak of 0.5, passing over silent files."""
    for audio in _recordings(folder, seed):
        samples = audio.samples[0] - audio.samples[0].mean()
        if np.abs(samples).max() > 0.01:
            yield Audio(samples * (0.5 / np.abs(samples).max()), audio.sample_rate)


def equal_shares(folders: Sequence[str], seed: int) -> Iterator[Audio]:
    """As much from each folder, in like pieces, so that a long file is drawn from more often."""
    for folder in folders:
        for group in _grouped(mono_recordings(Path(folder), seed)):
            samples, rate = np.hstack([audio.samples[0] for audio in group]), group[0].sample_rate
            pieces = np.array_split(samples, max(int(len(samples) / rate / _CLIP_S), 1))
            yield from (Audio(piece, rate) for piece in pieces)


def _grouped(recordings: Iterator[Audio]) -> Iterator[list[Audio]]:
    """Short prompts that are to be joined end to end, until the folder has given its share."""
    group: list[Audio] = []
    total_s = 0.0
    for audio in recordings:
        full = sum(part.duration_s for part in group) >= _CLIP_S
        if group and (full or audio.sample_rate != group[0].sample_rate):
            yield group
            group = []
        group.append(audio)
        total_s += audio.duration_s
        if total_s >= _PER_FOLDER_S:
            break
    if group:
        yield group
