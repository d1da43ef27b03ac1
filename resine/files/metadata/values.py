"""The metadata itself. Times are in seconds, so they hold at any sample rate."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from resine.files.text import parse_number

# In the order of a WAV file's channel mask, by FFmpeg's names.
SPEAKERS = (
    *("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"),
    *("TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR"),
)

BACK_AND_FORTH = 1  # a loop's direction

_TEMPO_TAGS = {"bpm", "tbpm", "tmpo"}
_KEY_TAGS = {"key", "initialkey", "tkey"}


class Loop(NamedTuple):
    start_s: float
    stop_s: float  # just after its last sample
    direction: int = 0  # forward, back and forth, or backward
    play_count: int = 0  # 0 is without end

    def span(self, sample_rate: int, sample_count: int) -> tuple[int, int]:
        """Its first sample and the one after its last, within a sound of that length."""
        start = min(round(self.start_s * sample_rate), sample_count)
        return start, min(max(round(self.stop_s * sample_rate), start), sample_count)


class Marker(NamedTuple):
    time_s: float
    length_s: float
    label: str


class Zone(NamedTuple):
    """Where and how a sampler plays the sound."""

    gain_db: int
    low_note: int
    high_note: int
    low_velocity: int
    high_velocity: int


class Beats(NamedTuple):
    """ACID's description of a loop."""

    flags: int
    root_note: int
    beat_count: int
    beat_unit: int
    beats_per_bar: int
    tempo_bpm: float


@dataclass(frozen=True)
class Metadata:
    tags: dict[str, str] = field(default_factory=dict)  # by FFmpeg's names, such as "title"
    speakers: tuple[str, ...] = ()  # one for each channel; empty if the file does not say
    start_s: float | None = None  # since midnight
    root_note: float | None = None  # as in MIDI, with a fraction
    zone: Zone | None = None
    loops: tuple[Loop, ...] = ()
    markers: tuple[Marker, ...] = ()
    beats: Beats | None = None
    chunks: dict[bytes, bytes] = field(default_factory=dict)  # of a WAV file, passed on whole

    @property
    def channel_mask(self) -> int:
        return sum(1 << SPEAKERS.index(name) for name in self.speakers)

    @property
    def channel_order(self) -> list[int] | None:
        """The channels in the order that files hold them, if that is not their own."""
        order = sorted(range(len(self.speakers)), key=lambda i: SPEAKERS.index(self.speakers[i]))
        return order if order != sorted(order) else None

    def transposed(self, semitones: float) -> "Metadata":
        """A tag that names the key would now be wrong, so it goes."""
        if not semitones:
            return self
        zone, beats = self.zone, self.beats

        def moved(note: int) -> int:
            return note if note in (0, 127) else min(max(note + round(semitones), 0), 127)

        return replace(
            self,
            tags={
                k: v
                for k, v in self.tags.items()
                if semitones % 12 == 0 or k.lower() not in _KEY_TAGS
            },
            root_note=None if self.root_note is None else self.root_note + semitones,
            zone=zone
            and zone._replace(low_note=moved(zone.low_note), high_note=moved(zone.high_note)),
            beats=beats and beats._replace(root_note=moved(beats.root_note)),
        )

    def stretched(self, factor: float) -> "Metadata":
        if factor == 1:
            return self
        tempos = {k: parse_number(v) for k, v in self.tags.items() if k.lower() in _TEMPO_TAGS}
        return replace(
            self,
            tags=self.tags | {k: f"{bpm / factor:g}" for k, bpm in tempos.items() if bpm},
            loops=tuple(Loop(a * factor, b * factor, *rest) for a, b, *rest in self.loops),
            markers=tuple(Marker(a * factor, b * factor, label) for a, b, label in self.markers),
            beats=self.beats and self.beats._replace(tempo_bpm=self.beats.tempo_bpm / factor),
        )

    def lengthened(self, at_s: float, by_s: float) -> "Metadata":
        """What lies after that moment comes later. The beats no longer fit, so they go."""

        def moved(time_s: float) -> float:
            return time_s + by_s * (time_s > at_s)

        return replace(
            self,
            loops=tuple(Loop(moved(a), moved(b), *rest) for a, b, *rest in self.loops),
            markers=tuple(
                Marker(moved(a), moved(a + b) - moved(a), label) for a, b, label in self.markers
            ),
            beats=None,
        )


def speakers_of(channel_mask: int, channel_count: int) -> tuple[str, ...]:
    """Empty if the mask leaves any channel without a speaker."""
    named = [name for bit, name in enumerate(SPEAKERS) if channel_mask >> bit & 1]
    return tuple(named[:channel_count]) if len(named) >= channel_count else ()
