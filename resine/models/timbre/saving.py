"""Writing a timbre's files, with the decoder's ONNX export, and reading the decoder back."""

import io
import os
from dataclasses import replace

import numpy as np

from resine.models.saving import export_onnx, write_files
from resine.models.timbre.decoder import TimbreDecoder
from resine.models.timbre.room import Room
from resine.models.weights import assign_weights, layer_weights, pack_weights, read_arrays
from resine.pretrained.folder import with_config
from resine.pretrained.timbres import (
    DECODER_NETWORK,
    DECODER_WEIGHTS_FILE,
    ROOM_FILE,
    open_timbre_folder,
)


def save_timbre(decoder: TimbreDecoder, room: Room, folder: str | os.PathLike[str]) -> None:
    """Write the files that `resine.transfer` and `--timbre` can use."""
    echoes = io.BytesIO()
    np.save(echoes, room.impulse_response.numpy().astype(np.float16), allow_pickle=False)
    files = {
        f"{DECODER_NETWORK}.onnx": export_onnx(decoder),
        DECODER_WEIGHTS_FILE: pack_weights(layer_weights([decoder])),
        ROOM_FILE: echoes.getvalue(),
    }
    config = replace(decoder.config, direct_gain=round(float(room.direct_gain), 5))
    write_files(with_config(config, files), folder)


def load_decoder(name_or_path: str | os.PathLike[str]) -> TimbreDecoder:
    """The TensorFlow form of a saved timbre's decoder."""
    folder = open_timbre_folder(name_or_path)
    decoder = TimbreDecoder(folder.config)
    path = folder.path / DECODER_WEIGHTS_FILE
    assign_weights(layer_weights([decoder]), read_arrays(path), path)
    return decoder
