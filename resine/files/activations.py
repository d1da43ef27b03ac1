"""Pitch activations as CREPE saves them: a `.npy` of [frames, 360], and a picture."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from resine.core.analysis import Pitch
from resine.core.decoding import CREPE_BIN_COUNT
from resine.files.atomic import replacing
from resine.files.npz import write_header

Steps = Iterable[tuple[Pitch, np.ndarray]]

_MOST_COLUMNS = 30_000  # Image viewers stop at about this width.
_VOICING_ROWS = 10


def saving_activations(steps: Steps, path: Path) -> Iterator[tuple[Pitch, np.ndarray]]:
    """Pass the pieces on, and write the array as they go by."""
    with replacing(path) as partial, partial.open("wb") as file:
        write_header(file, (0, CREPE_BIN_COUNT))
        frame_count = 0
        for pitch, activations in steps:
            file.write(activations.astype("<f4").tobytes())
            frame_count += len(activations)
            yield pitch, activations
        file.seek(0)
        write_header(file, (frame_count, CREPE_BIN_COUNT))


def plotting_activations(
    steps: Steps, path: Path, *, voicing: bool
) -> Iterator[tuple[Pitch, np.ndarray]]:
    """Pass the pieces on, then write a pixel per bin and frame; long files skip frames.

    `voicing` adds two strips below: the confidence, and whether the frame is voiced.
    """
    from matplotlib.image import imsave

    kept: list[np.ndarray] = []
    seen, stride = 0, 1
    for pitch, activations in steps:
        columns = activations[:, ::-1]
        if voicing:
            strips = np.column_stack([pitch.confidence, pitch.voiced])
            columns = np.hstack([columns, strips.repeat(_VOICING_ROWS, axis=1)])
        kept.append(np.rint(255 * columns[-seen % stride :: stride]).astype(np.uint8))
        seen += len(columns)
        while seen > stride * _MOST_COLUMNS:
            kept, stride = [np.concatenate(kept)[::2]], 2 * stride
        yield pitch, activations
    with replacing(path) as partial:
        imsave(partial, np.concatenate(kept).T, vmin=0, vmax=255, cmap="inferno", format="png")
