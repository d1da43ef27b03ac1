"""Changing single notes. The harmonic stage reshapes each, once it is out of the recording."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from resine.core.analysis import Analysis, Mode
from resine.core.audio import Audio, joined
from resine.core.chunks import fitted_windows, section
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.errors import OptionError
from resine.core.notes import LONGEST_CHANGED_S, Note, checked_notes
from resine.core.semitones import hz_to_semitones, semitones_to_hz
from resine.dsp.pitch.tracking import to_control_frames
from resine.edit.apply import edit_chunks
from resine.edit.key import OnKey, heard_key, needs_key, stated_key
from resine.edit.notes.separation import excerpt_for, with_changed_notes
from resine.edit.recipe import Recipe
from resine.files.note_table import load_notes
from resine.files.reading import AudioSource, blocks_of
from resine.inference.analyze import analyze_along
from resine.inference.model import Model, ModelSource, load_model
from resine.inference.notes import notes_in
from resine.inference.pitch import find_pitch, track_pitch
from resine.inference.render import render_chunks
from resine.pretrained.folder import DEFAULT_MODEL

_REACH_SEMITONES = 2.5  # of a scoop or a vibrato
_IN_TUNE_SEMITONES = 0.04


def edit_notes(
    audio: AudioSource,
    notes: Iterable[Note] | str | os.PathLike[str],
    *,
    model: ModelSource = DEFAULT_MODEL,
) -> Audio:
    """Change some notes of a recording. Over 0.5 s from them, the samples stay as they were.

    Args:
        audio: An `Audio`, or the path of a file.
        notes: The notes that sound in it, changed or not, or the path of their table.
        model: A model, or its folder.

    Example:
        >>> (note,) = resine.find_notes(audio)
        >>> higher = resine.edit_notes(audio, [replace(note, transpose=2)])
        >>> [round(note.pitch) for note in resine.find_notes(higher)]
        [59]
    """
    listed = load_notes(notes) if isinstance(notes, str | os.PathLike) else checked_notes(notes)
    return joined(_changed(blocks_of(audio), listed, load_model(model)))


def with_note_edits(
    sound: Callable[[], Iterable[Audio]],
    recipe: Recipe,
    mode: Mode,
    model: Model,
    on_key: OnKey = lambda key: None,
) -> Iterable[Audio]:
    """The changes of the recipe's table, and then the tuning of chords, which reads it twice."""

    def changed() -> Iterable[Audio]:
        return _changed(sound(), load_notes(recipe.notes), model) if recipe.notes else sound()

    if mode != "sinusoidal" or not recipe.tune:
        return changed()
    notes = notes_in(changed(), model)
    key = heard_key(notes, recipe, on_key) if needs_key(recipe) else stated_key(recipe)
    pitches = np.array([note.pitch for note in notes])
    for index, shift in enumerate(recipe.tune * (key.tuned(pitches) - pitches)):
        if abs(shift) > _IN_TUNE_SEMITONES and notes[index].duration_s <= LONGEST_CHANGED_S:
            notes[index] = replace(notes[index], transpose=shift)
    return _changed(changed(), notes, model)


def note_difference(
    read: Callable[[int, int], Audio], sample_rate: int, notes: Sequence[Note], model: Model
) -> tuple[int, np.ndarray]:
    """What the one changed note adds to the recording, and from which sample.

    Only the samples around it are `read`, so the cost does not grow with the recording.
    """
    changed = next(note for note in notes if note.is_changed)
    start, stop = excerpt_for(changed, sample_rate)
    excerpt, from_s = read(start, stop), start / sample_rate
    if from_s + excerpt.duration_s <= changed.start_s:
        raise OptionError(f"the note at {changed.start_s:g} s starts after the recording's end")
    near = [
        replace(note, start_s=max(note.start_s - from_s, 0), end_s=note.end_s - from_s)
        for note in notes
        if note.end_s > from_s and note.start_s < stop / sample_rate
    ]
    added = joined(_changed([excerpt], near, model)).samples
    added[:, : excerpt.sample_count] -= excerpt.samples
    sounding = np.flatnonzero(added.any(axis=0))
    first, last = (int(sounding[0]), int(sounding[-1])) if len(sounding) else (0, 0)
    return start + first, added[:, first : last + 1]


def _changed(blocks: Iterable[Audio], notes: Sequence[Note], model: Model) -> Iterator[Audio]:
    return with_changed_notes(blocks, notes, partial(_reshaped, model), partial(_tracked, model))


def _tracked(model: Model, audio: Audio, times_s: np.ndarray) -> np.ndarray:
    pitch = track_pitch(audio, model=model)
    semitones = np.where(pitch.voiced, hz_to_semitones(pitch.f0_hz), np.nan)
    return np.asarray(semitones.take(np.searchsorted(pitch.times_s, times_s - 0.005), mode="clip"))


def _reshaped(model: Model, note: Note, sound: Audio) -> np.ndarray:
    edits = {name: getattr(note, name) for name in ("transpose", "stretch", "vibrato", "formant")}
    if not any(value != getattr(Recipe, name) for name, value in edits.items()):
        return sound.samples
    recipe = Recipe(**edits, keep_vibrato=True, residual="keep")
    chunks = edit_chunks(_analysed(model, note, sound), recipe)
    return np.hstack([stems.mix().samples for stems in render_chunks(chunks)])


def _analysed(model: Model, note: Note, sound: Audio) -> Iterator[Analysis]:
    """All of the sound is the note's, so every frame counts as voiced."""
    range_hz = semitones_to_hz(note.pitch + np.array([-1, 1]) * _REACH_SEMITONES)
    low_hz, high_hz = np.clip(range_hz, [MIN_F0_HZ, 1.2 * MIN_F0_HZ], [MAX_F0_HZ / 1.2, MAX_F0_HZ])
    for window in fitted_windows([sound], kept=True):
        found = find_pitch(window.samples, window.grid, model, low_hz, high_hz)
        track = to_control_frames(found.f0_hz, np.ones(len(found.f0_hz)), window.grid.frame_count)
        analysis = analyze_along(window, track, "harmonic", model, window.samples)
        yield section(analysis, window.start_frame, window.stop_frame)
