"""Checking the shapes of a processor's arguments."""

from typing import Any

import tensorflow as tf

from resine.core.errors import OptionError


class ShapeError(OptionError):
    ag_pass_through = True  # Otherwise `tf.function` turns it into an error of its own.


def conform(**arguments: tuple[Any, str]) -> list[tf.Tensor]:
    """Float32 tensors from `name=(values, "batch frames")`; axes of one name must agree.

    A batch of one is repeated to the size of the others, a spare last axis of one is dropped
    from a curve, and None stays None.
    """
    sizes = {"1": 1}
    tensors = [
        None if values is None else _checked(name, values, axes.split(), sizes)
        for name, (values, axes) in arguments.items()
    ]
    wide = next((x for x in tensors if x is not None and x.shape[0] != 1), None)
    if wide is None:
        return tensors
    rows = tf.shape(wide)[0]
    return [
        tf.broadcast_to(x, [rows, *x.shape[1:]]) if x is not None and x.shape[0] == 1 else x
        for x in tensors
    ]


def _checked(name: str, values: Any, axes: list[str], sizes: dict[str, int]) -> tf.Tensor:
    tensor = tf.cast(tf.convert_to_tensor(values), tf.float32)
    given = "an unknown one" if tensor.shape.rank is None else tensor.shape.as_list()
    if len(axes) == 2 and tensor.shape.rank == 3 and tensor.shape[2] == 1:
        tensor = tf.squeeze(tensor, 2)
    expected = ", ".join(
        f"{axis}={sizes[axis]}" if axis in sizes.keys() - {"1"} else axis for axis in axes
    )
    message = f"{name} must have shape [{expected}], not {given}"
    if tensor.shape.rank != len(axes):
        raise ShapeError(message)
    for axis, size in zip(axes, tensor.shape, strict=True):
        if axis == "batch" and size in (1, None):
            continue
        if size is None:
            raise ShapeError(f"{message}; only the batch size may be unknown")
        if size == 0 or sizes.setdefault(axis, size) != size:
            raise ShapeError(message)
    return tensor
