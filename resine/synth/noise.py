"""The filtered-noise synthesizer."""

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.dsp.render.noise_filter import NoiseFilterBank, noise_filter_bank
from resine.synth.processor import check_frames
from resine.synth.spectra import frame_spectra


def filtered_noise(
    magnitudes: tf.Tensor,
    excitation: tf.Tensor,
    grid: TimeGrid,
    bank: NoiseFilterBank | None = None,
) -> tf.Tensor:
    """Shape [batch, samples] unit-variance noise by [batch, frames, bands] magnitudes.

    `resine.dsp.render.excitation` makes seeded noise. See `resine.Noise` for the units.
    """
    check_frames(magnitudes, grid)
    bank = bank or noise_filter_bank(grid.sample_rate)
    # Padding the window's front centres each grain in its FFT, so the filter does not wrap round.
    window = np.pad(bank.window, (bank.size - len(bank.window)) // 2)
    spectra = frame_spectra(excitation, grid, window, bank.size)
    gains = tf.matmul(magnitudes, bank.responses)
    shaped = tf.complex(tf.math.real(spectra) * gains, tf.math.imag(spectra) * gains)
    grains = tf.signal.irfft(shaped, [bank.size])

    middle = len(window) // 2
    if grid.hop_samples.is_integer():
        summed = tf.signal.overlap_and_add(grains, int(grid.hop_samples))
        return summed[:, middle : middle + grid.sample_count]
    targets = grid.nearest_samples()[:, None] + np.arange(bank.size) - middle
    targets[targets >= grid.sample_count] = -1  # Negative targets are dropped.
    return tf.transpose(
        tf.math.unsorted_segment_sum(tf.transpose(grains, [1, 2, 0]), targets, grid.sample_count)
    )
