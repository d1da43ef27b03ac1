"""Text to and from the terminal, in a POSIX shell or on Windows."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable

IS_WINDOWS = sys.platform == "win32"

_PLAIN_ON_WINDOWS = re.compile(r"(--[a-z-]+|-[a-z]|-?[\d.]+|[\w.][\w.:/\\-]*)", re.ASCII)
_ACTIVE_IN_DOUBLE_QUOTES = re.compile('[$`%!"\u201c-\u201e]|\\\\$')


def quoted(word: str) -> str:
    """As one argument that is only text. On Windows it is for PowerShell, and mostly suits cmd."""
    if not IS_WINDOWS:
        return shlex.quote(word)
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"


def expanded(arguments: Iterable[str]) -> list[str]:
    """What a POSIX shell has done already. No Windows name holds * or ?, but many hold [ and $."""
    if not IS_WINDOWS:
        return list(arguments)
    words = []
    for word in arguments:
        if not os.path.lexists(word):
            word = os.path.expanduser(word)  # noqa: PTH111 (Path would drop a closing slash)
        pattern = word.replace("[", "[[]")
        matches = glob.glob(pattern, recursive=True) if re.search("[*?]", word) else []  # noqa: PTH207
        words += sorted(matches) or [word]
    return words


def printable(text: str) -> str:
    """One line that no terminal takes as a command, whatever a file is called or holds."""
    escaped = "".join(
        ascii(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" or c in "\u2028\u2029" else c
        for c in text
    )
    encoding = sys.stdout.encoding or "utf-8"
    return escaped.encode(encoding, "backslashreplace").decode(encoding)
