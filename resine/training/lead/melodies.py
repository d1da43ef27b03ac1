"""Tunes that fit a backing's chords, sung with a person's scoops, vibrato and unsteadiness."""

from typing import NamedTuple

import numpy as np
import scipy.signal

from resine.core.grid import FRAME_RATE_HZ
from resine.core.semitones import hz_to_semitones
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.spectra import centred_hann, power, short_time_spectra
from resine.training.data.randomness import log_uniform, smooth, wander

_CHROMA_FRAMES, _CHROMA_SIZE, _CHROMA_HZ = 50, 4096, (100, 1500)


class Syllable(NamedTuple):
    start: int  # in frames; the first may lie before the excerpt
    stop: int


class Harmony(NamedTuple):
    chroma: np.ndarray  # [quarter seconds, 12], each row at most 1
    tuning_semitones: float


def harmony_of(backing: np.ndarray, tuning_semitones: float) -> Harmony:
    centres = np.arange(0, len(backing), _CHROMA_FRAMES * PITCH_SAMPLE_RATE // FRAME_RATE_HZ)
    window = centred_hann(0.25, PITCH_SAMPLE_RATE)
    hz = np.fft.rfftfreq(_CHROMA_SIZE, 1 / PITCH_SAMPLE_RATE)
    used = (hz > _CHROMA_HZ[0]) & (hz < _CHROMA_HZ[1])
    classes = np.rint(hz_to_semitones(hz[used]) - tuning_semitones).astype(np.int64) % 12
    powers = power(short_time_spectra(backing, centres, window, _CHROMA_SIZE))[:, used]
    chroma = powers @ np.eye(12)[classes] + 1e-12
    return Harmony(np.sqrt(chroma / chroma.max(axis=1, keepdims=True)), tuning_semitones)


def phrases(rng: np.random.Generator, frames: int) -> list[Syllable]:
    """Runs of syllables with rests between them. A phrase often ends on a long note."""
    typical, syllables = log_uniform(rng, 0.17, 0.65) * FRAME_RATE_HZ, []
    start = int(rng.integers(-300, 0) if rng.random() < 0.75 else rng.integers(frames * 3 // 4))
    while start < frames:
        for left in range(rng.integers(2, 11), 0, -1):
            beats = rng.choice([0.6, 1, 1, 1, 1.5, 2, 3] if left > 1 else [1, 2, 3, 5, 8])
            length = int(np.clip(typical * beats * rng.uniform(0.85, 1.15), 22, 700))
            syllables.append(Syllable(start, start + length))
            start += length + (int(rng.integers(8, 40)) if rng.random() < 0.1 else 0)
        start += int(log_uniform(rng, 0.2, 2.5) * FRAME_RATE_HZ)
    return [each for each in syllables if each.stop > 1 and each.start < frames - 1] or [
        Syllable(0, frames // 4)
    ]


def tune(
    rng: np.random.Generator,
    syllables: list[Syllable],
    harmony: Harmony,
    centre: float,
    frames: int,
) -> np.ndarray:
    """The written note in each frame, in semitones."""
    notes, key = np.zeros(frames), centre + rng.normal(0, 2)
    leap, fitting, ornate = rng.uniform(1.5, 4), rng.uniform(1, 4), rng.choice([0.05, 0.2, 0.5])
    for index, (start, stop) in enumerate(syllables):
        at = start if index else min(start, 0)
        while at < stop:
            keys = np.arange(round(key) - 12, round(key) + 13)
            chords = harmony.chroma[
                np.clip((at + 30) // _CHROMA_FRAMES, 0, len(harmony.chroma) - 1)
            ]
            weights = (chords + 0.5 * harmony.chroma.mean(axis=0))[keys % 12] ** fitting
            weights *= np.exp(-np.abs(keys - key) / leap - ((keys - centre) / 7) ** 2)
            notes[max(at, 0) :] = key = rng.choice(keys, p=weights / weights.sum())
            at = max(at, start) + int(rng.integers(20, 90)) if rng.random() < ornate else stop
    return notes + harmony.tuning_semitones


def performed(
    rng: np.random.Generator, notes: np.ndarray, syllables: list[Syllable], freedom: float
) -> np.ndarray:
    """Semitones as performed. `freedom` is about 1 for a singer, and less for a player."""
    frames = len(notes)
    bends, swell, times = np.zeros(frames), np.zeros(frames), np.arange(frames)
    off_key, scooping = freedom * log_uniform(rng, 0.06, 0.4), freedom * rng.uniform(0.3, 1.3)
    delay = rng.uniform(0, 70)
    for start, stop in syllables:
        span = slice(max(start, 0), stop)
        age, left = times[span] - start, stop - times[span]
        bends[span] = rng.normal(0, off_key)
        bends[span] += scooping * rng.normal(-1.1, 1.3) * np.exp(-age / log_uniform(rng, 6, 26))
        bends[span] += scooping * rng.normal(-0.5, 1.1) * np.exp(-left / log_uniform(rng, 4, 16))
        swell[span] = np.clip((age - delay) / 50, 0, 1) * rng.uniform(0.4, 1.2)
    # The larynx is a damped spring: it glides, and overshoots a little.
    spring_hz, damping = log_uniform(rng, 4.5, 13) / min(freedom + 0.2, 1), rng.uniform(0.45, 1)
    pole = np.exp(
        2 * np.pi * spring_hz / FRAME_RATE_HZ * complex(-damping, (1 - damping**2) ** 0.5)
    )
    spring = [abs(1 - pole) ** 2], [1, -2 * pole.real, abs(pole) ** 2]
    semitones = notes[0] + scipy.signal.lfilter(*spring, notes - notes[0]) + smooth(bends, 3)
    if rng.random() < 0.55:
        vibrato_hz = rng.uniform(4.5, 7) * (1 + 0.07 * wander(rng, frames, 3)[:, 0])
        swing = np.sin(2 * np.pi * np.cumsum(vibrato_hz) / FRAME_RATE_HZ)
        semitones += log_uniform(rng, 0.12, 0.4 + 0.8 * freedom) * smooth(swell, 8) * swing
    unsteady = freedom * (
        1 - rng.uniform(0, 0.85) * np.minimum(smooth(swell, 8), 1)
    )  # A held note settles.
    for rate_hz, least, most in ((3, 0.05, 0.3), (11, 0.04, 0.2), (45, 0.02, 0.1)):
        semitones += unsteady * log_uniform(rng, least, most) * wander(rng, frames, rate_hz)[:, 0]
    return semitones
