"""The work of `resine convert`, `resine analyze`, `resine pitch` and `resine notes` on one file."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from resine.core.audio import Audio
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.errors import OptionError
from resine.files.activations import plotting_activations, saving_activations
from resine.files.analysis_file import SUFFIX, is_analysis, open_analysis, write_analysis
from resine.files.discovery import is_audio
from resine.files.exports.formats import EXPORT_SUFFIXES
from resine.files.exports.midi_options import MidiOptions
from resine.files.note_table import SUFFIX as NOTES_SUFFIX
from resine.files.pitch_csv import write_pitch_csv
from resine.files.reading import OnProgress, open_audio
from resine.inference.convert import FOUND, Analyzer, Conversion
from resine.inference.exports import write_exports
from resine.inference.pinned import ChordModelChoice, ModelChoice

_PITCH_STAGES = ("pitch_network", "periodicity", "phase_drift")
_STAGES = {"harmonic": (*_PITCH_STAGES, "harmonics"), "sinusoidal": _PITCH_STAGES}
_STAGES["auto"] = _STAGES["harmonic"]


def _options(task: Any) -> dict[str, object]:
    """Resine 0.1.0's records do not mention the residual."""
    options = {**asdict(task), "model": task.model.fingerprint}
    return {
        name: value for name, value in options.items() if (name, value) != ("residual", "synth")
    }


class ConvertTask(Conversion):
    takes = "audio files"

    @property
    def stages(self) -> tuple[str, ...]:
        return (*_STAGES[self.mode], "noise")

    def identity(self) -> dict[str, object]:
        recipe = {**self.recipe.changes(), **self.files.fingerprints}
        return {**_options(self), "recipe": recipe, "files": None}

    def accepts(self, path: Path) -> bool:
        return is_analysis(path) or is_audio(path)


class _RecordingTask:
    takes = "audio files"

    def identity(self) -> dict[str, object]:
        return _options(self)

    def accepts(self, path: Path) -> bool:
        return is_audio(path)


@dataclass(frozen=True, kw_only=True)
class AnalyzeTask(Analyzer, _RecordingTask):
    exports: tuple[str, ...] = ()

    @property
    def stages(self) -> tuple[str, ...]:
        return _STAGES[self.mode]

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (SUFFIX, *(EXPORT_SUFFIXES[name] for name in self.exports))

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.inference.render import render_chunks

        analysed = self.analyze(source, progress)
        write_analysis(analysed.chunks, targets[0], analysed.metadata)
        saved = open_analysis(targets[0])

        def sound() -> Iterable[Audio]:
            if is_analysis(source):
                return (stems.mix() for stems in render_chunks(saved))
            return open_audio(source).blocks()

        paths = dict(zip(self.exports, targets[1:], strict=True))
        write_exports(saved, paths, sound, lambda: self.notes(analysed))
        return analysed.warnings


@dataclass(frozen=True, kw_only=True)
class PitchTask(_RecordingTask):
    model: ModelChoice = field(default_factory=ModelChoice.find)
    fmin_hz: float = MIN_F0_HZ
    fmax_hz: float = MAX_F0_HZ
    step_ms: int = 10
    centred: bool = True
    save_activation: bool = False
    save_plot: bool = False
    plot_voicing: bool = False
    stages = _PITCH_STAGES

    def __post_init__(self) -> None:
        check_range(self.fmin_hz, self.fmax_hz)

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
            file.blocks(progress),
            self.model.load(),
            step_ms=self.step_ms,
            centred=self.centred,
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            chunk_s=file.chunk_s,
            with_activations=self.save_activation or self.save_plot,
        )
        if self.save_activation:
            steps = saving_activations(steps, targets[1])
        if self.save_plot:
            steps = plotting_activations(steps, targets[-1], voicing=self.plot_voicing)
        write_pitch_csv((pitch for pitch, _ in steps), targets[0])
        return list(file.warnings)


@dataclass(frozen=True, kw_only=True)
class NotesTask(Analyzer, _RecordingTask):
    chord_model: ChordModelChoice = field(default_factory=ChordModelChoice.find)
    midi: MidiOptions = field(default_factory=MidiOptions)
    picture: bool = False
    stages = _PITCH_STAGES

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (NOTES_SUFFIX, EXPORT_SUFFIXES["midi"], *[".notes.png"] * self.picture)

    def identity(self) -> dict[str, object]:
        return {**_options(self), "chord_model": self.chord_model.fingerprint}

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        from resine.dsp.notes.tonality import find_tonality
        from resine.files.exports.notes import write_notes
        from resine.inference.notes import notes_in

        analysed, range_hz = self.analyze(source), (self.fmin_hz, self.fmax_hz)
        models = self.model.load(), self.chord_model.load()
        notes = notes_in(analysed.sound(progress), *models, range_hz)
        for target, suffix in zip(targets, self.suffixes, strict=True):
            write_notes(notes, target, suffix.removeprefix(".notes"), self.midi)
        if not notes:
            return [*analysed.warnings, "no notes were found"]
        count = f"{len(notes)} notes" if notes[1:] else "1 note"
        return [*analysed.warnings, f"{FOUND}{count} in {find_tonality(notes)}"]
