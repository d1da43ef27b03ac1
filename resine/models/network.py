"""The base of every network that runs through ONNX, and layers in the forms that run fastest."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import keras
import tensorflow as tf

EXPORTING = ContextVar("exporting", default=False)


class Network(keras.layers.Layer):
    """A layer that takes float tensors and returns them by name.

    `input_shapes` are those of `call`'s arguments, in order; None is an axis of any length.
    """

    def __init__(self, name: str, **input_shapes: tuple[int | None, ...]) -> None:
        super().__init__(name=name)
        self.signature = [tf.TensorSpec(s, tf.float32, key) for key, s in input_shapes.items()]

    def create_weights(self) -> None:
        self(*(tf.ones([size or 2 for size in spec.shape]) for spec in self.signature))

    def build(self, *_: Any) -> None:
        """The inner layers build themselves on the first call."""


def hidden(width: int, name: str, activation: str | None = "relu") -> keras.layers.Dense:
    return keras.layers.Dense(width, activation, kernel_initializer="he_normal", name=name)


def correction(width: int, name: str = "correction") -> keras.layers.Dense:
    """An output layer that starts at zero: the untrained model is a classical analyser."""
    return keras.layers.Dense(width, kernel_initializer="zeros", name=name)


def dense(layer: keras.layers.Dense, inputs: tf.Tensor) -> tf.Tensor:
    """Apply a dense layer as one flat matrix product, which both runtimes fuse with its bias."""
    flat = layer(tf.reshape(inputs, [-1, inputs.shape[-1]]))
    shaped = tf.reshape(flat, tf.concat([tf.shape(inputs)[:-1], [layer.units]], axis=0))
    return tf.ensure_shape(shaped, [*inputs.shape[:-1], layer.units])


def convolve(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, dilation: int = 1) -> tf.Tensor:
    """Over [batch, rows, time, channels], dilated in time.

    ONNX Runtime is fastest on a dilated convolution as such, which TensorFlow cannot differentiate
    on every processor; `tf.nn.convolution` rearranges the input instead.
    """
    if EXPORTING.get():
        rows, time = kernel.shape[0] // 2, kernel.shape[1] // 2 * dilation
        padding = [[0, 0], [rows, rows], [time, time], [0, 0]]
        result = tf.nn.conv2d(inputs, kernel, 1, padding, dilations=[1, dilation])
    else:
        result = tf.nn.convolution(inputs, kernel, padding="SAME", dilations=[1, dilation])
    return tf.nn.bias_add(result, bias)


def dense_over_planes(layers: Sequence[keras.layers.Dense], planes: tf.Tensor) -> tf.Tensor:
    """The layers in turn along axis 1 of [batch, features, height, width]."""
    # TensorFlow convolves with the features last; the export cancels both transposes.
    values = tf.transpose(planes, [0, 2, 3, 1])
    for layer in layers:
        _build(layer, values.shape[-1])
        product = tf.nn.conv2d(values, layer.kernel[None, None], 1, "VALID")
        values = layer.activation(tf.nn.bias_add(product, layer.bias))
    return tf.transpose(values, [0, 3, 1, 2])


def dense_over_columns(layers: Sequence[keras.layers.Dense], columns: tf.Tensor) -> tf.Tensor:
    """The layers in turn along axis 0 of [features, items]."""
    for layer in layers:
        _build(layer, columns.shape[0])
        product = tf.matmul(tf.transpose(layer.kernel), columns)
        columns = layer.activation(product + layer.bias[:, None])
    return columns


def _build(layer: keras.layers.Dense, feature_count: int) -> None:
    if not layer.built:
        layer.build((None, feature_count))
