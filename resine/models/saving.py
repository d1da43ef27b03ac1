"""Writing a model's folder, with its ONNX export, and reading it back for training."""

import io
import os
from pathlib import Path

import numpy as np
import tensorflow as tf

from resine.files.atomic import replacing
from resine.models.autoencoder import Autoencoder
from resine.models.network import Network
from resine.models.weights import assign_weights, named_weights, read_arrays
from resine.pretrained.folder import (
    CONFIG_FILE,
    DEFAULT_MODEL,
    WEIGHTS_FILE,
    checksum,
    config_json,
    open_model_folder,
)

_ONNX_OPSET = 17


def save_model(model: Autoencoder, folder: str | os.PathLike[str]) -> None:
    """Write a folder that `resine.analyze` and `--model` can use."""
    weights = io.BytesIO()
    arrays = {name: weight.numpy() for name, weight in named_weights(model).items()}
    np.savez(weights, allow_pickle=False, **arrays)
    files = {f"{network.name}.onnx": export_onnx(network) for network in model.networks}
    files[WEIGHTS_FILE] = weights.getvalue()
    checksums = {name: checksum(content) for name, content in files.items()}
    files[CONFIG_FILE] = config_json(model.config, checksums).encode()
    for name, content in files.items():
        with replacing(Path(folder, name)) as partial:
            partial.write_bytes(content)


def load_autoencoder(name_or_path: str | os.PathLike[str] = DEFAULT_MODEL) -> Autoencoder:
    """The TensorFlow form of a saved model."""
    folder = open_model_folder(name_or_path)
    model = Autoencoder(folder.config)
    path = folder.path / WEIGHTS_FILE
    assign_weights(named_weights(model), read_arrays(path), path)
    return model


def export_onnx(network: Network) -> bytes:
    import tf2onnx

    signature = [
        tf.TensorSpec(shape, tf.float32, name) for name, shape in network.input_shapes().items()
    ]
    traced = tf.function(network.call, input_signature=signature, autograph=False)
    proto, _ = tf2onnx.convert.from_function(traced, signature, opset=_ONNX_OPSET)
    return bytes(proto.SerializeToString())
