"""A saved timbre: its decoder, run by ONNX Runtime, and its room."""

import io
import os

import numpy as np

from resine.core.audio import Audio
from resine.core.limits import MAX_SAMPLE_RATE_HZ, check_room
from resine.inference.model import Model
from resine.pretrained.timbres import ROOM_FILE, TimbreFolder, open_timbre_folder


class Timbre:
    """Made by `load_timbre`. Threads may share a timbre."""

    def __init__(self, folder: TimbreFolder) -> None:
        self.folder = folder
        self.networks = Model(folder)
        echoes = np.load(io.BytesIO(folder.read(ROOM_FILE)), allow_pickle=False)
        self.room = Audio(echoes, folder.config.sample_rate)
        check_room(folder.path, self.room.duration_s, MAX_SAMPLE_RATE_HZ, 1)


TimbreSource = Timbre | str | os.PathLike[str]


def load_timbre(timbre: TimbreSource) -> Timbre:
    """Load a timbre once, to pass to `transfer` many times.

    Args:
        timbre: "violin", "flute", "saxophone", "trumpet", or the folder of a trained one.

    Example:
        >>> flute = resine.load_timbre("flute")
        >>> resine.transfer(analysis, flute).room is not None
        True
    """
    return timbre if isinstance(timbre, Timbre) else Timbre(open_timbre_folder(timbre))
