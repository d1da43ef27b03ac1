"""A made-up instrument to train on: hollow like a clarinet, and brighter the louder it plays."""

import numpy as np
import soundfile

from tests.signals import white_noise

RATE = 16000


def note(f0_hz, duration_s=0.5, level=0.2, rate=RATE):
    times_s = np.arange(round(duration_s * rate)) / rate
    envelope = np.clip(np.minimum(times_s, duration_s - times_s) / 0.03, 0, 1)
    slope = 1 if level > 0.1 else 2.5
    partials = [
        np.sin(2 * np.pi * k * f0_hz * times_s) / k**slope * (1 if k % 2 else 0.03)
        for k in range(1, int(0.45 * rate / f0_hz) + 1)
    ]
    return level * envelope * sum(partials) + white_noise(duration_s, rate, rms=2e-4)


def melody(note_count, seed=0, rate=RATE):
    """Half-second notes from A3 to A4."""
    rng = np.random.default_rng(seed)
    pitches_hz = 220 * 2 ** (rng.permutation(np.arange(note_count) % 13) / 12)
    return np.concatenate([note(hz, 0.5, rng.choice([0.05, 0.2]), rate) for hz in pitches_hz])


def record(folder, file_count=2, note_count=13):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(file_count):
        soundfile.write(folder / f"take{index}.wav", melody(note_count, index), RATE, "FLOAT")
    return folder
