"""The formats that Resine writes, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path

from resine.core.errors import AudioError, OptionError
from resine.core.limits import MAX_CHANNEL_COUNT, MAX_SAMPLE_RATE_HZ, MIN_SAMPLE_RATE_HZ

FLOAT_BITS = 32
VORBIS_ORDER = {  # for each surround channel of an Ogg file, its place in WAV's order
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}

_BIT_DEPTHS = {"wav": (16, 24, FLOAT_BITS), "flac": (16, 24), "mp3": (), "ogg": ()}
_MOST_CHANNELS = {"wav": MAX_CHANNEL_COUNT, "flac": 8, "mp3": 2, "ogg": MAX_CHANNEL_COUNT}
_MP3_RATES_HZ = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


@dataclass(frozen=True)
class Encoding:
    """How to write audio. By default: the format's greatest depth, and the audio's own rate."""

    format: str = "wav"
    bit_depth: int | None = None  # as given: 32 also asks to keep peaks over full scale
    sample_rate: int | None = None

    def __post_init__(self) -> None:
        if self.format not in _BIT_DEPTHS:
            raise OptionError(f"the format must be wav, flac, mp3 or ogg, not {self.format!r}")
        for field in ("bit_depth", "sample_rate"):  # They may be floats, or NumPy's numbers.
            if (value := getattr(self, field)) is not None:
                object.__setattr__(self, field, round(float(value)))
        depths, name, rate = _BIT_DEPTHS[self.format], self.format.upper(), self.sample_rate
        if self.bit_depth is not None and self.bit_depth not in depths:
            if not depths:
                raise OptionError(f"{name} has no bit depth; leave it out, or write WAV or FLAC")
            choices = " or ".join(map(str, depths))
            raise OptionError(f"the bit depth of {name} must be {choices}, not {self.bit_depth}")
        if rate is not None and not MIN_SAMPLE_RATE_HZ <= rate <= MAX_SAMPLE_RATE_HZ:
            raise OptionError(
                f"the sample rate must be {MIN_SAMPLE_RATE_HZ} to {MAX_SAMPLE_RATE_HZ} Hz, "
                f"not {rate}"
            )
        if rate is not None and self._nearest_rate(rate) != rate:
            raise OptionError(
                f"{name} cannot hold a sample rate of {rate} Hz; try {self._nearest_rate(rate)}"
            )

    @property
    def stored_bits(self) -> int | None:
        """The bit depth of the file. MP3 and Ogg have none."""
        return self.bit_depth or max(_BIT_DEPTHS[self.format], default=None)

    def rate_for(self, sample_rate: int) -> int:
        """The rate that audio at `sample_rate` is written at."""
        return self.sample_rate or self._nearest_rate(sample_rate)

    def check_channels(self, name: object, channel_count: int) -> None:
        if channel_count > _MOST_CHANNELS[self.format]:
            raise AudioError(
                f"{name}: {self.format.upper()} holds at most {_MOST_CHANNELS[self.format]} "
                f"channels, not {channel_count}; write WAV, or mix down to mono"
            )

    def _nearest_rate(self, rate: int) -> int:
        if self.format == "mp3":
            return next((held for held in _MP3_RATES_HZ if held >= rate), _MP3_RATES_HZ[-1])
        if self.format == "ogg":
            return min(max(rate, 8000), 192_000)
        if self.format == "flac" and rate > 65535:  # Its frame headers then count in tens.
            return round(rate, -1) if rate <= 655_350 else 384_000
        return rate


def format_of(path: Path) -> str:
    """The format that a file's extension asks for."""
    name = path.suffix.lower().removeprefix(".") or "wav"
    if name not in _BIT_DEPTHS:
        raise OptionError(f"{path}: Resine writes .wav, .flac, .mp3 and .ogg, not {path.suffix}")
    return name
