"""What a job has to tell its user besides the result."""

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Remark(NamedTuple):
    """Only a warning asks for attention. The text of the others follows their kind, as a verb."""

    kind: Literal["warning", "chose", "found", "rebuilt", "kept"]
    text: str

    def __str__(self) -> str:
        return self.text if self.kind == "warning" else f"{self.kind} {self.text}"


def as_warnings(texts: Iterable[str]) -> list[Remark]:
    return [Remark("warning", text) for text in texts]
