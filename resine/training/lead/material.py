"""What the lead model's songs are made from, prepared once and then read from cache files."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from resine.inference.model import Model
from resine.training.data import sources
from resine.training.data.example import Clip
from resine.training.lead import backings
from resine.training.lead.backings import Backing
from resine.training.lead.takes import Take, cached_take

_ARRANGEMENTS = 600  # about two hours


@dataclass(frozen=True)
class LeadMaterial:
    """Folders, apart from the soundfonts."""

    speech: tuple[str, ...] = ()
    singing: tuple[str, ...] = ()
    soloists: tuple[str, ...] = ()
    music: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    seed: int = 0

    @property
    def sound_folders(self) -> tuple[str, ...]:
        return (*self.speech, *self.singing, *self.soloists, *self.music, *self.rooms)


class Stock(NamedTuple):
    speech: list[Take]
    singing: list[Take]
    soloists: list[Take]
    recorded: list[Backing]
    played: list[Backing]  # on the soundfonts
    rooms: list[Clip]


def prepare(work: Path, material: LeadMaterial, model: Model) -> Stock:
    def takes(kind: str) -> list[Take]:
        folders = enumerate(getattr(material, kind))
        return [cached_take(work / f"{kind}{i}.npz", folder, model) for i, folder in folders]

    played = chain(
        backings.played_scores(material.scores, material.soundfonts),
        backings.played_arrangements(_ARRANGEMENTS, material.soundfonts, material.seed),
    )
    return Stock(
        *map(takes, ("speech", "singing", "soloists")),
        backings.paired(sources.cached(work, "recorded", backings.recorded(material.music))),
        backings.paired(sources.cached(work, "played", played)),
        sources.cached(work, "rooms", sources.rooms(material.rooms, material.seed)),
    )
