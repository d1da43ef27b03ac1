"""Real FFTs of eight frames at once, one in each lane, for use inside kernels.

Frames are [size, LANES]. Spectra are [size + 2, LANES]: bin k's real part in row 2k, and its
imaginary part in the next. A transform overwrites its input.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from resine.dsp.jit import inlined, subroutine
from resine.dsp.simd.lanes import Lanes, load, store

_SIZES = np.array([0, *(factor << power for power in range(3, 28) for factor in (2, 3))])


class FftPlan(NamedTuple):
    size: int
    twiddles: np.ndarray  # [size]: exp(-2 pi i k / size)
    rows: np.ndarray  # [size / 2 + 1]: where the passes leave each bin of the half-size transform


@cache
def fft_plan(size: int) -> FftPlan:
    """For a size of 2^n or 3 * 2^n that is a multiple of 8."""
    twiddles = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)
    span = size // 2
    bins, rows = np.arange(span + 1), np.zeros(span + 1, np.int64)
    while span > 1:
        radix = 3 if span % 3 == 0 else 4 if span.bit_length() % 2 else 2
        span //= radix
        bins, digits = np.divmod(bins, radix)
        rows += 2 * span * digits
    return FftPlan(size, twiddles, rows)


def frames_by_size(lengths: np.ndarray) -> Iterator[tuple[FftPlan, np.ndarray]]:
    """Each plan, with the frames whose length it is the smallest to hold; length 0 is left out."""
    choices = np.searchsorted(_SIZES, lengths)
    for choice in np.flatnonzero(np.bincount(choices)[1:]) + 1:
        yield fft_plan(int(_SIZES[choice])), np.flatnonzero(choices == choice)


@subroutine
def rfft(frames: np.ndarray, spectra: np.ndarray, plan: FftPlan) -> None:
    """Even and odd samples go through one complex transform of half the size."""
    size, twiddles, rows = plan
    _transform(frames, size, twiddles)
    for k in range(size // 4 + 1):
        ar, ai = _get(frames, rows[k])
        br, bi = _get(frames, rows[size // 2 - k])
        even_r, even_i = 0.5 * (ar + br), 0.5 * (ai - bi)
        odd_r, odd_i = _turn(0.5 * (ai + bi), 0.5 * (br - ar), twiddles, k)
        _put(spectra, 2 * k, (even_r + odd_r, even_i + odd_i))
        _put(spectra, size - 2 * k, (even_r - odd_r, odd_i - even_i))


@subroutine
def irfft(spectra: np.ndarray, frames: np.ndarray, plan: FftPlan) -> None:
    """The inverse of `rfft`, times the size."""
    size, twiddles, rows = plan
    # The forward transform runs backwards when real and imaginary parts change places.
    for k in range(size // 4 + 1):
        ar, ai = _get(spectra, 2 * k)
        br, bi = _get(spectra, size - 2 * k)
        even_r, even_i = ar + br, ai - bi
        odd_i, odd_r = _turn(ai + bi, ar - br, twiddles, k)
        _put(spectra, 2 * k, (even_i + odd_r, even_r - odd_i))
        _put(spectra, size - 2 * k, (odd_r - even_i, even_r + odd_i))
    _transform(spectra, size, twiddles)
    for k in range(size // 2):
        odd, even = _get(spectra, rows[k])
        _put(frames, 2 * k, (even, odd))


@subroutine
def _transform(data: np.ndarray, size: int, twiddles: np.ndarray) -> None:
    """A complex FFT of `size` rows in place, by decimation in frequency."""
    span = size
    if span % 3 == 0:
        span //= 3
        _radix_3(data, span, twiddles)
    if span & 0x55555555:  # an odd power of two of complex values
        span //= 2
        _radix_2(data, size, span, twiddles)
    while span > 2:
        span //= 4
        _radix_4(data, size, span, twiddles)


@inlined
def _radix_2(data: np.ndarray, size: int, span: int, twiddles: np.ndarray) -> None:
    step = size // (2 * span)
    for block in range(0, size, 2 * span):
        for j in range(0, span, 2):
            ar, ai = _get(data, block + j)
            br, bi = _get(data, block + j + span)
            _put(data, block + j, (ar + br, ai + bi))
            _put(data, block + j + span, _turn(ar - br, ai - bi, twiddles, j * step))


@inlined
def _radix_3(data: np.ndarray, span: int, twiddles: np.ndarray) -> None:
    for j in range(0, span, 2):
        ar, ai = _get(data, j)
        br, bi = _get(data, j + span)
        cr, ci = _get(data, j + 2 * span)
        sum_r, sum_i = br + cr, bi + ci
        mid_r, mid_i = ar - 0.5 * sum_r, ai - 0.5 * sum_i
        side_r, side_i = 0.75**0.5 * (bi - ci), 0.75**0.5 * (cr - br)
        _put(data, j, (ar + sum_r, ai + sum_i))
        _put(data, j + span, _turn(mid_r + side_r, mid_i + side_i, twiddles, j))
        _put(data, j + 2 * span, _turn(mid_r - side_r, mid_i - side_i, twiddles, 2 * j))


@inlined
def _radix_4(data: np.ndarray, size: int, span: int, twiddles: np.ndarray) -> None:
    step = size // (4 * span)
    for block in range(0, size, 4 * span):
        first, second, third, fourth = _butterfly(data, block, span)
        _put(data, block, first)
        _put(data, block + span, second)
        _put(data, block + 2 * span, third)
        _put(data, block + 3 * span, fourth)
        for j in range(2, span, 2):
            row, k = block + j, j * step
            first, second, third, fourth = _butterfly(data, row, span)
            _put(data, row, first)
            _put(data, row + span, _turn(second[0], second[1], twiddles, k))
            _put(data, row + 2 * span, _turn(third[0], third[1], twiddles, 2 * k))
            _put(data, row + 3 * span, _turn(fourth[0], fourth[1], twiddles, 3 * k))


@inlined
def _butterfly(data: np.ndarray, row: int, span: int) -> tuple[tuple[Lanes, Lanes], ...]:
    """The DFT of four complex values."""
    ar, ai = _get(data, row)
    br, bi = _get(data, row + span)
    cr, ci = _get(data, row + 2 * span)
    dr, di = _get(data, row + 3 * span)
    ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
    br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
    return (ar + br, ai + bi), (cr + di, ci - dr), (ar - br, ai - bi), (cr - di, ci + dr)


@inlined
def _turn(real: Lanes, imaginary: Lanes, twiddles: np.ndarray, k: int) -> tuple[Lanes, Lanes]:
    cos, sin = twiddles[np.uintp(k)].real, twiddles[np.uintp(k)].imag
    return real * cos - imaginary * sin, real * sin + imaginary * cos


@inlined
def _get(data: np.ndarray, row: int) -> tuple[Lanes, Lanes]:
    return load(data, row), load(data, row + 1)


@inlined
def _put(data: np.ndarray, row: int, value: tuple[Lanes, Lanes]) -> None:
    store(data, row, value[0])
    store(data, row + 1, value[1])
