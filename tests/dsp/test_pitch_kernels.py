"""The pitch path's compiled loops, each against its plain form or a known answer."""

import numpy as np
import pytest
import scipy.signal
from scipy.ndimage import maximum_filter1d

from resine.core.grid import TimeGrid
from resine.dsp.pitch import periodicity, phase_drift, salience
from resine.dsp.pitch.track_features import FEATURE_COUNT, READING_COUNT, describe_track
from resine.dsp.pitch.tracking import Track
from resine.dsp.sinusoids.peaks import find_peaks
from resine.dsp.sinusoids.proposals import WINDOWS_S, propose_sinusoids, short_peaks
from resine.dsp.sliding import running_maximum, running_mean
from resine.dsp.spectra import centred_hann, log_amplitude_spectra, short_time_spectra
from tests.kernels import from_python
from tests.signals import error_db, tone, white_noise

NOISY_TONE = tone(203, 0.5) + white_noise(0.5, rms=0.03)


def steady_track(f0_hz, frames=50):
    ones = np.ones(frames, np.float32)
    return Track(f0_hz * ones, 3 * ones, 5 * ones, ones, np.zeros(frames, int))


def test_short_time_spectra_equal_an_fft_of_each_centred_frame():
    window, centres = centred_hann(0.024, 16000), np.array([0, 77, 4000, 7999])
    padded, half = np.pad(NOISY_TONE, 400), len(window) // 2
    frames = [np.pad(padded[400 + c - half :][: len(window)] * window, (0, 1)) for c in centres]
    plain = np.fft.rfft(np.roll(frames, -half, axis=1))
    assert np.abs(short_time_spectra(NOISY_TONE, centres, window, 384) - plain).max() < 1e-4
    one_of_two = np.stack([NOISY_TONE, 0 * NOISY_TONE])
    rms = np.exp(log_amplitude_spectra(one_of_two, centres, window, 384))
    assert error_db(rms, np.abs(plain) / np.sqrt(2)) < -100


def test_peaks_are_the_strongest_local_maxima():
    log_spectrum = np.random.default_rng(0).random(500, np.float32)
    maxima = scipy.signal.find_peaks(log_spectrum)[0]
    strongest = np.sort(maxima[np.argsort(-log_spectrum[maxima])[:20]])
    found = np.round(from_python(find_peaks)(log_spectrum, 30.0, 0.03, 20)[:, 0] / 30)
    assert len(found) >= 18 and set(found) <= set(strongest)


def test_the_peaks_between_steps_are_those_of_the_short_window():
    proposals = propose_sinusoids(NOISY_TONE[None], TimeGrid(16000, 8000), 64)
    hz, amplitudes = short_peaks(NOISY_TONE[None], np.array([4000]), 16000, 64)[:, 0]
    loud = proposals.peak_amplitudes[50, :, len(WINDOWS_S) - 1] > 0.02
    np.testing.assert_allclose(hz[amplitudes > 0.02], proposals.peak_hz[50, loud, -1], rtol=1e-5)


def test_salience_is_a_triangle_at_each_sinusoid():
    rng = np.random.default_rng(0)
    hz, amplitudes = rng.uniform(30, 7000, (2, 7, 20)).astype(np.float32) / np.float32(
        [[[1]], [[7000]]]
    )
    grid = np.zeros((7, salience.GRID_CHANNELS, salience.GRID_BINS), np.float32)
    salience.add_sinusoid_salience(grid, hz, amplitudes, np.ones_like(hz), np.ones(7, np.float32))
    positions = (1200 * np.log2(hz / 10) - salience.GRID_FIRST_CENTS) / 20
    triangles = np.maximum(
        1 - np.abs(np.arange(salience.GRID_BINS)[:, None, None] - positions) / 3, 0
    )
    plain = (triangles * amplitudes**salience.SINUSOID_EXPONENT).sum(axis=-1)
    assert error_db(grid[:, salience.SINUSOID_CHANNEL], plain.T) < -80
    assert not grid[..., -1].any()  # The pitch network reads this bin as "nothing".


