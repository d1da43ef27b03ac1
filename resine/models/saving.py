"""Networks on disk: their weights as plain named arrays, and folders with their ONNX export."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from resine.core.errors import ModelError
from resine.files.atomic import replacing
from resine.models.autoencoder import Autoencoder
from resine.models.network import EXPORTING, Network
from resine.pretrained import folder as folders
from resine.pretrained.folder import DEFAULT_MODEL, KINDS, Config, Folder, ModelFolder

_ONNX_OPSET = 17


def save_model(model: Autoencoder, folder: str | os.PathLike[str]) -> None:
    """Write a folder that `resine.analyze` and `--model` can use."""
    save_networks(model.networks, model.config, Path(folder), {})


def save_networks(
    networks: Sequence[Network], config: Config, folder: Path, other_files: dict[str, bytes]
) -> None:
    """Write a model, a timbre or a chord model, as the type of `config` says."""
    files = {f"{network.name}.onnx": export_onnx(network) for network in networks}
    weights = io.BytesIO()
    np.savez(weights, **{name: v.numpy() for name, v in layer_weights(networks).items()})
    files[KINDS[type(config)].weights_file] = weights.getvalue()
    write_files(folders.with_config(config, files | other_files), folder)


def copy_model(source: ModelFolder, folder: Path) -> None:
    write_files({path.name: path.read_bytes() for path in reversed(source.paths)}, folder)


def write_files(files: dict[str, bytes], folder: Path) -> None:
    """None replaces its predecessor until all are written, so a full disk spoils nothing."""
    with ExitStack() as stack:
        for name, content in reversed(files.items()):
            stack.enter_context(replacing(folder / name)).write_bytes(content)


def load_autoencoder(name_or_path: str | os.PathLike[str] = DEFAULT_MODEL) -> Autoencoder:
    """The TensorFlow form of a saved model."""
    folder = folders.open_model_folder(name_or_path)
    model = Autoencoder(folder.config)
    load_weights(model.networks, folder)
    return model


def export_onnx(network: Network) -> bytes:
    traced = tf.function(network.call, input_signature=network.signature, autograph=False)
    token = EXPORTING.set(True)
    try:
        proto, _ = tf2onnx.convert.from_function(traced, [*network.signature], opset=_ONNX_OPSET)
    finally:
        EXPORTING.reset(token)
    return bytes(proto.SerializeToString())


def layer_weights(networks: Iterable[keras.layers.Layer]) -> dict[str, keras.Variable]:
    """Each weight under "network/layer/kernel" or the like."""
    return {
        network.name + "/" + weight.path.split(network.name + "/", 1)[-1]: weight
        for network in networks
        for weight in network.weights
    }


def load_weights(networks: Iterable[keras.layers.Layer], folder: Folder[Any]) -> None:
    path = folder.path / KINDS[type(folder.config)].weights_file
    assign_weights(layer_weights(networks), read_arrays(path), path)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            # Under NumPy 2.0 and 2.1, Resine 0.1.0 saved this option as if it were an array.
            return {name: stored[name] for name in stored if name != "allow_pickle"}
    except (OSError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{path}: the file is missing or damaged") from error


def assign_weights(
    variables: Mapping[str, keras.Variable], arrays: Mapping[str, np.ndarray], path: Path
) -> None:
    """Assign every variable, or none if a name or shape does not match."""
    wanted = {(name, tuple(variable.shape)) for name, variable in variables.items()}
    if misfits := wanted ^ {(name, array.shape) for name, array in arrays.items()}:
        name, _ = min(misfits)
        raise ModelError(f"{path}: the weight {name} does not match the model's configuration")
    for name, variable in variables.items():
        variable.assign(arrays[name])


def adopt_weights(networks: Iterable[keras.layers.Layer], path: Path) -> list[str]:
    """Take each array whose name and shape match from any model; return the names left."""
    variables, arrays = layer_weights(networks), read_arrays(path)
    shared = [n for n, v in variables.items() if n in arrays and arrays[n].shape == v.shape]
    if not shared:
        raise ModelError(f"{path}: none of these weights fits the model")
    for name in shared:
        variables[name].assign(arrays[name])
    return [name for name in variables if name not in shared]
