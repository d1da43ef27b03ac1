"""The tonal kernels, against their plain forms."""

import numpy as np
import pytest
import soxr

from resine import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.features import correct_partials, propose_partials
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics
from resine.dsp.render.oscillators import render_grains, render_harmonics
from resine.dsp.spectra import fft_size
from tests.signals import error_db, white_noise

GRIDS = [TimeGrid(16000, 3000), TimeGrid(44100, 6001, start_frame=37), TimeGrid(11025, 777)]


def complex_error_db(actual, expected):
    return error_db(np.r_[actual.real, actual.imag], np.r_[expected.real, expected.imag])


def random_phasors(*shape):
    return np.random.default_rng(0).standard_normal((*shape, 2), np.float32).view("c8")[..., 0]


def vibrato(f0_hz, grid):
    return (f0_hz * 2 ** (0.3 * np.sin(np.arange(grid.frame_count) / 5 + 1))).astype(np.float32)


def plain_cycles(f0_hz, grid):
    """At each sample, and at each frame."""
    samples = np.arange(-1, int(grid.centres()[-1]) + 2)
    steps = np.interp(samples, grid.centres(), f0_hz.astype(np.float64)) / grid.sample_rate
    cycles = np.cumsum(steps) - steps[0]
    return cycles[1 : grid.sample_count + 1], np.interp(grid.centres(), samples, cycles)


def plain_fade(grid, frame):
    return np.cos(np.pi / 2 * np.minimum(np.abs(grid.positions() - frame), 1)) ** 2


@pytest.mark.parametrize("grid", [*GRIDS, TimeGrid(8000, 1), TimeGrid(44100, 30 * 44100)])
def test_the_carrier_at_the_frames(grid):
    f0_hz = vibrato(440, grid)
    np.testing.assert_allclose(frame_cycles(f0_hz, grid), plain_cycles(f0_hz, grid)[1], atol=1e-6)


