"""What microphones, rooms and surroundings do to a sound. The labels stay the direct sound's."""

from dataclasses import replace

import numpy as np
import scipy.fft
import scipy.signal
import soxr

from resine.core.grid import TimeGrid
from resine.training.data import timbres
from resine.training.data.example import Clip, Example
from resine.training.data.randomness import colouring, decibels, log_uniform, rms, smooth, wander
from resine.training.data.synthetic import add_noise

LONGEST_RESPONSE_S = 1.3
_MEASURED_SHARE = 0.75
_DIRECT_SHARE_OF_PEAK = 0.6  # In a far room an echo may be louder than the direct sound.
_EARLY_FRAMES = 3
_AUDIBLE_ECHO = 0.02  # of the loudest moment


def equalise(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """A random microphone, now and then with a telephone's missing bass or treble."""
    size = scipy.fft.next_fast_len(grid.sample_count + grid.sample_rate // 20, real=True)
    hz = np.fft.rfftfreq(size, 1 / grid.sample_rate).astype(np.float32) + 1
    gains = colouring(rng, hz, rng.uniform(1, 6))
    if rng.random() < 0.25:
        gains /= 1 + (log_uniform(rng, 60, 400) / hz) ** 3
    if rng.random() < 0.15:
        gains /= 1 + (hz / max(log_uniform(rng, 2500, 7000), 1.5 * example.f0_hz.max())) ** 12
    spectrum = scipy.fft.rfft(example.samples, size) * gains.astype(np.float32)
    filtered = scipy.fft.irfft(spectrum, size)
    return replace(example, samples=filtered[: grid.sample_count], controls=None)


def small_microphone(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """A phone's or a laptop's: little bass, and not all of the treble."""
    band_hz = log_uniform(rng, 70, 320), max(rng.uniform(3500, 7800), example.f0_hz.max() * 1.5)
    filters = scipy.signal.butter(2, band_hz, "band", fs=grid.sample_rate, output="sos")
    samples = scipy.signal.sosfilt(filters, example.samples).astype(np.float32)
    return replace(example, samples=samples, controls=None)


def add_background(
    rng: np.random.Generator, example: Example, grid: TimeGrid, snr_db: float
) -> Example:
    """Coloured noise that is steady or swells."""
    swell = np.exp(rng.choice([0, 0, 0.4]) * wander(rng, grid.frame_count, 3))
    level = rms(example.samples) * 10 ** (-snr_db / 20)
    example = replace(example, masked_below=_masking_level(example, snr_db), dry=example.alone)
    return add_noise(rng, example, level * swell * timbres.noise_shape(rng, grid.sample_rate), grid)


def add_distraction(example: Example, other: np.ndarray, gain: float) -> Example:
    """Mix in a sound whose pitch, if it has one, is to be ignored."""
    samples = example.samples + other * (gain * rms(example.samples) / rms(other))
    return replace(example, samples=samples, controls=None, dry=example.alone)


def add_surroundings(example: Example, other: np.ndarray, snr_db: float) -> Example:
    """Mix in a loud background, in which a pause of the voice is not without tones."""
    mixed = add_distraction(example, other, 10 ** (-snr_db / 20))
    return replace(mixed, other_tones=True, masked_below=_masking_level(example, snr_db))


def _masking_level(example: Example, snr_db: float) -> float:
    return max(example.masked_below, rms(example.level) * 10 ** ((-15 - snr_db) / 20))


def mains_hum(rng: np.random.Generator, grid: TimeGrid) -> np.ndarray:
    cycles = np.arange(grid.sample_count) * rng.choice([50, 60]) / grid.sample_rate % 1
    partials = np.arange(1, 8)[:, None]
    table = rng.random(7) ** 3 @ np.sin(2 * np.pi * partials * np.linspace(0, 1, 512))
    return np.interp(cycles, np.linspace(0, 1, 512), table).astype(np.float32)


def drone(rng: np.random.Generator, grid: TimeGrid) -> np.ndarray:
    """A few steady tones, as of a fan or a transformer; harmonic or not."""
    count = rng.integers(1, 10)
    ratios = np.arange(1, count + 1) if rng.random() < 0.7 else rng.uniform(1, 8, count)
    gains = rng.random(count) ** rng.uniform(0, 3) / ratios ** rng.uniform(0, 1.5)
    angles = np.outer(ratios * log_uniform(rng, 45, 400), np.arange(grid.sample_count))
    return (gains @ np.sin(angles * (2 * np.pi / grid.sample_rate))).astype(np.float32)


def pause(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    paused = soften(rng, example, grid, 0)
    if paused.level.max() < 0.3 * example.level.max():
        return example
    return replace(paused, trust=np.where(paused.level < 1e-9 * example.level, 1, example.trust))


def soften(rng: np.random.Generator, example: Example, grid: TimeGrid, gain: float) -> Example:
    """Scale the start, the end or a stretch between, changing where the voice is quietest."""
    length = int(rng.uniform(0.1, 0.45) * grid.frame_count)
    latest = grid.frame_count - length
    start = rng.choice([0, int(rng.integers(latest)), latest])
    first, stop = (
        edge + int(example.level[edge : edge + 50].argmin())
        if 0 < edge < grid.frame_count
        else edge
        for edge in (start, start + length)
    )
    gains = np.ones(grid.frame_count)
    gains[first:stop] = gain
    gains = smooth(gains, int(rng.integers(1, 6)))
    return replace(example.scaled(gains, grid), controls=None)


def knock(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """One short, loud noise. What it covers is no longer labelled."""
    first, length = int(rng.integers(grid.frame_count)), int(log_uniform(rng, 2, 24))
    covered = np.abs(np.arange(grid.frame_count) - first) <= length / 2
    level = covered[:, None] * rms(example.samples) * decibels(rng, 8, 40)
    example = replace(example, trust=example.trust * (smooth(1.0 * covered, 3) == 0))
    return add_noise(rng, example, level * timbres.noise_shape(rng, grid.sample_rate), grid)


def overdrive(rng: np.random.Generator, example: Example) -> Example:
    ceiling = np.abs(example.samples).max() * rng.uniform(0.2, 0.8)
    return replace(example, samples=np.clip(example.samples, -ceiling, ceiling), controls=None)


def studio(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """A close microphone: the direct sound is louder than the reverb."""
    response = _decaying_noise(rng, log_uniform(rng, 0.15, 1.6), decibels(rng, -22, -1), grid)
    return _reverberated(response, example, grid)


def real_room(
    rng: np.random.Generator, example: Example, grid: TimeGrid, measured: list[Clip]
) -> Example:
    """A microphone anywhere in the room."""
    if measured and rng.random() < _MEASURED_SHARE:
        response = _varied(rng, measured[rng.integers(len(measured))], grid)
    else:
        response = _decaying_noise(rng, log_uniform(rng, 0.25, 1.0), decibels(rng, -3, 11), grid)
    return _reverberated(response, example, grid)


def _decaying_noise(
    rng: np.random.Generator, decay_s: float, wet: float, grid: TimeGrid
) -> np.ndarray:
    times_s = np.arange(int(0.7 * decay_s * grid.sample_rate)) / grid.sample_rate
    tail = rng.standard_normal(len(times_s)) * 1000 ** (-times_s / decay_s)
    tail[times_s < rng.uniform(0.003, 0.025)] = 0
    response = (wet * tail / np.linalg.norm(tail)).astype(np.float32)
    response[0] = 1
    return response


def _varied(rng: np.random.Generator, room: Clip, grid: TimeGrid) -> np.ndarray:
    """The room made larger or smaller, and often damped, so that a few stand for many."""
    stored_rate = room.sample_rate * log_uniform(rng, 0.75, 1.3)
    response = soxr.resample(room.example.samples.astype("f4"), stored_rate, grid.sample_rate, "MQ")
    if rng.random() < 0.5:
        late_s = np.maximum(np.arange(len(response)) - _direct(response), 0) / grid.sample_rate
        response *= 1000 ** (-late_s / log_uniform(rng, 0.7, 4))
    return response


def _direct(response: np.ndarray) -> int:
    return int(np.argmax(np.abs(response) >= _DIRECT_SHARE_OF_PEAK * np.abs(response).max()))


def _reverberated(response: np.ndarray, example: Example, grid: TimeGrid) -> Example:
    lead = _direct(response)
    samples = scipy.signal.fftconvolve(example.samples, response)[lead : lead + grid.sample_count]
    frames = (np.arange(len(response) - lead) / grid.hop_samples).astype(np.int64)
    echoes = np.bincount(frames, np.square(response[lead:])) / np.square(response).sum()
    echoes[:_EARLY_FRAMES] = 0
    echo_level = np.sqrt(np.convolve(np.square(example.level), echoes)[: grid.frame_count])
    return replace(
        example,
        samples=samples * np.float32(rms(example.samples) / rms(samples)),
        controls=None,
        dry=example.alone,
        other_tones=example.other_tones | (echo_level > _AUDIBLE_ECHO * example.level.max()),
    )
