"""The work of `resine convert`, `resine analyze` and `resine pitch` on one file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from resine.app.batch.recipes import RecipeFiles
from resine.app.batch.sources import ModelChoice, blocks_with_progress, chunk_seconds
from resine.app.batch.task import OnProgress
from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.errors import OptionError
from resine.edit.recipe import Recipe
from resine.files.activations import plotting_activations, saving_activations
from resine.files.analysis_file import SUFFIX, is_analysis, open_analysis, write_analysis
from resine.files.discovery import is_audio
from resine.files.encoding import Encoding
from resine.files.exports.formats import EXPORT_SUFFIXES, write_exports
from resine.files.mixdown import mixed_down
from resine.files.pitch_csv import write_pitch_csv
from resine.files.reading import open_audio
from resine.files.writing import write_audio
from resine.pretrained.folder import DEFAULT_MODEL

if TYPE_CHECKING:
    from resine.core.analysis import Mode


@dataclass(frozen=True, kw_only=True)
class _AudioTask:
    model: ModelChoice = field(default_factory=ModelChoice.find)
    fmin_hz: float = MIN_F0_HZ
    fmax_hz: float = MAX_F0_HZ

    def __post_init__(self) -> None:
        check_range(self.fmin_hz, self.fmax_hz)

    def identity(self) -> dict[str, object]:
        return {**asdict(self), "model": self.model.fingerprint}

    def accepts(self, path: Path) -> bool:
        return is_audio(path)


@dataclass(frozen=True, kw_only=True)
class _AnalysisTask(_AudioTask):
    mode: "Mode" = "harmonic"
    mono: bool = False

    def _chunks(
        self, source: Path, progress: OnProgress, warnings: list[str]
    ) -> Iterator[Analysis]:
        """A recording's analysis or a saved one. `warnings` grows as it is read."""
        from resine.dsp.describe.polyphony import POLYPHONY_WARNING, PolyphonyCheck

        read = self._saved if is_analysis(source) else self._analysed
        polyphony = PolyphonyCheck()
        yield from polyphony.watch(read(source, progress, warnings))
        if polyphony.found:
            warnings.append(POLYPHONY_WARNING)

    def _analysed(
        self, source: Path, progress: OnProgress, warnings: list[str]
    ) -> Iterator[Analysis]:
        from resine.inference.analyze import analyze_chunks

        file = mixed_down(open_audio(source)) if self.mono else open_audio(source)
        self._check_channels(source, file.channel_count)
        warnings += file.warnings
        return analyze_chunks(
            blocks_with_progress(file, progress),
            mode=self.mode,
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            model=self.model.load(),
            chunk_s=chunk_seconds(file),
        )

    def _saved(self, source: Path, progress: OnProgress, warnings: list[str]) -> Iterator[Analysis]:
        file = open_analysis(source)
        self._check_channels(source, file.channel_count)
        unmet = {
            "--mode sinusoidal": self.mode == "sinusoidal" and file.mode != self.mode,
            "--mono": self.mono and file.channel_count > 1,
        }
        for flag in filter(unmet.get, unmet):
            raise OptionError(f"it was analysed without {flag}; analyse the recording again")
        choices = (self.fmin_hz, self.fmax_hz, self.model.location)
        if choices != (MIN_F0_HZ, MAX_F0_HZ, DEFAULT_MODEL):
            warnings.append("--fmin, --fmax and --model have no effect on a saved analysis")
        for done, chunk in enumerate(file):
            progress(done / len(file.grids))
            yield chunk

    def _check_channels(self, source: Path, channel_count: int) -> None:
        """Refuse, before any work, what the output cannot hold."""


@dataclass(frozen=True, kw_only=True)
class ConvertTask(_AnalysisTask):
    encoding: Encoding = field(default_factory=Encoding)
    recipe: Recipe = field(default_factory=Recipe)
    stems: bool = False
    files: RecipeFiles = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mode == "sinusoidal":
            self.recipe.check_sinusoidal()
        object.__setattr__(self, "files", RecipeFiles.find(self.recipe))

    @property
    def suffixes(self) -> tuple[str, ...]:
        parts = ("", ".tonal", ".noise") if self.stems else ("",)
        return tuple(f"{part}.{self.encoding.format}" for part in parts)

    def identity(self) -> dict[str, object]:
        recipe = {**self.recipe.changes(), **self.files.fingerprints}
        return {**super().identity(), "recipe": recipe, "files": None}

    def accepts(self, path: Path) -> bool:
        return is_analysis(path) or is_audio(path)

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.render import render_chunks

        warnings: list[str] = []
        chunks = self._chunks(source, progress, warnings)
        if self.recipe.changes():
            chunks = self.files.apply(self.recipe, chunks)
        pieces = ([stems.mix(), *stems][: len(targets)] for stems in render_chunks(chunks))
        written = write_audio(pieces, targets, self.encoding)
        return [*warnings, *written]

    def _check_channels(self, source: Path, channel_count: int) -> None:
        self.encoding.check_channels(source, channel_count)


@dataclass(frozen=True, kw_only=True)
class AnalyzeTask(_AnalysisTask):
    exports: tuple[str, ...] = ()

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (SUFFIX, *(EXPORT_SUFFIXES[name] for name in self.exports))

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.render import render_chunks

        warnings: list[str] = []
        write_analysis(self._chunks(source, progress, warnings), targets[0])
        saved = open_analysis(targets[0])

        def sound() -> Iterable[Audio]:
            if is_analysis(source):
                return (stems.mix() for stems in render_chunks(saved))
            return open_audio(source).blocks()

        write_exports(saved, dict(zip(self.exports, targets[1:], strict=True)), sound)
        return warnings


@dataclass(frozen=True, kw_only=True)
class PitchTask(_AudioTask):
    step_ms: int = 10
    centred: bool = True
    save_activation: bool = False
    save_plot: bool = False
    plot_voicing: bool = False

    @property
    def suffixes(self) -> tuple[str, ...]:
        extras = {".activation.npy": self.save_activation, ".activation.png": self.save_plot}
        return (".f0.csv", *filter(extras.get, extras))

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.pitch_steps import pitch_steps

        if is_analysis(source):
            raise OptionError("this is an analysis; for its pitch, use resine analyze --export csv")
        file = open_audio(source)
        steps = pitch_steps(
            blocks_with_progress(file, progress),
            self.model.load(),
            step_ms=self.step_ms,
            centred=self.centred,
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            chunk_s=chunk_seconds(file),
            with_activations=self.save_activation or self.save_plot,
        )
        if self.save_activation:
            steps = saving_activations(steps, targets[1])
        if self.save_plot:
            steps = plotting_activations(steps, targets[-1], voicing=self.plot_voicing)
        write_pitch_csv((pitch for pitch, _ in steps), targets[0])
        return list(file.warnings)
