"""Single notes of a General MIDI soundfont, played by fluidsynth and labelled by measurement."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np
import soxr

from resine.core.audio import Audio
from resine.core.errors import ResineError
from resine.core.grid import TimeGrid
from resine.core.semitones import semitones_to_hz
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics, phase_advance_hz
from resine.files.reading import load_audio
from resine.training.data.example import Clip, Example
from resine.training.data.randomness import smooth

SAMPLE_RATE = 44100
NOTE_S = 1.4
_REST_S = 0.6
_KNOCKING_HZ = 1200.0  # Above this a hammer's knock, below the note, may outweigh it.

# General MIDI programs (from 0) with one clear pitch, and the MIDI notes that are played on them.
PLAYED_RANGES: dict[int, tuple[int, int]] = {
    **dict.fromkeys((0, 1, 4, 5, 6, 7), (21, 108)),  # keyboards
    **dict.fromkeys((8, 9, 11, 12, 13), (53, 108)),  # mallets
    **dict.fromkeys((20, 21, 22), (36, 96)),  # free reeds
    **dict.fromkeys((24, 25, 26, 27, 28, 29, 30), (40, 86)),  # guitars
    **dict.fromkeys((32, 33, 34, 35, 36, 38, 39, 43), (21, 64)),  # basses
    40: (55, 105),
    41: (48, 91),
    42: (36, 84),
    **dict.fromkeys((44, 45, 46, 48), (28, 100)),  # string sections and harp
    **dict.fromkeys((52, 53, 54), (43, 86)),  # voices
    **dict.fromkeys((56, 59), (52, 88)),  # trumpets
    **dict.fromkeys((57, 60, 61), (31, 79)),  # trombone, horn, section
    58: (22, 65),
    **dict.fromkeys((64, 65, 66, 67), (36, 88)),  # saxophones
    **dict.fromkeys((68, 69, 71), (50, 94)),  # oboes and clarinet
    70: (22, 76),
    **dict.fromkeys((72, 73, 74, 75, 77, 78, 79), (59, 108)),  # flutes
    **dict.fromkeys((80, 81, 104, 105, 106, 107, 110, 111), (33, 96)),  # leads and folk
}


def play_midi(soundfont: Path, midi: mido.MidiFile, sample_rate: int, *, dry: bool) -> Audio:
    """In stereo; `dry` leaves out the reverb and the chorus."""
    if shutil.which("fluidsynth") is None:
        raise ResineError("playing a soundfont needs the fluidsynth program, which was not found")
    if not soundfont.is_file():
        raise ResineError(f"{soundfont}: no such soundfont")
    with tempfile.TemporaryDirectory() as folder:
        notes, wav = Path(folder, "notes.mid"), Path(folder, "notes.wav")
        midi.save(notes)
        options = f"-niq -R {not dry:d} -C {not dry:d} -g 0.5 -O float -r {sample_rate}".split()
        lazily = ["-o", "synth.dynamic-sample-loading=1"]
        command = ["fluidsynth", *options, *lazily, "-F", wav, soundfont.resolve(), notes]
        finished = subprocess.run(list(map(str, command)), capture_output=True, check=False)
        if finished.returncode or not wav.exists():
            raise ResineError(f"{soundfont}: fluidsynth cannot play it")
        return load_audio(wav)


def play_notes(
    soundfont: Path, program: int, notes: list[tuple[int, int]], held_s: float = NOTE_S
) -> list[np.ndarray]:
    """Mono samples of each (MIDI note, velocity), without reverb or chorus."""
    ticks_per_s = 2000  # at MIDI's default of two beats a second
    track = mido.MidiTrack([mido.Message("program_change", program=program)])
    for note, velocity in notes:
        track.append(mido.Message("note_on", note=note, velocity=velocity))
        track.append(mido.Message("note_off", note=note, time=round(held_s * ticks_per_s)))
        rest_ticks = round(_REST_S * ticks_per_s)
        track.append(mido.Message("control_change", control=120, time=rest_ticks - 200))
        track.append(mido.Message("control_change", control=121, time=200))
    midi = mido.MidiFile(ticks_per_beat=ticks_per_s // 2, tracks=[track])
    samples = play_midi(soundfont, midi, SAMPLE_RATE, dry=True).samples[0]
    slot, kept = (round((held_s + more_s) * SAMPLE_RATE) for more_s in (_REST_S, 0.3))
    return [samples[i * slot : i * slot + kept] for i in range(len(notes))]


def labelled_notes(soundfont: Path, seed: int) -> Iterator[Clip]:
    """Every third note of each program, less those that do not sound at their written pitch."""
    rng = np.random.default_rng(seed)
    for program, (low, high) in PLAYED_RANGES.items():
        notes = [(n, int(rng.integers(45, 125))) for n in range(low, high + 1, 3)]
        for (note, _), samples in zip(notes, play_notes(soundfont, program, notes), strict=True):
            if example := label_note(samples, float(semitones_to_hz(note))):
                yield Clip(example, SAMPLE_RATE, source=program)


def label_note(samples: np.ndarray, written_hz: float) -> Example | None:
    """Follow the sample's own tuning and vibrato, starting from the written pitch."""
    if np.abs(samples).max(initial=0) < 1e-4:
        return None
    samples = samples * (0.5 / np.abs(samples).max())
    narrow = soxr.resample(samples, SAMPLE_RATE, 16000)
    grid = TimeGrid(16000, len(narrow))
    f0_hz = np.full(grid.frame_count, written_hz)
    counts = np.minimum(harmonic_counts(f0_hz * 1.06, grid.sample_rate), 40)
    for _ in range(2):
        measured = measure_harmonics(narrow, f0_hz, counts, grid)
        level = np.linalg.norm(measured, axis=1)
        reach = max(int(600 / written_hz), 4)
        moved = smooth(phase_advance_hz(measured, f0_hz, grid) * level**2, reach)
        f0_hz = f0_hz + moved / (smooth(level**2, reach) + 1e-12)
        f0_hz = np.clip(f0_hz, written_hz / 1.05, written_hz * 1.05)

    # The long spectrum shows whether the energy is on this comb, and not on a sparser one.
    power = np.abs(np.fft.rfft(narrow * np.hanning(len(narrow)) ** 0.25)) ** 2
    ratios = np.fft.rfftfreq(len(narrow), 1 / 16000) / np.average(f0_hz, weights=level**2)
    if written_hz > _KNOCKING_HZ:
        power *= ratios > 0.75
    numbers = np.round(ratios)
    on_comb = power * (np.abs(ratios - numbers) < np.minimum(0.06 + 0.02 * numbers, 0.3))
    on_comb *= numbers > 0
    sparser = max(on_comb[numbers % 2 == 0].sum(), on_comb[numbers % 3 == 0].sum())
    if on_comb.sum() < 0.9 * power.sum() or sparser > 0.97 * on_comb.sum():
        return None
    return Example(samples, f0_hz, level, np.ones(len(level)))
