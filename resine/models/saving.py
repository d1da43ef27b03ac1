"""Writing a model's folder, with its ONNX export, and reading it back for training."""

import os
from contextlib import ExitStack
from pathlib import Path

import tensorflow as tf

from resine.files.atomic import replacing
from resine.models.autoencoder import Autoencoder
from resine.models.network import EXPORTING, Network
from resine.models.weights import assign_weights, named_weights, pack_weights, read_arrays
from resine.pretrained.folder import (
    DEFAULT_MODEL,
    WEIGHTS_FILE,
    ModelFolder,
    open_model_folder,
    with_config,
)

_ONNX_OPSET = 17


def save_model(model: Autoencoder, folder: str | os.PathLike[str]) -> None:
    """Write a folder that `resine.analyze` and `--model` can use."""
    files = {f"{network.name}.onnx": export_onnx(network) for network in model.networks}
    files[WEIGHTS_FILE] = pack_weights(named_weights(model))
    write_files(with_config(model.config, files), folder)


def copy_model(source: ModelFolder, folder: str | os.PathLike[str]) -> None:
    write_files({path.name: path.read_bytes() for path in reversed(source.paths)}, folder)


def write_files(files: dict[str, bytes], folder: str | os.PathLike[str]) -> None:
    """None replaces its predecessor until all are written, so a full disk spoils nothing."""
    with ExitStack() as stack:
        for name, content in reversed(files.items()):
            stack.enter_context(replacing(Path(folder, name))).write_bytes(content)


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
    token = EXPORTING.set(True)
    try:
        proto, _ = tf2onnx.convert.from_function(traced, signature, opset=_ONNX_OPSET)
    finally:
        EXPORTING.reset(token)
    return bytes(proto.SerializeToString())
