"""From a file to its rebuilt files: what the command, the app and Python all run.

The kernels load only when there is work, so a batch's first process stays light.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from resine.core.analysis import Analysis, Mode, ModeChoice, Residual, check_mode
from resine.core.audio import Audio
from resine.core.chunks import fitted, fitting_frames, recut
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.errors import OptionError
from resine.core.notes import Note
from resine.edit.recipe import Recipe, after_note_edits, edits_notes, needing_pitch, stages_of
from resine.files.analysis_file import is_analysis, open_analysis
from resine.files.encoding import Encoding
from resine.files.metadata.reading import read_metadata
from resine.files.metadata.values import Metadata
from resine.files.mixdown import mixed_down
from resine.files.reading import OnProgress, open_audio
from resine.files.writing import write_audio
from resine.inference.pinned import ModelChoice, RecipeFiles
from resine.pretrained.folder import DEFAULT_MODEL

CHOSE, FOUND = "chose ", "found "  # Each begins a remark that is no warning.
_CHOICES = {
    "harmonic": "harmonic mode, for one note at a time",
    "sinusoidal": "sinusoidal mode, for several notes at once",
}


class Analysed(NamedTuple):
    chunks: Iterable[Analysis]  # made as they are read
    channel_count: int
    metadata: Metadata
    warnings: list[str]  # complete once the chunks have been read
    mode: Mode
    sound: Callable[[OnProgress], Iterable[Audio]]  # the recording, or a saved analysis rendered


@dataclass(frozen=True, kw_only=True)
class Analyzer:
    """How files are taken apart."""

    model: ModelChoice = field(default_factory=ModelChoice.find)
    fmin_hz: float = MIN_F0_HZ
    fmax_hz: float = MAX_F0_HZ
    mode: ModeChoice = "harmonic"
    mono: bool = False
    residual: Residual = "synth"

    def __post_init__(self) -> None:
        check_mode(self.mode)
        check_range(self.fmin_hz, self.fmax_hz)

    @property
    def needs_one_pitch(self) -> bool:
        return False

    def analyze(self, source: Path, progress: OnProgress = lambda share: None) -> Analysed:
        """Open a recording or a saved analysis."""
        from resine.dsp.describe.polyphony import warning_of_chords

        found = (self._saved if is_analysis(source) else self._recorded)(source, progress)
        return found._replace(chunks=warning_of_chords(found.chunks, found.warnings))

    def notes(self, analysed: Analysed) -> list[Note]:
        """Those that `resine notes` finds."""
        from resine.inference.notes import notes_in

        range_hz = self.fmin_hz, self.fmax_hz
        return notes_in(analysed.sound(lambda share: None), self.model.load(), range_hz=range_hz)

    def _recorded(self, source: Path, progress: OnProgress) -> Analysed:
        from resine.inference.analyze import in_fitting_mode

        file = open_audio(source)
        metadata = read_metadata(file)
        if self.mono and file.channel_count > 1:
            file, metadata = mixed_down(file), replace(metadata, speakers=())

        def chunks(mode: Mode) -> Iterator[Analysis]:
            return self._chunks(file.blocks(progress), mode, self.residual)

        mode, warnings = "harmonic" if self.mode == "auto" else self.mode, list(file.warnings)
        if self.mode == "auto" and not self.needs_one_pitch:
            mode, found = in_fitting_mode(chunks, self.model.load())
            warnings.append(CHOSE + _CHOICES[mode])
        else:
            found = chunks(mode)
            if self.mode == "auto":
                warnings.append(CHOSE + "harmonic mode, since the edits need a single pitch")
        return Analysed(found, file.channel_count, metadata, warnings, mode, file.blocks)

    def _chunks(
        self, blocks: Iterable[Audio], mode: Mode, residual: Residual
    ) -> Iterator[Analysis]:
        from resine.inference.analyze import analyze_chunks

        chunk_s, blocks = fitted(blocks, kept=residual == "keep")
        yield from analyze_chunks(
            blocks,
            mode=mode,
            fmin_hz=self.fmin_hz,
            fmax_hz=self.fmax_hz,
            model=self.model.load(),
            residual=residual,
            chunk_s=chunk_s,
        )

    def _saved(self, source: Path, progress: OnProgress) -> Analysed:
        file, warnings = open_analysis(source), []
        unmet = {
            "--mode sinusoidal": self.mode == "sinusoidal" and file.mode != self.mode,
            "--mono": self.mono and file.channel_count > 1,
            "--residual keep": self.residual == "keep" and not file.has_residual,
        }
        for flag in filter(unmet.get, unmet):
            raise OptionError(
                f"it was analysed without {flag}; analyse the recording again with it"
            )
        choices = (self.fmin_hz, self.fmax_hz, self.model.location)
        if choices != (MIN_F0_HZ, MAX_F0_HZ, DEFAULT_MODEL):
            warnings.append("--fmin, --fmax and --model have no effect on a saved analysis")

        def chunks(progress: OnProgress) -> Iterator[Analysis]:
            for done, chunk in enumerate(file):
                progress(done / len(file.grids))
                if self.residual == "synth":
                    chunk = replace(chunk, residual=None)
                yield from recut([chunk], fitting_frames(chunk))

        def sound(progress: OnProgress) -> Iterator[Audio]:
            from resine.inference.render import render_chunks

            return (stems.mix() for stems in render_chunks(chunks(progress)))

        found = chunks(progress)
        return Analysed(found, file.channel_count, file.metadata, warnings, file.mode, sound)


@dataclass(frozen=True, kw_only=True)
class Conversion(Analyzer):
    """How files are taken apart, edited and written."""

    encoding: Encoding = field(default_factory=Encoding)
    recipe: Recipe = field(default_factory=Recipe)
    stems: bool = False
    files: RecipeFiles = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mode == "sinusoidal":
            self.recipe.check_sinusoidal()
        if self.mono and any(self.recipe.harmony_pan):
            raise OptionError("harmony-pan cannot work in a mono output")
        object.__setattr__(self, "files", RecipeFiles.find(self.recipe))
        object.__setattr__(self, "residual", self.recipe.residual)

    @property
    def needs_one_pitch(self) -> bool:
        return bool(self.recipe.timbre or needing_pitch(self.recipe))

    @property
    def suffixes(self) -> tuple[str, ...]:
        parts = ("", ".tonal", ".noise") if self.stems else ("",)
        return tuple(f"{part}.{self.encoding.format}" for part in parts)

    def run(self, source: Path, targets: Sequence[Path], progress: OnProgress) -> list[str]:
        """Write one target for each suffix, and return the warnings."""
        analysed = self.analyze(source, progress)
        self.encoding.check_channels(source, analysed.channel_count)
        return self.write(analysed, targets, progress)

    def write(
        self, analysed: Analysed, targets: Sequence[Path], progress: OnProgress = lambda share: None
    ) -> list[str]:
        """The part of `run` that follows the analysis."""
        from resine.dsp.describe.polyphony import POLYPHONY_WARNING, warning_of_chords
        from resine.inference.render import render_chunks

        recipe, mode, keys = self.recipe, analysed.mode, list[object]()
        if edits_notes(recipe, mode):
            from resine.inference.note_edits import with_note_edits

            sound, located = partial(analysed.sound, progress), self.files.located(recipe)
            blocks = with_note_edits(sound, located, mode, self.model.load(), keys.append)
            warnings = [each for each in analysed.warnings if each != POLYPHONY_WARNING]
            recipe = after_note_edits(recipe, mode)
            is_done = stages_of(recipe) <= {"none"}
            if is_done and not self.stems:
                whole = ([block] for block in blocks)
                written = write_audio(whole, targets, self.encoding, lambda: analysed.metadata)
                return [*warnings, *_key_remarks(keys), *written]
            found = self._chunks(blocks, mode, "keep" if is_done else self.residual)
            found = found if is_done else warning_of_chords(found, warnings)
            analysed = analysed._replace(chunks=found, warnings=warnings)
        chunks, edited_metadata = self._edited(analysed, recipe, keys.append)
        durations_s: list[float] = []

        def pieces() -> Iterator[list[Audio]]:
            for stems in render_chunks(chunks):
                durations_s.append(stems.tonal.duration_s / self.recipe.stretch)
                yield [stems.mix(), *stems][: len(targets)]

        written = write_audio(pieces(), targets, self.encoding, edited_metadata)
        misfit = self.files.misfit(sum(durations_s))
        return [*analysed.warnings, *_key_remarks(keys), *misfit, *written]

    def _edited(
        self, analysed: Analysed, recipe: Recipe, on_key: Callable[[object], None]
    ) -> tuple[Iterable[Analysis], Callable[[], Metadata]]:
        """The edited chunks, and what gives the metadata to match once they have been read."""
        from resine.dsp.describe.timbre_features import VoicedTally

        chunks, metadata = analysed.chunks, analysed.metadata
        if analysed.channel_count == 1 and any(recipe.harmony_pan):
            metadata = replace(metadata, speakers=())
        before, after = VoicedTally(), VoicedTally()
        # These move a sampler's note by an amount of their own.
        moves = recipe.pitch_from or recipe.tune or recipe.timbre or recipe.morph
        if metadata.root_note is not None and moves:
            chunks = after.counting(self.files.apply(recipe, before.counting(chunks), on_key))
        elif recipe.changes():
            chunks = self.files.apply(recipe, chunks, on_key)

        def edited_metadata() -> Metadata:
            semitones = recipe.transpose
            if before.frame_count and after.frame_count:
                measured = 12 * math.log2(after.f0_hz.median / before.f0_hz.median)
                semitones += round(measured - semitones, 2 if recipe.morph else 0)
            moved = metadata.transposed(semitones).stretched(recipe.stretch)
            if recipe.freeze is None:
                return moved
            return moved.lengthened(recipe.freeze * recipe.stretch, recipe.freeze_length)

        return chunks, edited_metadata


def _key_remarks(keys: list[object]) -> list[str]:
    return [f"{CHOSE}the key of {key}" for key in keys[:1]]
