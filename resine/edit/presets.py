"""Recipes as small text files: one `key = value` a line, with the keys that the flags have.

What is written is also TOML. What is read may have been typed, or saved by a spreadsheet.
"""

import difflib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from resine.core.errors import OptionError
from resine.edit.recipe import SETTINGS, Recipe, Setting
from resine.edit.scales import scale_name
from resine.files.atomic import os_reason, replacing
from resine.files.text import parse_number, plain, read_small_file, text_lines
from resine.pretrained.timbres import SHIPPED_TIMBRES

FORMAT_VERSION = 1

_MOST_BYTES = 2**16
_KEYS = {setting.key: setting for setting in SETTINGS.values()}
_LINE = re.compile(r"""["']?([^\W\d][\w -]*?)["']?\s*(?:([=:;,|\t])(.*)|\s([-+]?[.,]?\d.*))""")
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\xa0", "''\"\" ")
_WORDS = re.compile(
    r"(?i)(scale|timbre|reverb|pitch[-_ ]from)( )(.*)()"
)  # with the groups of _LINE
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNITS = {"dB": r"db", "semitones": r"semitones?|st", "": r"x"}


def save_preset(recipe: Recipe, path: str | os.PathLike[str]) -> None:
    """Write the settings that differ from their defaults."""
    try:
        with replacing(Path(path)) as partial:
            partial.write_text(preset_text(recipe, Path(path)), "utf-8", "replace")
    except OSError as error:
        raise OptionError(f"{path}: cannot be written; {os_reason(error)}") from error


def preset_text(recipe: Recipe, path: Path) -> str:
    """What a preset at `path` would hold; the files that it names count from its folder."""
    lines = ["# Resine preset", f"version = {FORMAT_VERSION}"]
    for name, value in recipe.changes().items():
        setting = SETTINGS[name]
        if _is_path(setting, value):
            with suppress(ValueError):  # On Windows, no relative path leads to another drive.
                value = Path(os.path.relpath(os.path.realpath(value), path.parent.resolve()))
                value = value.as_posix() if _is_path(setting, str(value)) else f"./{value}"
        if setting.kind == "number":
            text = setting.text(value)
        elif setting.kind == "intervals":
            text = f"[{setting.text(value).replace(',', ', ')}]"
        else:
            text = json.dumps(value, ensure_ascii=False)
        lines.append(f"{setting.key} = {text}")
    return "\n".join(lines) + "\n"


def load_preset(path: str | os.PathLike[str], *, allow_paths: bool = True) -> Recipe:
    """Read a preset. Paths in it count from its own folder.

    `allow_paths=False` refuses them, for a preset from someone who should not reach this machine's
    files.
    """
    path = Path(path)
    values: dict[str, Any] = {}
    lines = text_lines(read_small_file(path, _MOST_BYTES), path)
    try:
        for number, key, text in _entries(lines):
            try:
                value = _value(key, text)
                if values.setdefault(key, value) != value:
                    raise OptionError(f"{key} is set twice")
            except OptionError as error:
                raise OptionError(f"line {number}: {error}") from error
        if not values:
            raise OptionError("found no settings; write one a line, such as: transpose = 2")
        values.pop("version", None)
        for key, value in values.items():
            if _is_path(_KEYS[key], value):
                if not allow_paths:
                    raise OptionError(f"{key} names a file or folder, which is not allowed here")
                values[key] = os.path.normpath(path.parent.resolve() / value)
        return Recipe(**{_KEYS[key].name: value for key, value in values.items()})
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from error


def parse_setting(setting: Setting, text: str) -> Any:
    """A checked value from what follows a flag or a key."""
    if setting.kind in ("path", "timbre"):
        if not text:
            raise OptionError(f"{setting.key} has no value")
        return text
    text = plain(text)
    if setting.kind == "switch":
        return setting.checked(_SWITCHES.get(text.lower(), text))
    if setting.kind == "intervals":
        # Commas separate the intervals, unless something else does: then they are decimal.
        text = text.strip("[]() ")
        words = re.split(r"[;|\s]+|,\s" if re.search(r"\d([;|]|,?\s+[-+\d])", text) else ",", text)
        return setting.checked([_number(setting, word.strip(", ")) for word in words if word])
    return setting.checked(text if setting.kind == "scale" else _number(setting, text))


