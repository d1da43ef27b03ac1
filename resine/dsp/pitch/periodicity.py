"""How well the waveform repeats near a track's period, and at which period it repeats best."""

import numpy as np

from resine.dsp.jit import kernel, subroutine

LONG_WINDOW_S = 0.064
LONG_REACH = 0.08  # of the period, to either side
SHORT_SPAN_S = 0.008
SHORT_REACH = 0.15
LAGS_PER_PERIOD = 80  # Longer periods are searched in steps of several samples.

_LONGEST_PERIOD_S = 0.04


def best_periods(samples: np.ndarray, f0_hz: np.ndarray, hop: int, sample_rate: int) -> np.ndarray:
    """[frames, 2, 2]: for a long and a short view of [channels, samples], Hz and correlation.

    The long view is a windowed autocorrelation (Boersma 1993) over at least three periods. The
    short one compares a single period, or 8 ms, with the next.
    """
    margin = round(2 * _LONGEST_PERIOD_S * sample_rate)
    padded = np.pad(samples, ((0, 0), (margin + 1, margin + hop * 4)))
    # Without the treble, the correlation is smooth enough to interpolate between lags.
    dull = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    centres = np.minimum(np.arange(len(f0_hz)) * hop + margin, dull.shape[1] - margin)
    periods = np.minimum(sample_rate / f0_hz.astype(np.float64), _LONGEST_PERIOD_S * sample_rate)
    found = _search(dull, centres, periods, LONG_WINDOW_S * sample_rate, SHORT_SPAN_S * sample_rate)
    found[..., 0] = sample_rate / found[..., 0]
    return found


@kernel
def _search(
    samples: np.ndarray, centres: np.ndarray, periods: np.ndarray, window: float, span: float
) -> np.ndarray:
    found = np.empty((len(centres), 2, 2), np.float32)
    usual = _hann(int(window))
    for frame, centre in enumerate(centres):
        period = periods[frame]
        weights = usual if 3 * period <= window else _hann(int(3 * period))
        lags = _lags_around(period, LONG_REACH)
        likeness = _autocorrelation(samples, centre, weights, lags)
        found[frame, 0, 0], found[frame, 0, 1] = _summit(lags, likeness, period)
        lags = _lags_around(period, SHORT_REACH)
        likeness = _likeness(samples, centre, int(max(period, span)), lags)
        found[frame, 1, 0], found[frame, 1, 1] = _summit(lags, likeness, period)
    return found


@subroutine
def _hann(length: int) -> np.ndarray:
    """By a recurrence, since a bass track needs a new length for every frame."""
    weights = np.empty(length, np.float32)
    twice_cos = 2 * np.cos(2 * np.pi / length)
    cosine = earlier = np.cos(np.pi / length)
    for i in range(length):
        weights[i] = 0.5 - 0.5 * cosine
        cosine, earlier = twice_cos * cosine - earlier, cosine
    return weights


@subroutine
def _lags_around(period: float, reach: float) -> np.ndarray:
    step = max(int(period / LAGS_PER_PERIOD + 0.5), 1)
    count = int(reach * period / step) + 1
    return int(period + 0.5) + step * np.arange(-count, count + 1)


@subroutine
def _autocorrelation(
    samples: np.ndarray, centre: int, weights: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    length = len(weights)
    values, energy = np.zeros(len(lags)), 1e-30
    for channel in range(len(samples)):
        windowed = samples[channel, centre - length // 2 :][:length] * weights
        energy += _dot(windowed, windowed)
        for i, lag in enumerate(lags):
            values[i] += _dot(windowed[lag:], windowed)
    for i, lag in enumerate(lags):
        angle = 2 * np.pi * lag / length
        of_window = (1 - lag / length) * (2 + np.cos(angle)) / 3 + np.sin(angle) / (2 * np.pi)
        values[i] /= energy * of_window
    return values


@subroutine
def _likeness(samples: np.ndarray, centre: int, span: int, lags: np.ndarray) -> np.ndarray:
    values = np.empty(len(lags))
    for i, lag in enumerate(lags):
        start = centre - (span + lag) // 2
        cross = early_energy = late_energy = np.float32(0)
        for channel in range(len(samples)):
            early, late = samples[channel, start:], samples[channel, start + lag :]
            for n in range(span):
                cross += early[n] * late[n]
                early_energy += early[n] * early[n]
                late_energy += late[n] * late[n]
        values[i] = cross / np.sqrt(np.float64(early_energy) * late_energy + 1e-60)
    return values


@subroutine
def _dot(shorter: np.ndarray, longer: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(shorter)):
        total += shorter[i] * longer[i]
    return float(total)


@subroutine
def _summit(lags: np.ndarray, values: np.ndarray, period: float) -> tuple[float, float]:
    """The lag and height of the highest peak; without a peak, the period and its own value."""
    best, height = period, -np.float64(9)
    for i in range(1, len(lags) - 1):
        bend = 2 * values[i] - values[i - 1] - values[i + 1]
        if values[i] > values[i - 1] and values[i] >= values[i + 1] and bend > 1e-9:
            offset = 0.5 * (values[i + 1] - values[i - 1]) / bend
            if values[i] + 0.5 * bend * offset**2 > height:
                best, height = (
                    lags[i] + offset * (lags[1] - lags[0]),
                    values[i] + 0.5 * bend * offset**2,
                )
    return best, min(values[len(lags) // 2] if height == -9 else height, 1.2)