@pytest.mark.parametrize("reach", [0, 1, 6, 170])
@pytest.mark.parametrize("length", [1, 100])
def test_running_statistics_equal_their_plain_forms(reach, length):
    values = np.random.default_rng(0).random(length, np.float32) ** 20
    highest = maximum_filter1d(values, 2 * reach + 1, mode="constant")
    np.testing.assert_array_equal(running_maximum(values, reach), highest)
    means = [values[max(i - reach, 0) : i + reach + 1].mean() for i in range(length)]
    np.testing.assert_allclose(running_mean(values, reach), means, rtol=1e-5)


def test_both_correlations_equal_their_plain_forms():
    lags, window = np.arange(70, 90), np.sin(np.pi * (np.arange(1024) + 0.5) / 1024) ** 2
    frame = NOISY_TONE[4000 - 512 : 4000 + 512] * window
    of_frame, of_window = (np.correlate(x, x, "full")[1023:] / (x @ x) for x in (frame, window))
    found = from_python(periodicity._autocorrelation)(
        NOISY_TONE[None], 4000, from_python(periodicity._hann)(1024), lags
    )
    assert error_db(found, (of_frame / of_window)[lags]) < -80

    pairs = [[NOISY_TONE[4000 - (128 + lag) // 2 + i :][:128] for i in (0, lag)] for lag in lags]
    plain = [a @ b / np.sqrt((a @ a) * (b @ b)) for a, b in pairs]
    assert (
        error_db(
            from_python(periodicity._likeness)(NOISY_TONE[None], 4000, 128, lags), np.array(plain)
        )
        < -80
    )


def test_drift_equals_plain_demodulation():
    block_hz = np.linspace(198, 202, 500, dtype=np.float32)
    drift = phase_drift.measure_drift(NOISY_TONE[None], block_hz, 10, 16000)
    cycles = np.cumsum(np.repeat(block_hz.astype(float), 16)) - np.repeat(block_hz, 16)
    numbers = np.arange(1, 9)
    still = NOISY_TONE * np.exp(-2j * np.pi * numbers[:, None] * cycles / 16000)
    blocks = still.reshape(8, -1, 16).mean(axis=-1)
    length = 7000 / block_hz[250]  # The middle window holds seven periods here, in 1 ms blocks.
    angles = 2 * np.pi * (np.arange(-17, 17) + 0.5) / length
    sums, slopes = (blocks[:, 233:267] @ w / length for w in (1 + np.cos(angles), np.sin(angles)))
    np.testing.assert_allclose(drift.powers[25, 1], 2 * np.abs(sums) ** 2, rtol=1e-2)
    plain_hz = (slopes / sums).imag * 1000 / length / numbers
    np.testing.assert_allclose(drift.above_track_hz[25, 1], plain_hz, atol=0.01)


@pytest.mark.parametrize("f0_hz", [30, 110, 700])
def test_every_reading_finds_a_note_that_the_track_misses_by_20_cents(f0_hz):
    described = describe_track(tone(f0_hz, 0.5)[None], steady_track(f0_hz / 2 ** (20 / 1200)))
    assert described.features.shape == (50, FEATURE_COUNT)
    assert described.readings_cents.shape == (50, READING_COUNT)
    errors = np.abs(np.median(described.readings_cents[15:35, 5:], axis=0) - 20)
    assert errors[[0, 1, 4, 5, 6, 7]].max() < 1
    assert errors[[2, 3]].max() < 5  # Two periods let the neighbouring harmonics leak in.


def test_the_description_ignores_level_and_polarity_between_channels():
    mono = describe_track(NOISY_TONE[None], steady_track(200))
    stereo = describe_track(
        np.stack([NOISY_TONE, -NOISY_TONE]) * np.float32(1e-5), steady_track(200)
    )
    assert np.abs(stereo.features - mono.features).max() < 1e-2
    assert np.isfinite(describe_track(np.zeros((1, 1), np.float32), steady_track(200, 2))[0]).all()
