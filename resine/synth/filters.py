"""Filters that change from frame to frame: each frame's grain of the input gets its own."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
import tensorflow as tf

from resine.core.bands import noise_band_hz
from resine.core.errors import OptionError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.render.noise_filter import FILTER_S, NoiseFilterBank, design_filter_bank
from resine.shapes import PerBand, Sound, shapes_conformed
from resine.synth.hops import HopGrid
from resine.synth.processor import (
    Controls,
    Effect,
    Processor,
    check_positive,
    exp_sigmoid,
    serializable,
)

Spacing = Literal["mel", "linear"]


class Banded(Processor):
    """A processor with a filter that is given by its magnitudes in bands."""

    def __init__(self, *, spacing: Spacing = "mel", taps: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if spacing not in get_args(Spacing):
            raise OptionError(f"spacing must be mel or linear, not {spacing!r}")
        self.spacing = spacing
        self.taps = 2 * max(round(FILTER_S * self.sample_rate / 2), 1) if taps is None else taps
        check_positive("taps", self.taps, whole=True)
        if self.taps % 2:
            raise OptionError(f"taps must be even, not {taps}")

    def _bank(self, grid: TimeGrid, band_count: int) -> NoiseFilterBank:
        """For unit-variance noise and magnitudes in RMS per root hertz."""
        return _design(grid.sample_rate, grid.hop_samples, self.spacing, band_count, self.taps)

    def _filter(self, audio: tf.Tensor, gains: tf.Tensor, grid: HopGrid) -> tf.Tensor:
        """Filter by plain gains, so that 1 in every band changes nothing."""
        bank = self._bank(grid, gains.shape[-1])
        magnitudes = grid.filled(gains)[0] / float(np.sqrt(grid.sample_rate / 2))
        return filter_grains(audio / window_sum(bank, grid), magnitudes, grid, bank)


@serializable
class FIRFilter(Banded, Effect):
    """A filter with no delay whose frequency response changes from frame to frame.

    Args:
        spacing: Of the bands, from 0 Hz up: "mel" or "linear", as for `FilteredNoise`.
        taps: The filter's length, an even number of samples; by default 32 ms.
        **kwargs: `sample_rate`, `frame_rate` and the rest, as for `Effect`.

    Example:
        >>> halved = synth.FIRFilter().get_signal(audio.samples, tf.fill([1, 200, 30], 0.5))
        >>> bool(np.allclose(halved, audio.samples / 2, atol=1e-5))
        True
    """

    @shapes_conformed
    def get_controls(self, magnitudes: PerBand) -> Controls:
        """The `magnitudes` of `get_signal`.

        Args:
            magnitudes: [batch, frames, bands], any values; scaled by `exp_sigmoid`.
        """
        return {"magnitudes": exp_sigmoid(magnitudes)}

    @shapes_conformed
    def get_signal(self, audio: Sound, magnitudes: PerBand) -> tf.Tensor:
        """The filtered audio.

        Args:
            audio: [batch, samples].
            magnitudes: [batch, frames, bands], linear gains from 0 up.
        """
        return self._filter(audio, magnitudes, self._grid("magnitudes", magnitudes, audio.shape[1]))


def frame_spectra(audio: tf.Tensor, grid: TimeGrid, window: np.ndarray, size: int) -> tf.Tensor:
    """[batch, frames, bins] spectra of windows centred on the frames, zero-padded at the end."""
    half = len(window) // 2
    centres = grid.nearest_samples()
    after = max(int(centres[-1]) + half + 1 - grid.sample_count, 0)
    padded = tf.pad(audio, [[0, 0], [half - int(centres[0]), after]])
    if grid.hop_samples.is_integer():
        frames = tf.signal.frame(padded, len(window) + 1, int(grid.hop_samples), pad_end=True)
        frames = frames[:, : len(centres), :-1]
    else:
        frames = tf.gather(padded, (centres - centres[0])[:, None] + np.arange(len(window)), axis=1)
    return tf.signal.rfft(frames * window, [size])


def filter_grains(
    audio: tf.Tensor, magnitudes: tf.Tensor, grid: TimeGrid, bank: NoiseFilterBank
) -> tf.Tensor:
    """Shape [batch, samples] audio by [batch, frames, bands] weights of the bank's responses."""
    # Padding the window's front centres each grain in its FFT, so the filter does not wrap round.
    window = np.pad(bank.window, (bank.size - len(bank.window)) // 2)
    spectra = frame_spectra(audio, grid, window, bank.size)
    gains = tf.matmul(magnitudes, bank.responses)
    shaped = tf.complex(tf.math.real(spectra) * gains, tf.math.imag(spectra) * gains)
    grains = tf.signal.irfft(shaped, [bank.size])

    middle = len(window) // 2
    if grid.hop_samples.is_integer():
        summed = tf.signal.overlap_and_add(grains, int(grid.hop_samples))
        summed = summed[:, middle : middle + grid.sample_count]
    else:
        targets = grid.nearest_samples()[:, None] + np.arange(bank.size) - middle
        targets[targets >= grid.sample_count] = -1  # Negative targets are dropped.
        columns = tf.transpose(grains, [1, 2, 0])
        summed = tf.transpose(tf.math.unsorted_segment_sum(columns, targets, grid.sample_count))
    return tf.ensure_shape(summed, [magnitudes.shape[0], grid.sample_count])


@lru_cache(maxsize=32)
def _design(
    sample_rate: int, hop_samples: float, spacing: Spacing, band_count: int, taps: int
) -> NoiseFilterBank:
    if spacing == "linear":
        band_hz = np.linspace(0, sample_rate / 2, band_count)
    else:
        standard = noise_band_hz(sample_rate)
        places = np.linspace(0, len(standard) - 1, band_count)
        band_hz = np.interp(places, np.arange(len(standard)), standard)
    # The design assumes the standard frame rate, so ask at the sample rate that gives this hop.
    rate = round(max(hop_samples, 2) * FRAME_RATE_HZ)
    bank = design_filter_bank(rate, band_hz * rate / sample_rate, taps)
    return replace(bank, responses=bank.responses * float(np.sqrt(sample_rate / rate)))


def window_sum(bank: NoiseFilterBank, grid: TimeGrid) -> np.ndarray:
    """The sum of all frames' windows, which ripples when they are moved to whole samples."""
    window = bank.window
    places = grid.nearest_samples()[:, None] + np.arange(len(window))
    sums = np.bincount(places.ravel(), np.tile(window, len(places)))
    sums = sums[len(window) // 2 :][: grid.sample_count]
    return sums.astype(np.float32)