def plain_harmonics(samples, f0_hz, frame, count, grid):
    at_samples, at_frames = plain_cycles(f0_hz, grid)
    cycles = at_samples - at_frames[frame]
    size = fft_size(max(int(np.ceil(1.1 * grid.sample_rate / f0_hz[frame])), 16))
    length = max(int(np.ceil(0.012 * f0_hz[frame])), 3) * size
    first = min(-length // 2, np.floor(cycles[-1] * size) - length)
    points = (max(first, np.ceil(cycles[0] * size)) + np.arange(length)) / size
    places = 2 * np.interp(points, cycles, np.arange(len(samples)))
    taps = np.pad(soxr.resample(samples, 1, 2), 2)[places.astype(int) + np.c_[1:5]]
    cubics = np.polyfit(np.arange(-1, 3), taps, 3)
    values = np.polyval(cubics, places % 1) * (points <= cycles[-1])
    window = 2 * (1 - np.cos(2 * np.pi * np.arange(length) / length)) / length
    return np.exp(-2j * np.pi * np.c_[1 : count + 1] * points) @ (values * window)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("f0_hz", [35, 220, 3000])
def test_measuring_harmonics(grid, f0_hz):
    samples, track = white_noise(grid.duration_s, grid.sample_rate), vibrato(f0_hz, grid)
    counts = harmonic_counts(track, grid.sample_rate) * (np.arange(len(track)) % 7 != 3)
    measured = measure_harmonics(samples, track, counts, grid)
    expected = np.zeros_like(measured)
    for frame, count in enumerate(counts):
        expected[frame, :count] = plain_harmonics(samples, track, frame, count, grid)
    assert complex_error_db(measured, expected) < -65


@pytest.mark.parametrize("grid", [*GRIDS, TimeGrid(8000, 1)])
@pytest.mark.parametrize(("f0_hz", "count"), [(35, 300), (220, 45), (3000, 3)])
def test_rendering_harmonics(grid, f0_hz, count):
    track, numbers = vibrato(f0_hz, grid), np.arange(1, count + 1)
    phasors = random_phasors(grid.frame_count, count) / numbers
    phasors[3::7], phasors[4::7, 2:] = 0, 0
    at_samples, at_frames = plain_cycles(track, grid)
    expected = np.zeros(grid.sample_count)
    for frame, row in enumerate(phasors * (track[:, None] * numbers < grid.sample_rate / 2)):
        waves = np.exp(2j * np.pi * (at_samples - at_frames[frame])[:, None] * numbers)
        expected += (waves @ row).real * plain_fade(grid, frame)
    assert error_db(render_harmonics(track, phasors, grid), expected) < -70


def test_controls_that_do_not_fit_the_grid_are_refused():
    grid = GRIDS[0]
    with pytest.raises(ValueError, match="frames"):
        render_harmonics(vibrato(220, grid), random_phasors(5, 3), grid)
    with pytest.raises(ValueError, match="frames"):
        render_harmonics(np.full(5, 220.0), random_phasors(5, 3), grid)


@pytest.mark.parametrize("grid", GRIDS)
def test_rendering_grains(grid):
    hz = np.random.default_rng(0).uniform(20, 9000, (grid.frame_count, 9))
    phasors = random_phasors(*hz.shape)
    expected = np.zeros(grid.sample_count)
    for frame, row in enumerate(phasors * (hz < grid.sample_rate / 2)):
        times_s = (np.arange(grid.sample_count) - grid.centres()[frame]) / grid.sample_rate
        waves = np.exp(2j * np.pi * times_s[:, None] * hz[frame])
        expected += (waves @ row).real * plain_fade(grid, frame)
    assert error_db(render_grains(hz, phasors, grid), expected) < -100


def contrast(value, reference):
    return (value - reference) / (value + reference + 1e-20)


def running_mean(values, length):
    means = [values[0]]
    for k, value in enumerate(values[1:], 2):
        means.append(means[-1] + (value - means[-1]) / min(k, length))
    return np.array(means)


def plain_partials(measured, f0_hz, counts, cycles):
    """Yields each frame's features and bases."""
    numbers, last = np.arange(1, measured.shape[-1] + 1), len(counts) - 1
    carrier = np.exp(2j * np.pi * cycles[:, None] * numbers)
    steady, levels = measured / carrier, np.linalg.norm(measured, axis=0)
    lasting = np.zeros((2, len(numbers)))
    for frame, (f0, count) in enumerate(zip(f0_hz, counts, strict=True)):
        lasting[:, count:] = 0
        if count == 0:
            continue
        k, now, level = numbers[:count], steady[:, frame, :count], levels[frame, :count]
        features, bases = [], [now]
        for periods in (1, 3):
            lag = int(periods * max(200 / f0, 1) + 0.5)
            sides = [max(frame - lag, 0), min(frame + lag, last)]
            bases.append(now - steady[:, sides, :count].mean(axis=1))
            change = np.linalg.norm(bases[-1], axis=0)
            along = (bases[-1] * now.conj()).real.sum(axis=0)
            features += [2 * along / (level**2 + change**2), contrast(change, 0.3 * level)]
            features += [*(2 * contrast(levels[sides, :count], level))]
        lasting[:, :count] += (np.array([features[5], change]) - lasting[:, :count]) / 8
        around = np.pad(level, 1, "edge")
        glide_hz = abs(f0_hz[min(frame + 2, last)] - f0_hz[max(frame - 2, 0)])
        features += [
            running_mean(features[5], 4),
            contrast(around[:-2], level),
            contrast(around[2:], level),
            2 * (level / level.max()) ** 0.25 - 1,
            contrast(k * f0, 2000),
            2 * contrast(f0, 200),
            2 / k,
            contrast(k, 20),
            contrast(np.linalg.norm(change), 0.1 * np.linalg.norm(level)),
            contrast(glide_hz, 0.01 * f0),
            2 * lasting[0, :count],
            2 * contrast(level, 2 * running_mean(lasting[1, :count], 3)),
        ]
        turned = np.stack(bases, axis=-1) * carrier[frame, :count, None]
        yield np.column_stack(np.broadcast_arrays(*features)), turned


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("f0_hz", "width"), [(60, 37), (400, 16), (3000, 1)])
def test_describing_and_correcting_partials(channels, f0_hz, width):
    grid, rng = GRIDS[0], np.random.default_rng(1)
    track, counts = vibrato(f0_hz, grid), rng.integers(width + 1, size=grid.frame_count)
    present = np.arange(width) < counts[:, None]
    measured = random_phasors(channels, grid.frame_count, width) * present
    arguments = measured, track, counts, frame_cycles(track, grid)
    found = propose_partials(*arguments)
    features, bases = zip(*plain_partials(*arguments), strict=True)
    np.testing.assert_array_equal([found.frames, found.harmonics], np.nonzero(present))
    np.testing.assert_allclose(found.features, np.concatenate(features), atol=2e-4)
    assert complex_error_db(found.bases, np.concatenate(bases, axis=1)) < -100

    gains, fade = rng.random((present.sum(), 3), np.float32), rng.random(len(track), np.float32)
    phasors, expected = np.zeros_like(measured[0]), np.zeros_like(measured[0])
    correct_partials(found.bases[0], gains, found.frames, found.harmonics, fade, phasors)
    expected[present] = (found.bases[0] * gains).sum(axis=1)
    assert complex_error_db(phasors, expected * fade[:, None]) < -120
