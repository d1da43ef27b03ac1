"""The filtered-noise synthesizer."""

from numbers import Integral
from typing import Any

import numpy as np
import tensorflow as tf

from resine.core.errors import OptionError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.render.excitation import excitation
from resine.shapes import PerBand, shapes_conformed
from resine.synth.filters import Banded, Spacing, filter_grains, window_sum
from resine.synth.processor import Controls, Synthesizer, exp_sigmoid, serializable

UNIFORM_RMS = 3**-0.5  # of ddsp's noise source, whose levels the raw outputs keep
_QUIET_START = -5.0


@serializable
class FilteredNoise(Banded, Synthesizer):
    """White noise through a filter that changes from frame to frame.

    Args:
        spacing: Of the bands, whose number is that of the magnitudes. "linear" is ddsp's, from
            0 Hz to Nyquist. "mel" spans the bands of `resine.Noise`, and is those very bands if
            there are as many.
        taps: The filter's length, an even number of samples; by default 32 ms.
        seed: None draws new noise for each call. A number, from 0 up, always gives the noise of
            `resine.render` with that seed.
        **kwargs: `sample_rate`, `frame_rate` and the rest, as for `Synthesizer`.

    Example:
        >>> sound = synth.FilteredNoise().get_signal(tf.fill([1, 200, 40], 0.1 / 8000**0.5))
        >>> round(float(np.std(sound)), 2)
        0.1
    """

    def __init__(
        self,
        *,
        spacing: Spacing = "mel",
        taps: int | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(spacing=spacing, taps=taps, **kwargs)
        self.seed = None if seed is None else checked_seed(seed)

    @shapes_conformed
    def get_controls(self, magnitudes: PerBand) -> Controls:
        """The `magnitudes` of `get_signal`.

        Args:
            magnitudes: [batch, frames, bands], any values. The same value in every band gives
                an RMS of `exp_sigmoid(value - 5) / sqrt(3)`, so an untrained network is quiet.
        """
        scale = UNIFORM_RMS / (self.sample_rate / 2) ** 0.5
        return {"magnitudes": scale * exp_sigmoid(magnitudes + _QUIET_START)}

    @shapes_conformed
    def get_signal(
        self,
        magnitudes: PerBand,
        correlation: PerBand | None = None,
        sample_count: int | None = None,
    ) -> tf.Tensor:
        """[batch, samples] audio.

        Args:
            magnitudes: [batch, frames, bands], RMS amplitude per square root of a hertz.
            correlation: Like `magnitudes`, from -1 to 1: with the first row, when the rows are
                the channels of one sound. None is independent.
            sample_count: The length; by default a hop for each frame.
        """
        grid = self._grid("magnitudes", magnitudes, sample_count)
        magnitudes, correlation = grid.filled(magnitudes, correlation)
        bank, rows = self._bank(grid, magnitudes.shape[-1]), tf.shape(magnitudes)[0]
        white = seeded_excitation(rows, grid, fresh_seed() if self.seed is None else self.seed)
        if self.frame_rate != FRAME_RATE_HZ:  # At that rate, the faint ripple is the renderer's.
            white /= window_sum(bank, grid)
        if correlation is None:
            return filter_grains(white, magnitudes, grid, bank)
        correlation = tf.where(tf.range(rows)[:, None, None] > 0, correlation, 1.0)
        own = tf.sqrt(tf.maximum(1 - tf.square(correlation), 1e-12))
        common = filter_grains(white[:1], magnitudes * correlation, grid, bank)
        return common + filter_grains(white, magnitudes * own, grid, bank)


def seeded_excitation(rows: tf.Tensor, grid: TimeGrid, seed: int | tf.Tensor) -> tf.Tensor:
    """[rows, samples]: the noise that `resine.render` filters for as many channels."""

    def make(count: np.ndarray, seed: np.ndarray) -> np.ndarray:
        return np.stack([excitation(grid, int(seed), row) for row in range(int(count))])

    noise = tf.numpy_function(make, [rows, seed], tf.float32, stateful=False)
    return tf.ensure_shape(noise, [None, grid.sample_count])


def fresh_seed() -> tf.Tensor:
    """From TensorFlow's generator, so that `keras.utils.set_random_seed` repeats a run."""
    return tf.random.uniform([], 0, 2**31 - 1, tf.int32)


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise OptionError(f"seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)
