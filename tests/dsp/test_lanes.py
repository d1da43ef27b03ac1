"""The vector building blocks, against NumPy."""

import numba
import numpy as np
import pytest
from scipy import ndimage

from resine.dsp.phasors import to_phasors, to_polar
from resine.dsp.simd import banded as bands
from resine.dsp.simd import fft
from resine.dsp.simd import frames as framing
from resine.dsp.simd.banded import banded
from resine.dsp.simd.fft import fft_plan, frames_by_size
from resine.dsp.simd.lanes import LANES, load, neighbours, padded, store
from resine.dsp.sliding import mean_around, minimum_around
from tests.kernels import from_python
from tests.signals import error_db

rfft, irfft, multiply = map(from_python, (fft.rfft, fft.irfft, bands.multiply))
cut_frames, transpose = map(from_python, (framing.cut_frames, framing.transpose))


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("size", [8, 16, 24, 32, 48, 96, 768, 1024, 1536, 2048, 24576])
def test_the_fft_and_its_inverse(size):
    frames, spectra = random(size, LANES), np.empty((size + 2, LANES), np.float32)
    rfft(frames.copy(), spectra, fft_plan(size))
    expected = np.fft.rfft(frames.astype(np.float64), axis=0)
    assert error_db(spectra[::2], expected.real) < -125
    assert error_db(spectra[1::2], expected.imag) < -125
    back = np.empty_like(frames)
    irfft(spectra, back, fft_plan(size))
    assert error_db(back / size, frames) < -125


def test_frames_get_the_smallest_size_that_holds_them():
    groups = frames_by_size(np.array([0, 3, 16, 17, 768, 769, 0, 24]))
    found = {plan.size: list(frames) for plan, frames in groups}
    assert found == {16: [1, 2], 24: [3, 7], 768: [4], 1024: [5]}


def test_a_transpose_touches_only_its_own_corner():
    source, target = random(24, 13), np.zeros((13, 19), np.float32)
    transpose(source, target, 16, 12)
    np.testing.assert_array_equal(target, np.pad(source[:16, :12].T, ((0, 1), (0, 3))))


def test_neighbours_stay_inside_the_array():
    @numba.njit
    def read(values, places, found):
        for row, lanes in enumerate(neighbours(values, 2, load(places, 0))):
            store(found, row, lanes)

    places = np.array([0, 7, 3, 14, 15, 1e20, np.nan, -5], np.float32)
    found = np.empty((4, LANES), np.float32)
    read(np.arange(20, dtype=np.float32), places, found)
    np.testing.assert_array_equal(found.T, np.c_[[2, 9, 5, 16, 16, 16, 16, 16]] + np.arange(4))


def test_frames_are_windowed_with_silence_outside():
    samples, window, centres = random(50), random(11), np.array([20, -9, 0, 5, 44, 49, 55, 70])
    rows, frames = np.zeros((LANES, padded(11)), np.float32), random(24, LANES)
    cut_frames(samples, np.full(LANES, 25), window, rows, frames)  # must leave no trace
    cut_frames(samples, centres, window, rows, frames)
    expected = np.pad(samples, 30)[30 + centres + np.c_[-5:6]] * window[:, None]
    np.testing.assert_array_equal(frames, np.pad(expected, ((0, 13), (0, 0))))


def test_a_banded_product():
    matrix, inputs = np.triu(np.tril(random(30, 10), 1), -12), random(30, LANES)
    outputs = np.empty((12, LANES), np.float32)
    multiply(inputs, banded(matrix), outputs)
    assert error_db(outputs[:10], matrix.T @ inputs) < -125


@pytest.mark.parametrize("shape", [(0, 3), (1,), (8,), (2, 111, 37)])
def test_phasors_and_back(shape):
    amplitudes, phases_rad = np.abs(random(*shape)), 5 * random(*shape)[::-1]
    phasors = to_phasors(amplitudes, phases_rad)
    np.testing.assert_allclose(phasors, amplitudes * np.exp(1j * phases_rad), rtol=5e-6)
    sizes, angles_rad = to_polar(phasors)
    np.testing.assert_allclose(sizes, np.abs(phasors), rtol=1e-6)
    np.testing.assert_allclose(angles_rad, np.angle(phasors), atol=1e-6)


def test_the_phases_of_silence_and_of_the_axes():
    phasors = np.array([0, 1, 1j, -1, -1j, 1e-15 + 1e-15j, 1e12j], np.complex64)
    np.testing.assert_allclose(to_polar(phasors)[1], np.angle(phasors), atol=1e-6)


@pytest.mark.parametrize("shape", [(1,), (7, 3), (100,), (100, 19)])
@pytest.mark.parametrize("length", [11, 20])
def test_sliding_windows_equal_scipys(shape, length):
    values, frames = random(*shape), np.arange(0, shape[0], 3)
    mean = ndimage.uniform_filter1d(values, length, axis=0)
    least = ndimage.minimum_filter1d(values, length, axis=0)
    np.testing.assert_allclose(mean_around(values, frames, length), mean[frames], atol=1e-6)
    np.testing.assert_array_equal(minimum_around(values, frames, length), least[frames])
