"""Text and numbers as editors and spreadsheets save them."""

import codecs
import re
import unicodedata
from pathlib import Path

from resine.core.errors import OptionError

_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PLAIN = str.maketrans("\u2212\u2013\u2018\u2019\u201c\u201d", "--''\"\"", "\ufeff\u200b\x1a")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def read_small_file(path: Path, most_bytes: int) -> bytes:
    """The content of a file that an option names."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise OptionError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    if len(content) > most_bytes:
        raise OptionError(f"{path}: too large for this kind of file (over {most_bytes:,} bytes)")
    return content


def text_lines(content: bytes, path: Path) -> list[str]:
    """The lines, whatever the encoding and the line ends."""
    encoding = next((name for mark, name in _MARKED_ENCODINGS if content.startswith(mark)), "utf-8")
    if encoding == "utf-8" and content[:4].count(0) == 2:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode("cp1252", "replace")
    if "\0" in text.rstrip("\0") or content.startswith(b"PK\x03\x04"):
        advice = "; save it as CSV or plain text" if content.startswith(b"PK") else ""
        raise OptionError(f"{path}: not a text file{advice}")
    return re.split(r"\r*\n|\r", text.rstrip("\0").replace("\ufeff", ""))


def plain(text: str) -> str:
    """Without typographic quotes, minus signs and spaces."""
    return unicodedata.normalize("NFKC", text).translate(_PLAIN).strip()


def parse_number(text: str) -> float | None:
    """A number with a decimal point or a decimal comma, or None for anything else."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
