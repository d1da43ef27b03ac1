"""How notes are laid on a MIDI file's beats."""

import re
from dataclasses import dataclass
from fractions import Fraction

from resine.core.errors import OptionError

TEMPI_BPM = (20, 400)
TICKS_PER_BEAT = 480


@dataclass(frozen=True)
class MidiOptions:
    tempo_bpm: float = 120.0
    quantize: str | None = None  # a note value, such as "1/16" or "8t"
    bends: bool = True

    def __post_init__(self) -> None:
        if not TEMPI_BPM[0] <= self.tempo_bpm <= TEMPI_BPM[1]:
            raise OptionError(
                f"the tempo must be from {TEMPI_BPM[0]} to {TEMPI_BPM[1]} beats a minute, "
                f"not {self.tempo_bpm:g}"
            )
        _ = self.grid_ticks

    @property
    def grid_ticks(self) -> int:
        if self.quantize is None:
            return 1
        value = re.fullmatch(r"(?:1/)?([1-9][0-9]?)(t?)", str(self.quantize).strip().lower())
        ticks = value and Fraction(4 * TICKS_PER_BEAT * (2 if value[2] else 3), 3 * int(value[1]))
        if not ticks or ticks.denominator != 1:
            raise OptionError(
                f"quantize must be a note value such as 1/8, 1/16 or 1/8t, not {self.quantize!r}"
            )
        return int(ticks)

    def tick(self, time_s: float) -> float:
        return time_s * self.tempo_bpm / 60 * TICKS_PER_BEAT