def _number(setting: Setting, text: str) -> float | str:
    """What is not a number is left as it is, for the setting to refuse."""
    if text.endswith("%") and not setting.unit and (share := parse_number(text[:-1].strip())):
        return share / 100
    number = parse_number(re.sub(rf"(?i)\s*({_UNITS.get(setting.unit, '')})$", "", text))
    return text if number is None else number


def _is_path(setting: Setting, value: Any) -> bool:
    return setting.kind == "path" or (
        setting.kind == "timbre" and value.lower() not in SHIPPED_TIMBRES
    )


def _value(key: str, text: str) -> Any:
    if key == "version":
        if parse_number(text) != FORMAT_VERSION:
            raise OptionError(
                f"the preset has version {text}, but this Resine reads version {FORMAT_VERSION}"
            )
        return FORMAT_VERSION
    if key not in _KEYS:
        close = difflib.get_close_matches(key, _KEYS, 1)
        advice = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(_KEYS)}"
        raise OptionError(f"there is no setting {key!r}; {advice}")
    return parse_setting(_KEYS[key], text)


def _entries(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Each setting's line number, key and value. Titles and headers above the first are skipped."""
    begun = False
    for number, raw in enumerate(_json_lines(lines), 1):
        line = raw.strip().lstrip(";,|\t ").removeprefix("--").translate(_STRAIGHT_QUOTES)
        if not line.strip("\"';,|\t\x1a -") or re.match(r'"?#|//|```|sep=.$|\[\w+\]$', line):
            continue
        match = _LINE.fullmatch(line) or _WORDS.fullmatch(line)
        key = re.sub(r"[\s_]+", "-", plain(match[1] if match else line).lower())
        text = _unquoted(match[3] or match[4] or "", match[2]) if match else ""
        if not begun and not (match and match[2] == "=") and _is_title(key, text):
            continue
        if not match:
            raise OptionError(f"line {number}: expected a key and a value, not {line[:40]!r}")
        begun = True
        yield number, key, text


def _is_title(key: str, text: str) -> bool:
    if key in _KEYS or key == "version" or difflib.get_close_matches(key, _KEYS, 1, 0.8):
        return False
    with suppress(OptionError):
        return not scale_name(text)
    return key.count("-") > 1 or not re.fullmatch(r"[-+]?[.,]?\d{1,3}([.,;]\d+)*\s*\w{0,2}", text)


def _unquoted(text: str, separator: str | None) -> str:
    """Without quotes, a comment, or the empty cells that a spreadsheet adds."""
    text = re.sub(r"\s+#\s.*|\s{2,}#.*", "", text) if '"' not in text else text
    text = text.strip().strip(f";,\t {separator or ''}")
    if not (quoted := _QUOTED.match(text)):
        return text.strip('"')
    if re.search(r"\d", text[quoted.end() :].partition("#")[0]):
        return text.replace('"', "")
    with suppress(ValueError):
        if str(value := json.loads(quoted[0])).isprintable():  # not C:\new\take.csv
            return value
    return quoted[0][1:-1]


def _json_lines(lines: list[str]) -> list[str]:
    """A JSON object as `key = value` lines, and anything else unchanged."""
    text = "\n".join(lines)
    if not text.lstrip().startswith("{"):
        return lines
    try:
        pairs = json.loads(text, object_pairs_hook=list)
    except (ValueError, RecursionError) as error:
        raise OptionError(f"not valid JSON: {error}") from error
    settings = [f"{key} = {json.dumps(value)}" for key, value in pairs if value is not None]
    return ["", *settings]
