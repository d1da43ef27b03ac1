"""The work of `resine play` on one file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from resine.core.song import Song
from resine.files.encoding import Encoding
from resine.files.note_table import SUFFIX as NOTES_SUFFIX
from resine.files.reading import OnProgress
from resine.files.song_file import MIDI_SUFFIXES, load_song
from resine.files.writing import write_audio
from resine.inference.convert import CHOSE
from resine.inference.pinned import TimbreChoice
from resine.inference.timbre.casting import Playing, cast, casting_text


@dataclass(frozen=True, kw_only=True)
class PlayTask:
    timbre: TimbreChoice | None = None
    tracks: dict[str, TimbreChoice] = field(default_factory=dict)
    options: Playing = field(default_factory=Playing)
    encoding: Encoding = field(default_factory=Encoding)
    takes = "MIDI files or tables of notes"
    stages = ("noise",)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (f".{self.encoding.format}",)

    def identity(self) -> dict[str, object]:
        tracks = {key: each.fingerprint for key, each in self.tracks.items()}
        return {**asdict(self), "timbre": self.timbre and self.timbre.fingerprint, "tracks": tracks}

    def accepts(self, path: Path) -> bool:
        return path.name.lower().endswith((*MIDI_SUFFIXES, NOTES_SUFFIX))

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        return self.write(load_song(source), targets[0], progress)

    def write(self, song: Song, target: Path, progress: OnProgress) -> list[str]:
        from resine.inference.timbre.playing import play_blocks, song_warnings

        load = cache(
            lambda each: (TimbreChoice.find(each) if isinstance(each, str) else each).load()
        )
        timbres = list(map(load, cast(song, self.timbre, self.tracks)))
        remarks = song_warnings(song, timbres, self.options)
        if self.timbre is None or self.tracks:
            remarks.insert(0, CHOSE + casting_text(song, [each.name for each in timbres]))
        blocks = play_blocks(song, timbres, self.options, progress)
        return remarks + write_audio(([block] for block in blocks), [target], self.encoding)
