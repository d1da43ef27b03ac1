"""The edits of pitch and formants. Together they move the harmonics only once."""

from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis, Pitch
from resine.core.chunks import Padded, section
from resine.core.errors import OptionError
from resine.core.semitones import hz_to_semitones
from resine.dsp.describe.powers import tonal_power
from resine.dsp.notes.line import line_notes
from resine.dsp.pitch.tracking import harmonic_fade
from resine.edit.formants import formant_gains, gains_at
from resine.edit.harmony import detuning, placed
from resine.edit.melody import (
    Key,
    note_centres,
    pulling_shift,
    step_intervals,
    tuning_shift,
    vibrato_of,
)
from resine.edit.noise import blur_noise, shift_noise
from resine.edit.recipe import SETTINGS, Recipe
from resine.edit.residual.following import Move
from resine.edit.residual.handing import handed_back, without_beats
from resine.edit.time_map import stretched_frames
from resine.edit.vibrato import VibratoKeeper
from resine.edit.voices import kind_of, with_tracked_voices
from resine.edit.voices.phases import settle_f0

VOICE_REACH_FRAMES = 140

_MOVING_THE_LEAD = {"formant", *(name for name, s in SETTINGS.items() if s.stage == "melody")}


def change_pitch(
    padded: Padded, recipe: Recipe, curve: Pitch | None, key: Key, keeper: VibratoKeeper
) -> tuple[Analysis, Move | None]:
    """The chunk's own part, following `curve` and then tuned, transposed and harmonized."""
    analysis, start, stop = padded
    if analysis.mode == "sinusoidal":
        (recipe if curve is None else replace(recipe, pitch_from="a curve")).check_sinusoidal()
        if recipe.tune:
            raise OptionError(
                "tune cannot work in sinusoidal mode on the controls alone; "
                "use resine.apply_recipe for chords, or analyse in harmonic mode"
            )
    settled = settle_f0(analysis)
    shifts = _shifts(padded._replace(analysis=settled), recipe, curve, key, keeper)
    # Finding the notes needs a wider margin than moving the voices does.
    first = max(start - VOICE_REACH_FRAMES, analysis.grid.start_frame)
    source = with_tracked_voices(section(settled, first, stop and stop + VOICE_REACH_FRAMES))
    shift, *harmony = shifts[:, first - analysis.grid.start_frame :][:, : source.grid.frame_count]
    move_voices = _move_chords if analysis.mode == "sinusoidal" else _move_line
    if source.residual is None or recipe.changes().keys() & _MOVING_THE_LEAD or curve:
        lead, move = move_voices(source, shift, recipe, handed=True)
    else:
        lead = section(analysis, first, stop and stop + VOICE_REACH_FRAMES)
        move = None
    added = [
        placed(voice, source.grid, recipe, index)
        for index, own_shift in enumerate(harmony)
        for voice in move_voices(source, own_shift, recipe, handed=False)[0].voices
    ]
    f0_hz = (source.f0_hz * 2 ** (shift / 12)).astype(np.float32)
    moved = section(replace(lead, f0_hz=f0_hz, voices=(*lead.voices, *added)), start, stop)
    own = slice(start - first, start - first + moved.grid.frame_count)
    return moved, move and move.within(own)


def _move_line(
    source: Analysis, shift: np.ndarray, recipe: Recipe, *, handed: bool
) -> tuple[Analysis, Move]:
    source = without_beats(source) if handed else source
    grid, ratio, formant_ratio = source.grid, 2 ** (shift / 12), 2 ** (recipe.formant / 12)
    voices = tuple(kind_of(v).moved(v, grid, ratio, formant_ratio) for v in source.voices)
    noise = source.noise
    if handed and source.residual is None:
        amount = np.minimum(np.abs(shift) + abs(recipe.formant), 1)
        amount *= harmonic_fade(source.confidence)
        noise = blur_noise(noise, grid.sample_rate, source.f0_hz, amount)
        noise = shift_noise(noise, grid.sample_rate, formant_ratio)
    move = Move(source, np.arange(float(grid.frame_count)), ratio, formant_ratio)
    return replace(source, voices=voices, noise=noise), move


def _move_chords(
    source: Analysis, shift: np.ndarray, recipe: Recipe, *, handed: bool
) -> tuple[Analysis, Move]:
    """The formants move with the pitch, unless the recipe keeps them."""
    grid, ratio = source.grid, 2 ** (shift / 12)
    reshaping = 2 ** (recipe.formant / 12) / (ratio[0] if recipe.keep_formants else 1)
    gains = None if reshaping == 1 else formant_gains(source, reshaping)
    source = handed_back(source) if handed else source
    voices, noise = source.voices, source.noise
    if gains is not None:
        voices = tuple(
            v.scaled(gains_at(gains, grid.sample_rate, v.frequencies_hz)) for v in voices
        )
        noise = replace(noise, magnitudes=noise.magnitudes * gains)
    voices = tuple(kind_of(voice).moved(voice, grid, ratio, 1.0) for voice in voices)
    noise = shift_noise(noise, grid.sample_rate, ratio[0])
    move = Move(source, np.arange(float(grid.frame_count)), ratio, None, gains)
    return replace(source, voices=voices, noise=noise), move


def wanted_semitones(pitch: Pitch, curve: Pitch | None) -> np.ndarray:
    """The melody before it is tuned: the curve's if there is one, and else the recording's."""
    if curve is None:
        return hz_to_semitones(pitch.f0_hz)
    points = curve.voiced & (curve.f0_hz > 0)
    if not points.any():
        raise OptionError("the pitch curve to follow has no voiced points")
    return np.interp(pitch.times_s, curve.times_s[points], hz_to_semitones(curve.f0_hz[points]))


def _shifts(
    padded: Padded, recipe: Recipe, curve: Pitch | None, key: Key, keeper: VibratoKeeper
) -> np.ndarray:
    """[voices, frames] semitones; the lead is the first."""
    analysis, start, stop = padded
    lead = semitones = wanted_semitones(analysis.pitch, curve)
    intervals: list[np.ndarray | float] = list(recipe.harmony)
    if needs_notes(recipe):
        voiced = analysis.pitch.voiced
        notes = line_notes(semitones, voiced, tonal_power(analysis))
        wanted = vibrato = vibrato_of(semitones, notes)
        if recipe.keep_vibrato and recipe.stretch != 1:
            first = analysis.grid.start_frame
            paces = np.gradient(stretched_frames(analysis, recipe.stretch))
            wanted = keeper.hurried(vibrato, paces, slice(start - first, stop and stop - first))
        lead = lead + recipe.vibrato * wanted - vibrato
        centres = note_centres(semitones, notes)
        if recipe.retune is None:
            lead += recipe.tune * tuning_shift(centres, key)
        else:
            lead += recipe.tune * pulling_shift(lead, centres, voiced, key, recipe.retune)
        intervals += [step_intervals(centres, key, n, recipe.tune) for n in recipe.harmony_steps]
    shift = lead - hz_to_semitones(analysis.f0_hz) + recipe.transpose
    added = [each + detuning(analysis, recipe, index) for index, each in enumerate(intervals)]
    return np.stack([shift, *(shift + interval for interval in added)])


def needs_notes(recipe: Recipe) -> bool:
    hurried = recipe.keep_vibrato and recipe.stretch != 1
    return bool(recipe.tune or recipe.harmony_steps or recipe.vibrato != 1 or hurried)
