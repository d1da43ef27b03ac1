"""Between complex amplitudes and their sizes and phases, several times faster than NumPy."""

import numpy as np

from resine.dsp.jit import kernel
from resine.dsp.simd.lanes import LANES, load, load_complex, sqrt, store, store_complex
from resine.dsp.simd.maths import angle_rad, cos_cycles


def to_phasors(amplitudes: np.ndarray, phases_rad: np.ndarray) -> np.ndarray:
    """Complex64 amplitudes."""
    flat_amplitudes = _flat(amplitudes, np.float32)
    if phases_rad.shape != amplitudes.shape:
        phases_rad = np.broadcast_to(phases_rad, amplitudes.shape).copy()
    phasors = np.empty(len(flat_amplitudes), np.complex64)
    _to_phasors(flat_amplitudes, _flat(phases_rad, np.float32), phasors)
    return phasors[: amplitudes.size].reshape(amplitudes.shape)


def to_polar(phasors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float32 amplitudes, and phases in radians."""
    flat = _flat(phasors, np.complex64)
    amplitudes, phases_rad = np.empty(len(flat), np.float32), np.empty(len(flat), np.float32)
    _to_polar(flat, amplitudes, phases_rad)
    count, shape = phasors.size, phasors.shape
    return amplitudes[:count].reshape(shape), phases_rad[:count].reshape(shape)


def _flat(values: np.ndarray, dtype: type) -> np.ndarray:
    """At least one vector long, so that the last vector can overlap the one before it."""
    flat: np.ndarray = np.ascontiguousarray(values, dtype).ravel()
    return flat if len(flat) >= LANES else np.pad(flat, (0, LANES))


@kernel
def _to_phasors(amplitudes: np.ndarray, phases_rad: np.ndarray, phasors: np.ndarray) -> None:
    for start in range(0, len(phasors), LANES):
        i = min(start, len(phasors) - LANES)
        size, cycles = load(amplitudes, i), load(phases_rad, i) * (0.5 / np.pi)
        store_complex(phasors, i, size * cos_cycles(cycles), size * cos_cycles(cycles - 0.25))


@kernel
def _to_polar(phasors: np.ndarray, amplitudes: np.ndarray, phases_rad: np.ndarray) -> None:
    for start in range(0, len(phasors), LANES):
        i = min(start, len(phasors) - LANES)
        real, imaginary = load_complex(phasors, i)
        store(amplitudes, i, sqrt(real * real + imaginary * imaginary))
        store(phases_rad, i, angle_rad(real, imaginary))
