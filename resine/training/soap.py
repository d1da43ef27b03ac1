"""SOAP (Vyas et al. 2024): Adam, run along the principal axes of each matrix's gradients.

The networks are so small that this costs next to nothing, and it needs far fewer steps.
"""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

_STEPS_PER_TURN = 10
_SPREAD_MEMORY = 0.98
_WEIGHT_DECAY = 0.02  # At its high learning rates the weights would otherwise keep growing.


class Soap(keras.optimizers.Optimizer):
    """A weight counts as a matrix whose columns are its last axis."""

    def __init__(self, global_clipnorm: float, beta_1: float = 0.93, beta_2: float = 0.99) -> None:
        super().__init__(
            learning_rate=1e-3, weight_decay=_WEIGHT_DECAY, global_clipnorm=global_clipnorm
        )
        self.beta_1, self.beta_2 = beta_1, beta_2

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        shapes = [(int(np.prod(v.shape[:-1])), v.shape[-1]) for v in variables]
        self._means, self._powers = ([self.add_variable(s) for s in shapes] for _ in range(2))
        self._spreads = [[self.add_variable((n, n)) for n in shape] for shape in shapes]
        self._axes = [[self.add_variable((n, n), "identity") for n in shape] for shape in shapes]

    def update_step(
        self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        mean, power, (rows, columns) = self._means[index], self._powers[index], self._axes[index]
        gradient = tf.reshape(gradient, mean.shape)
        row_spread, column_spread = self._spreads[index]
        for average, memory, value in (
            (mean, self.beta_1, gradient),
            (power, self.beta_2, tf.square(tf.matmul(rows, gradient, True) @ columns)),
            (row_spread, _SPREAD_MEMORY, tf.matmul(gradient, gradient, transpose_b=True)),
            (column_spread, _SPREAD_MEMORY, tf.matmul(gradient, gradient, transpose_a=True)),
        ):
            average.assign_add((1 - memory) * (value - average))
        steps = tf.cast(self.iterations + 1, tf.float32)
        rate = learning_rate * tf.sqrt(1 - self.beta_2**steps) / (1 - self.beta_1**steps)
        # The clip is for the steps just after the axes have turned, while the powers catch up.
        turned = tf.matmul(rows, mean, True) @ columns / (tf.sqrt(power) + 1e-8)
        change = tf.matmul(rows @ tf.clip_by_value(turned, -3, 3), columns, transpose_b=True)
        variable.assign_sub(rate * tf.reshape(change, variable.shape))

    def turn_axes(self) -> None:
        """Call after each step. Now and then it moves the axes by one round of power iteration."""
        steps = int(self.iterations)
        if steps % _STEPS_PER_TURN != 1:
            return
        for power, spreads, both_axes in zip(self._powers, self._spreads, self._axes, strict=True):
            powers = power.numpy()
            for side, (spread, axes) in enumerate(zip(spreads, both_axes, strict=True)):
                before = axes.numpy().astype(np.float64)
                moved = spread.numpy() @ before
                order = np.argsort(-np.sum(before * moved, axis=0), kind="stable")
                moved += (1e-9 * np.abs(moved).max() + 1e-30) * before  # Unused axes stay put.
                axes.assign(np.linalg.qr(moved[:, order])[0])
                powers = powers.take(order, axis=side)
            power.assign(powers)
