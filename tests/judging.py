"""Sounds to edit, and Praat as the independent judge of what comes out."""

from unittest import mock

import numpy as np
import scipy.signal

import resine
from resine.core.chunks import recut
from resine.edit import seams
from resine.inference import analyze, controls
from resine.inference.planner import make_plan
from resine.inference.runner import edited_chunks
from resine.inference.source import AnalysedSource
from tests.reference import import_praat
from tests.signals import tone, white_noise

RATE = 16000
VOWEL_FORMANTS_HZ = (700, 1220, 2600)


def analysed(samples, sample_rate=RATE, *, mode="harmonic", **options):
    return resine.analyze(resine.Audio(samples, sample_rate), mode=mode, **options)


def edited_in_chunks(analysis, recipe, frames, chunk_s=1):
    """The edits of an analysis that arrives `frames` at a time, and is edited every `chunk_s`."""
    source = AnalysedSource.of(list(recut([analysis], frames)), resine.load_model())
    with mock.patch.object(seams, "CHUNK_S", chunk_s):
        return list(edited_chunks(make_plan(recipe, source), source))


def heard(analysis):
    """The first channel's samples."""
    return resine.render(analysis).samples[0]


def times_s(duration_s, sample_rate=RATE):
    return np.arange(round(duration_s * sample_rate)) / sample_rate


def midi_hz(semitones):
    return 440 * 2 ** ((np.asarray(semitones) - 69) / 12)


def melody(notes, note_s=0.5, *, vibrato=0.0, vibrato_hz=5.5):
    """Legato notes, numbered as in MIDI; `vibrato` is its amplitude in semitones."""
    times = times_s(note_s * len(notes))
    steps = np.pad(np.repeat(notes, round(note_s * RATE)).astype(float), 160, "edge")
    curve = np.convolve(steps, np.hanning(321) / 160, "valid")
    return tone(
        midi_hz(curve + vibrato * np.sin(2 * np.pi * vibrato_hz * times)), len(times) / RATE
    )


def vowel(f0_hz, duration_s=1.0, sample_rate=RATE):
    """An "ah": a pulse train through three resonators."""
    times = times_s(duration_s, sample_rate)
    numbers = range(1, int(0.48 * sample_rate / f0_hz))
    samples = sum(np.cos(2 * np.pi * k * f0_hz * times) / k for k in numbers)
    samples = resonated(samples, sample_rate)
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def resonated(samples, sample_rate=RATE):
    for hz, width_hz in zip(VOWEL_FORMANTS_HZ, (110, 120, 160), strict=True):
        pole = np.exp((-np.pi * width_hz + 2j * np.pi * hz) / sample_rate)
        samples = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    return samples


def praat_curve(samples, sample_rate=RATE, *, floor_hz=70):
    """Times in seconds and pitches in Hz, which are NaN where unvoiced."""
    sound = import_praat().Sound(np.asarray(samples, np.float64), sample_rate)
    pitch = sound.to_pitch_ac(time_step=0.005, pitch_floor=floor_hz, pitch_ceiling=2500)
    hz = pitch.selected_array["frequency"]
    return pitch.xs(), np.where(hz > 0, hz, np.nan)


def praat_hz(samples, sample_rate=RATE, **options):
    return np.nanmedian(praat_curve(samples, sample_rate, **options)[1])


def praat_formants_hz(samples):
    """The first three, of a `vowel` at `RATE`."""
    sound = import_praat().Sound(np.asarray(samples, np.float64), RATE)
    formants = sound.to_formant_burg(max_number_of_formants=3.5, maximum_formant=4000)
    times = np.linspace(0.3, 0.7, 9) * sound.duration
    return np.array(
        [np.median([formants.get_value_at_time(n, t) for t in times]) for n in (1, 2, 3)]
    )


def spectrum(samples, sample_rate=RATE):
    """Frequencies, and each bin's share of the mean-square power of the middle of the sound."""
    middle = np.asarray(samples[len(samples) // 8 : -len(samples) // 8], np.float64)
    hz, density = scipy.signal.periodogram(middle, sample_rate, "blackmanharris")
    return hz, density * hz[1]


def band_db(samples, low_hz, high_hz, sample_rate=RATE):
    hz, power = spectrum(samples, sample_rate)
    return 10 * np.log10(power[(hz >= low_hz) & (hz < high_hz)].sum() + 1e-30)


def stray_db(samples, partials_hz, sample_rate=RATE):
    """The share of the power that lies more than 12 Hz from all of `partials_hz`."""
    hz, power = spectrum(samples, sample_rate)
    stray = np.abs(hz[:, None] - np.asarray(partials_hz)).min(axis=1) > 12
    return 10 * np.log10(power[stray].sum() / power.sum())


def played(notes, duration_s, *, fade_s=0.01, decay_s=np.inf):
    """Rows of start, end and pitch, as tones that may overlap."""
    samples = np.zeros(round(duration_s * RATE), np.float32)
    for start_s, end_s, pitch in notes:
        times = times_s(end_s - start_s)
        gains = np.minimum(np.minimum(times, times[::-1]) / fade_s, 1) * np.exp(-times / decay_s)
        sound = tone(midi_hz(pitch), end_s - start_s, peak=0.2) * gains
        samples[round(start_s * RATE) :][: len(sound)] += sound
    return samples


def drums(duration_s, kick_hz):
    """A kick and a snare in turn, every half second. Both ring, and sink as they die away."""
    times = times_s(0.5)
    kick, ring = (
        np.sin(2 * np.pi * hz * np.cumsum(1 + 0.3 * np.exp(-times / 0.05)) / RATE)
        for hz in (kick_hz, 190)
    )
    snare = (0.6 * ring + white_noise(0.5, rms=0.2)) * np.exp(-times / 0.06)
    bar = 0.5 * np.concatenate([kick * np.exp(-times / 0.1), snare])
    return np.resize(bar, round(duration_s * RATE)).astype(np.float32)


def peak_near(samples, pitch, start_s, end_s):
    """The loudest partial within 40 cents of a pitch: how many cents above, and its dB."""
    part = samples[round(start_s * RATE) : round(end_s * RATE)]
    levels = np.abs(np.fft.rfft(part * np.hanning(len(part)), 2**18)) / len(part)
    cents = 1200 * np.log2(np.maximum(np.fft.rfftfreq(2**18, 1 / RATE), 1) / midi_hz(pitch))
    best = np.argmax(levels * (np.abs(cents) < 40))
    return cents[best], 20 * np.log10(levels[best] + 1e-12)


def skip_the_repairs(monkeypatch):
    """Analysis without the steps that are no part of a model: at the ends, and the refit."""
    monkeypatch.setattr(analyze, "steadied", lambda f0_hz: f0_hz)
    monkeypatch.setattr(analyze, "continued", lambda window: (window.samples, window.grid))
    monkeypatch.setattr(controls, "settled", lambda proposals, hz, amplitudes: (hz, None))
    monkeypatch.setattr(controls, "refit", lambda *arguments: None)
