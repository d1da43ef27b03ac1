"""Mixing a file down to one channel without cancelling its sound."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

from resine.core.audio import Audio, joined
from resine.core.chunks import check_finite
from resine.core.errors import AudioError
from resine.files.reading import AudioFile, open_audio

_CANCELLED_POWER_RATIO = 4  # 6 dB; two channels of equal level reach it at a correlation of -0.6


def mono_opening(path: Path, most_s: float, highest_rate: int) -> tuple[Audio, bool]:
    """A file's first seconds in one channel, and whether that is all of it."""
    file, count = open_audio(path), 0
    wanted = round(most_s * file.sample_rate)

    def opening() -> Generator[np.ndarray, None, None]:
        nonlocal count
        count = 0
        for block in file.blocks():
            if count < wanted:
                yield block.samples[:, : wanted - count].T
            if (count := count + block.sample_count) > wanted:
                return

    mono = mixed_down(replace(file, sample_count=None, _decode=opening))
    samples, rate = joined(mono.blocks()).samples[0], min(file.sample_rate, highest_rate)
    try:
        check_finite(Audio(samples, file.sample_rate), 0)
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error
    if rate < file.sample_rate:
        samples = soxr.resample(samples, file.sample_rate, rate)
    return Audio(samples, rate), count <= wanted


def mixed_down(file: AudioFile) -> AudioFile:
    """The mean of the channels. Those in opposite phase are inverted first, with a warning.

    Finding them takes one pass over the file.
    """
    if file.channel_count == 1:
        return file
    products = np.zeros((file.channel_count, file.channel_count))
    for block in file.blocks():
        samples = np.nan_to_num(block.samples, posinf=0, neginf=0).astype(np.float64)
        samples -= samples.mean(axis=1, keepdims=True)
        products += samples @ samples.T
    signs = np.where(products[products.diagonal().argmax()] < 0, -1.0, 1.0)
    warnings = file.warnings
    if signs @ products @ signs > _CANCELLED_POWER_RATIO * max(products.sum(), 0):
        warnings += ("channels in opposite phase were inverted so that the mono mix keeps them",)
    else:
        signs = np.ones_like(signs)
    weights = (signs / file.channel_count).astype(np.float32)[:, None]

    def decode() -> Generator[np.ndarray, None, None]:
        for block in file.blocks():
            with np.errstate(invalid="ignore"):
                mix = (weights * block.samples).sum(axis=0)
            yield mix[:, None]

    return replace(file, channel_count=1, warnings=warnings, _decode=decode)
