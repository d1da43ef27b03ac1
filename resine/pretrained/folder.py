"""A model is a folder: `config.json`, `weights.npz`, and one ONNX file per network.

The configuration holds each file's SHA-256, so damage and files from another model are noticed.
Timbres and chord models are kept the same way under other names, so a folder can hold one of each.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from resine.core.chord_config import ChordConfig
from resine.core.config import ModelConfig
from resine.core.errors import ModelError
from resine.core.timbre_config import TIMBRE_NEEDS, TimbreConfig

FORMAT_VERSIONS = {ModelConfig: (2, 3), TimbreConfig: (1, 2), ChordConfig: (1,)}
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.npz"
TIMBRE_CONFIG_FILE = "timbre.json"
DEFAULT_MODEL = "base"

SHIPPED = Path(__file__).parent
_KINDS = {
    ModelConfig: ("model", CONFIG_FILE),
    TimbreConfig: ("timbre", TIMBRE_CONFIG_FILE),
    ChordConfig: ("chord model", "chords.json"),
}
_RELEASED_MODELS = ("32fa820fc86417cfba82363f34603b676f2ad2cd17f3087d5713b3b7441348ed",)  # 0.1.0

Config = TypeVar("Config", ModelConfig, TimbreConfig, ChordConfig)


@dataclass(frozen=True)
class Folder(Generic[Config]):
    path: Path
    config: Config
    checksums: dict[str, str]

    @property
    def fingerprint(self) -> str:
        """Differs between any two models that could give different results."""
        return checksum(config_json(self.config, self.checksums).encode())

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self.path / name for name in (_KINDS[type(self.config)][1], *self.checksums))

    def read(self, name: str) -> bytes:
        """A file's content, once it is known to be the one that was saved."""
        path, kind = self.path / name, _KINDS[type(self.config)][0]
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path}: this part of the {kind} is missing or unreadable") from error
        if checksum(content) != self.checksums.get(name):
            raise ModelError(f"{path}: the file is damaged, or belongs to another {kind}")
        return content


ModelFolder = Folder[ModelConfig]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def config_json(config: Config, checksums: dict[str, str]) -> str:
    kind = _KINDS[type(config)][0]
    version, fields = FORMAT_VERSIONS[type(config)][-1], asdict(config)
    if fields.get("decoding") == "crepe":  # Version 3 adds only this, so keep the fingerprint.
        version = 2
        del fields["decoding"]
    if isinstance(config, TimbreConfig) and config.is_version_1:  # likewise
        version = 1
        fields = {k: v for k, v in fields.items() if k not in ("expression", *TIMBRE_NEEDS)}
    document = {"format_version": version, kind: fields, "sha256": checksums}
    return json.dumps(document, indent=2) + "\n"


def with_config(config: Config, files: dict[str, bytes]) -> dict[str, bytes]:
    """A whole folder's content by file name; the configuration comes last."""
    checksums = {name: checksum(content) for name, content in files.items()}
    return files | {_KINDS[type(config)][1]: config_json(config, checksums).encode()}


def open_model_folder(name_or_path: str | os.PathLike[str] = DEFAULT_MODEL) -> ModelFolder:
    """Find the shipped model by name or any model by path, and check every file in it."""
    path = SHIPPED / DEFAULT_MODEL if name_or_path == DEFAULT_MODEL else Path(name_or_path)
    return open_folder(path, ModelConfig)


def predecessors(fingerprint: str) -> tuple[str, ...]:
    """For the shipped model, those of earlier releases: work that began with them carries on."""
    return _RELEASED_MODELS if fingerprint == _shipped_fingerprint() else ()


@cache
def _shipped_fingerprint() -> str:
    return open_model_folder().fingerprint


def open_folder(path: Path, config_type: type[Config]) -> Folder[Config]:
    kind, config_file = _KINDS[config_type]
    config_path = path / config_file
    if not config_path.is_file():
        reason = f"it has no {config_file}" if path.is_dir() else "there is no such folder"
        raise ModelError(f"{path}: not a {kind}; {reason}")
    try:
        document: dict[str, Any] = json.loads(config_path.read_bytes())
        version, known = document["format_version"], FORMAT_VERSIONS[config_type]
        if version not in known:
            remedy = "train it again" if version in range(known[0]) else "upgrade Resine"
            raise ModelError(
                f"{config_path}: the {kind} has format version {version}, but this Resine reads "
                f"version {' or '.join(map(str, known))}; {remedy}"
            )
        if config_type is TimbreConfig:
            _check_needs(config_path, dict(document[kind]))
        folder = Folder(path, config_type(**document[kind]), dict(document["sha256"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{config_path}: not a valid {kind} configuration ({error})") from error
    for name in folder.checksums:
        folder.read(Path(name).name)
    return folder


def _check_needs(path: Path, fields: dict[str, Any]) -> None:
    """Before the other fields are read, since another architecture has others."""
    for name, known in TIMBRE_NEEDS.items():
        if (needed := fields.get(name, 1)) not in known:
            raise ModelError(
                f"{path}: the timbre needs version {needed} of the {name}, but this Resine has "
                f"version {' and '.join(map(str, known))}; upgrade Resine"
            )
