"""Mixing a file down to one channel without cancelling its sound."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from resine.files.reading import AudioFile

_CANCELLED_POWER_RATIO = 4  # 6 dB; two channels of equal level reach it at a correlation of -0.6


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
