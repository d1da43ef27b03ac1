"""Print docs/api.md from the docstrings: python scripts/api_reference.py > docs/api.md"""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any

import resine

OPENING = """# Python reference

The public interface is the names on this page, the commands and the app's API. Every other module
may change. [Commands and Python](usage.md#python) is the place to begin.

The examples assume `take.wav`, one second of a tone at 220 Hz and 16 kHz, and:

```python
from dataclasses import replace
from pathlib import Path

import numpy as np

import resine
from resine import crepe

audio = resine.load_audio("take.wav")
analysis = resine.analyze(audio)
```

`python scripts/api_reference.py > docs/api.md` writes this page from the docstrings.
"""


def public_objects() -> dict[str, Callable[..., Any]]:
    """Functions first, then classes, then `resine.crepe`."""
    names = sorted(resine.__all__, key=lambda name: (not name.islower(), "Error" in name, name))
    crepe = {f"crepe.{name}": getattr(resine.crepe, name) for name in resine.crepe.__all__}
    return {name: getattr(resine, name) for name in names} | crepe


def entry(name: str, public: Callable[..., Any]) -> str:
    summary, *sections = re.split(r"\n\n(?:Args|Example):\n", inspect.getdoc(public) or "")
    if not sections:
        return f"## {name}\n\n{summary}\n"
    arguments, example = map(textwrap.dedent, sections)
    signature = inspect.signature(public)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    call = textwrap.fill(f"{name}{inspect.Signature(bare)}", 96, subsequent_indent="    ")
    listed = re.sub(r"(?m)^([*\w]+):", r"- `\1`:", arguments).replace("\n    ", "\n  ")
    return (
        f"## {name}\n\n```text\n{call}\n```\n\n{summary}\n\n{listed}\n\n```pycon\n{example}\n```\n"
    )


def page() -> str:
    return "\n".join([OPENING, *(entry(*item) for item in public_objects().items())])


if __name__ == "__main__":
    print(page(), end="")
