"""The parts of a song: its singer or soloist, and everything else."""

from typing import Literal, get_args

from resine.core.errors import OptionError

Part = Literal["lead", "backing", "all"]


def check_part(part: str) -> None:
    if part not in get_args(Part):
        raise OptionError(f"the part must be lead, backing or all, not {part!r}")
