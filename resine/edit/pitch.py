"""The edits of pitch and formants. Together they move the harmonics only once."""

from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis, Pitch, Voice
from resine.core.chunks import Padded, section
from resine.core.errors import OptionError
from resine.core.semitones import hz_to_semitones
from resine.dsp.describe.notes import find_notes
from resine.dsp.pitch.tracking import harmonic_fade
from resine.edit.melody import tuning_shift, vibrato_of
from resine.edit.noise import blur_noise, shift_noise
from resine.edit.recipe import Recipe
from resine.edit.voices import kind_of
from resine.edit.voices.phases import settle_f0

HARMONY_GAIN_DB = -3.0
VOICE_REACH_FRAMES = 100


def change_pitch(padded: Padded, recipe: Recipe, curve: Pitch | None = None) -> Analysis:
    """The chunk's own part, following `curve` and then tuned, transposed and harmonized."""
    analysis, start, stop = padded
    if analysis.mode == "sinusoidal":
        (recipe if curve is None else replace(recipe, pitch_from="a curve")).check_sinusoidal()
    settled = settle_f0(analysis)
    shift = _melody_shift(settled, recipe, curve) + recipe.transpose
    # Finding the notes needs a wider margin than moving the voices does.
    first = max(start - VOICE_REACH_FRAMES, analysis.grid.start_frame)
    source = section(settled, first, stop and stop + VOICE_REACH_FRAMES)
    grid = source.grid
    shift = shift[first - analysis.grid.start_frame :][: grid.frame_count]
    formant_ratio = 2 ** (recipe.formant / 12)
    movable = [kind_of(voice).tracked(voice) for voice in source.voices]

    def moved(interval: float) -> list[Voice]:
        ratio = 2 ** ((shift + interval) / 12)
        return [kind_of(voice).moved(voice, grid, ratio, formant_ratio) for voice in movable]

    voices = moved(0)
    for interval in recipe.harmony:
        voices += [voice.scaled(10 ** (HARMONY_GAIN_DB / 20)) for voice in moved(interval)]
    if analysis.mode == "sinusoidal":
        noise = shift_noise(source.noise, grid.sample_rate, 2 ** (recipe.transpose / 12))
    else:
        amount = harmonic_fade(source.confidence) * np.minimum(
            np.abs(shift) + abs(recipe.formant), 1
        )
        noise = blur_noise(source.noise, grid.sample_rate, source.f0_hz, amount)
        noise = shift_noise(noise, grid.sample_rate, formant_ratio)
    f0_hz = (source.f0_hz * 2 ** (shift / 12)).astype(np.float32)
    return section(replace(source, f0_hz=f0_hz, voices=tuple(voices), noise=noise), start, stop)


def _melody_shift(analysis: Analysis, recipe: Recipe, curve: Pitch | None) -> np.ndarray:
    sung = semitones = hz_to_semitones(analysis.f0_hz)
    if curve is not None:
        points = curve.voiced & (curve.f0_hz > 0)
        if not points.any():
            raise OptionError("the pitch curve to follow has no voiced points")
        wanted = hz_to_semitones(curve.f0_hz[points])
        semitones = np.interp(analysis.grid.times_s(), curve.times_s[points], wanted)
    shift = semitones - sung
    if recipe.tune or recipe.vibrato != 1:
        notes = find_notes(semitones, analysis.pitch.voiced)
        shift += recipe.tune * tuning_shift(semitones, notes, recipe.scale)
        shift += (recipe.vibrato - 1) * vibrato_of(semitones, notes)
    return shift
