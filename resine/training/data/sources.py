"""The recorded material of a pretraining run, prepared once and then read from a cache file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.core.grid import TimeGrid
from resine.files.discovery import find_files
from resine.files.reading import load_audio
from resine.training.data import soundfont
from resine.training.data.clips import Clip, load_clips, save_clips
from resine.training.data.example import Example
from resine.training.data.rooms import LONGEST_RESPONSE_S
from resine.training.pretrain_config import PretrainConfig

WORK_FOLDER = "training"

_PER_FOLDER_S = 900.0
_CLIP_S = 12.0
_SEMITONES_BETWEEN_NOTES = 3


def work_folder(folder: Path) -> Path:
    """Where a run into `folder` keeps its material and its checkpoint."""
    work = folder / WORK_FOLDER
    if folder.exists() and not work.is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise OptionError(f"{folder}: this is not a training folder and not empty; choose another")
    return work


def check_exist(folders: Sequence[str]) -> None:
    """Fail now rather than after the warm-up."""
    for folder in folders:
        if not _audio_paths(Path(folder)):
            raise OptionError(f"{folder}: no audio files here")


def notes(config: PretrainConfig, cache: Path) -> list[Clip]:
    if config.soundfont is None:
        return []
    font, programs = Path(config.soundfont), soundfont.PLAYED_RANGES
    return cached(
        cache,
        lambda: soundfont.labelled_notes(font, programs, _SEMITONES_BETWEEN_NOTES, config.seed),
    )


def sounds(folders: Sequence[str], seed: int, cache: Path) -> list[Clip]:
    """Each file as it is."""

    def read() -> list[Clip]:
        return [_unlabelled(a) for folder in folders for a in mono_recordings(Path(folder), seed)]

    return cached(cache, read) if folders else []


def recordings(config: PretrainConfig, cache: Path) -> list[Clip]:
    def read() -> list[Clip]:
        return [_unlabelled(audio) for audio in _shares(config.recordings, config.seed)]

    return cached(cache, read) if config.recordings else []


def rooms(folders: Sequence[str], seed: int, cache: Path) -> list[Clip]:
    """Each channel of each impulse response is a room of its own."""

    def read() -> Iterator[Clip]:
        for folder in folders:
            for audio in _recordings(Path(folder), seed):
                for response in audio.samples[:, : round(LONGEST_RESPONSE_S * audio.sample_rate)]:
                    if peak := np.abs(response).max():
                        yield _unlabelled(Audio(response / peak, audio.sample_rate))

    return cached(cache, lambda: list(read())) if folders else []


def speech(config: PretrainConfig, cache: Path, labeller: Path) -> list[Clip]:
    """The same amount from each folder, labelled by the model in `labeller`."""
    from resine.training.data.speech import labelled_speech

    return cached(cache, lambda: labelled_speech(_shares(config.speech, config.seed), labeller))


def _unlabelled(audio: Audio) -> Clip:
    grid = TimeGrid(audio.sample_rate, audio.sample_count)
    return Clip(Example.unlabelled(audio.samples[0], grid), audio.sample_rate)


def cached(cache: Path, prepare: Callable[[], list[Clip]]) -> list[Clip]:
    if not cache.exists():
        save_clips(prepare(), cache)
    return load_clips(cache)


def _audio_paths(folder: Path) -> list[Path]:
    return list(find_files(folder)) if folder.is_dir() else []


def _recordings(folder: Path, seed: int) -> Iterator[Audio]:
    """In a seeded order, passing over unreadable files."""
    paths = _audio_paths(folder)
    for index in np.random.default_rng(seed).permutation(len(paths)):
        with suppress(AudioError):
            yield load_audio(paths[index])


def mono_recordings(folder: Path, seed: int) -> Iterator[Audio]:
    """At a peak of 0.5, passing over silent files."""
    for audio in _recordings(folder, seed):
        samples = audio.samples[0] - audio.samples[0].mean()
        if np.abs(samples).max() > 0.01:
            yield Audio(samples * (0.5 / np.abs(samples).max()), audio.sample_rate)


def _shares(folders: Sequence[str], seed: int) -> Iterator[Audio]:
    """Pieces of much the same length, so that a long file is drawn from more often."""
    for folder in folders:
        for audio in _joined(mono_recordings(Path(folder), seed)):
            pieces = np.array_split(audio.samples[0], max(int(audio.duration_s / _CLIP_S), 1))
            yield from (Audio(piece, audio.sample_rate) for piece in pieces)


def _joined(recordings: Iterator[Audio]) -> Iterator[Audio]:
    """Short prompts end to end, until the folder has given its share."""
    pending: list[Audio] = []
    total_s = 0.0
    for audio in recordings:
        full = sum(part.duration_s for part in pending) >= _CLIP_S
        if pending and (full or audio.sample_rate != pending[0].sample_rate):
            yield _join(pending)
            pending = []
        pending.append(audio)
        total_s += audio.duration_s
        if total_s >= _PER_FOLDER_S:
            break
    if pending:
        yield _join(pending)


def _join(parts: list[Audio]) -> Audio:
    return Audio(np.hstack([part.samples for part in parts]), parts[0].sample_rate)
