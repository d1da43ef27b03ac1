"""What the lead model's songs are made from, prepared once and then read from cache files."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from resine.core.audio import Audio
from resine.inference.model import Model
from resine.training.chords import instruments
from resine.training.chords.instruments import Instrument
from resine.training.data import sources
from resine.training.data.example import Clip
from resine.training.lead import backings
from resine.training.lead.arrangements import arrangement, ensemble
from resine.training.lead.backings import Backing
from resine.training.lead.takes import Take, cached_take

_ARRANGEMENTS, _ENSEMBLES, _SOLOS = 600, 200, 80  # of about ten seconds each


@dataclass(frozen=True)
class LeadMaterial:
    """Folders, apart from the soundfonts."""

    speech: tuple[str, ...] = ()
    singing: tuple[str, ...] = ()
    soloists: tuple[str, ...] = ()
    instruments: tuple[str, ...] = ()  # of single notes
    music: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    seed: int = 0

    @property
    def sound_folders(self) -> tuple[str, ...]:
        return (
            *self.speech,
            *self.singing,
            *self.soloists,
            *self.instruments,
            *self.music,
            *self.rooms,
        )


class Stock(NamedTuple):
    speech: list[Take]
    singing: list[Take]
    soloists: list[Take]
    recorded: list[Backing]
    played: list[Backing]  # on the soundfonts
    ensembles: list[Backing]
    instruments: list[Instrument]
    rooms: list[Clip]


def prepare(work: Path, material: LeadMaterial, model: Model) -> Stock:
    def takes(kind: str) -> list[Take]:
        return [
            cached_take(work / f"{kind}{i}.npz", sources.equal_shares([folder], 0), folder, model)
            for i, folder in enumerate(getattr(material, kind))
        ]

    fonts = material.soundfonts
    play = partial(backings.played_pieces, fonts=fonts, seed=material.seed)
    bands = chain(backings.played_scores(material.scores, fonts), play(arrangement, _ARRANGEMENTS))
    speech, singing, soloists = map(takes, ("speech", "singing", "soloists"))
    if fonts:
        middles = islice(play(partial(ensemble, count=1), _SOLOS), 0, None, 2)
        solos = (Audio(clip.example.samples, clip.sample_rate) for clip in middles)
        soloists.append(cached_take(work / "solos.npz", solos, fonts[0], model))
    notes = sources.cached(work, "notes", instruments.single_notes((), material.instruments, model))
    return Stock(
        speech,
        singing,
        soloists,
        backings.paired(sources.cached(work, "recorded", backings.recorded(material.music))),
        backings.paired(sources.cached(work, "played", bands)),
        backings.paired(sources.cached(work, "ensembles", play(ensemble, _ENSEMBLES))),
        instruments.as_instruments(notes) + instruments.synthesizers(material.seed),
        sources.cached(work, "rooms", sources.rooms(material.rooms, material.seed)),
    )
