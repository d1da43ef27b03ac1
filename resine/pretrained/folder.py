"""A model is a folder: `config.json`, `weights.npz`, and one ONNX file per network.

The configuration holds each file's SHA-256, so damage and files from another model are noticed.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from resine.core.config import ModelConfig
from resine.core.errors import ModelError

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.npz"
DEFAULT_MODEL = "base"

_SHIPPED = Path(__file__).parent


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: ModelConfig
    checksums: dict[str, str]

    @property
    def fingerprint(self) -> str:
        """Differs between any two models that could give different results."""
        return checksum(config_json(self.config, self.checksums).encode())

    def read(self, name: str) -> bytes:
        """A file's content, once it is known to be the one that was saved."""
        path = self.path / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path}: this part of the model is missing or unreadable") from error
        if checksum(content) != self.checksums.get(name):
            raise ModelError(f"{path}: the file is damaged, or belongs to another model")
        return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def config_json(config: ModelConfig, checksums: dict[str, str]) -> str:
    document = {"format_version": FORMAT_VERSION, "model": asdict(config), "sha256": checksums}
    return json.dumps(document, indent=2) + "\n"


def open_model_folder(name_or_path: str | os.PathLike[str] = DEFAULT_MODEL) -> ModelFolder:
    """Find the shipped model by name or any model by path, and check every file in it."""
    path = _SHIPPED / DEFAULT_MODEL if name_or_path == DEFAULT_MODEL else Path(name_or_path)
    config_path = path / CONFIG_FILE
    if not config_path.is_file():
        reason = f"it has no {CONFIG_FILE}" if path.is_dir() else "there is no such folder"
        raise ModelError(f"{path}: not a model; {reason}")
    try:
        document = json.loads(config_path.read_bytes())
        version = document["format_version"]
        if version != FORMAT_VERSION:
            raise ModelError(
                f"{config_path}: the model has format version {version}, but this Resine reads "
                f"version {FORMAT_VERSION}; upgrade Resine"
            )
        folder = ModelFolder(path, ModelConfig(**document["model"]), dict(document["sha256"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{config_path}: not a valid model configuration ({error})") from error
    for name in folder.checksums:
        folder.read(Path(name).name)
    return folder
