"""A saved timbre: its decoder, run by ONNX Runtime, and its room."""

import io
import os

import numpy as np

from resine.core.audio import Audio
from resine.core.limits import check_room
from resine.inference.model import Model
from resine.pretrained.timbres import ROOM_FILE, TimbreFolder, open_timbre_folder


class Timbre:
    """Made by `load_timbre`. Threads may share a timbre."""

    def __init__(self, folder: TimbreFolder) -> None:
        self.folder = folder
        self.networks = Model(folder)
        echoes = np.load(io.BytesIO(folder.read(ROOM_FILE)), allow_pickle=False)
        self.room = Audio(echoes, folder.config.sample_rate)
        check_room(folder.path, self.room.duration_s)


TimbreSource = Timbre | str | os.PathLike[str]


def load_timbre(timbre: TimbreSource) -> Timbre:
    """A shipped timbre by its name, or any timbre by its folder."""
    return timbre if isinstance(timbre, Timbre) else Timbre(open_timbre_folder(timbre))
