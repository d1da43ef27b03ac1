"""The work of `resine convert` and `resine pitch` on one file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from resine.app.batch.sources import ModelChoice, blocks_with_progress, chunk_seconds
from resine.app.batch.task import OnProgress
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.files.discovery import is_audio
from resine.files.encoding import Encoding
from resine.files.mixdown import mixed_down
from resine.files.pitch_csv import write_pitch_csv
from resine.files.reading import open_audio
from resine.files.writing import write_audio

if TYPE_CHECKING:
    from resine.inference.analyze import Mode


@dataclass(frozen=True, kw_only=True)
class _AudioTask:
    model: ModelChoice = field(default_factory=ModelChoice.find)
    fmin_hz: float = MIN_F0_HZ
    fmax_hz: float = MAX_F0_HZ

    def __post_init__(self) -> None:
        from resine.inference.pitch import check_range

        check_range(self.fmin_hz, self.fmax_hz)

    def identity(self) -> object:
        return {**asdict(self), "model": self.model.fingerprint}

    def accepts(self, path: Path) -> bool:
        return is_audio(path)


@dataclass(frozen=True, kw_only=True)
class ConvertTask(_AudioTask):
    mode: "Mode" = "harmonic"
    mono: bool = False
    encoding: Encoding = field(default_factory=Encoding)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (f".{self.encoding.format}",)

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.analyze import analyze_chunks
        from resine.inference.render import render_chunks

        file = mixed_down(open_audio(source)) if self.mono else open_audio(source)
        self.encoding.check_channels(source, file.channel_count)
        chunks = analyze_chunks(
            blocks_with_progress(file, progress),
            mode=self.mode,
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            model=self.model.load(),
            chunk_s=chunk_seconds(file),
        )
        pieces = ([stems.mix()] for stems in render_chunks(chunks))
        return [*file.warnings, *write_audio(pieces, targets, self.encoding)]


@dataclass(frozen=True, kw_only=True)
class PitchTask(_AudioTask):
    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".f0.csv",)

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.pitch import track_pitch_chunks

        file = open_audio(source)
        pieces = track_pitch_chunks(
            blocks_with_progress(file, progress),
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            model=self.model.load(),
            chunk_s=chunk_seconds(file),
        )
        write_pitch_csv(pieces, targets[0])
        return list(file.warnings)
