"""Tensor types that name their axes, and decorators that hold a function's arguments to them."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Annotated, Any, get_args, get_origin

import tensorflow as tf

from resine.core.errors import OptionError

Sound = Annotated[tf.Tensor, "batch samples"]
Curve = Annotated[tf.Tensor, "batch frames"]
PerBand = Annotated[tf.Tensor, "batch frames bands"]
PerHarmonic = Annotated[tf.Tensor, "batch frames harmonics"]
PerPartial = Annotated[tf.Tensor, "batch frames partials"]

Function = Callable[..., Any]


class ShapeError(OptionError):
    ag_pass_through = True  # Otherwise `tf.function` turns it into an error of its own.


def alike(**arguments: tuple[Any, str]) -> list[tf.Tensor]:
    """Float32 tensors from `name=(values, "batch frames")`; axes of one name must agree."""
    sizes: dict[str, int] = {}
    return [_checked(name, values, axes, sizes) for name, (values, axes) in arguments.items()]


def conform(**arguments: tuple[Any, str]) -> list[tf.Tensor]:
    """`alike`, for a processor, which must know every size but the batch's.

    A batch of one is repeated to the size of the others, and a spare last axis of one is dropped
    from a curve.
    """
    sizes: dict[str, int] = {}
    tensors = []
    for name, (values, axes) in arguments.items():
        tensor = tf.convert_to_tensor(values)
        if len(axes.split()) == 2 and tensor.shape.rank == 3 and tensor.shape[2] == 1:
            tensor = tf.squeeze(tensor, 2)
        tensors.append(_checked(name, tensor, axes.replace("batch", "batch|1"), sizes))
        if not tensor.shape[1:].is_fully_defined() or 0 in tensor.shape:
            raise ShapeError(
                f"{name} has shape {tensor.shape}; only the batch size may be unknown, and none 0"
            )
    wide = [x for x in tensors if x.shape[0] != 1]
    if not wide:
        return tensors
    rows = tf.shape(wide[0])[0]
    return [tf.broadcast_to(x, [rows, *x.shape[1:]]) if x.shape[0] == 1 else x for x in tensors]


def _checked(name: str, values: Any, axes: str, sizes: dict[str, int]) -> tf.Tensor:
    """An axis such as "frames|1" may also have a size of 1. `sizes` learns the ones it lacks."""
    tensor = tf.cast(tf.convert_to_tensor(values), tf.float32)
    if tensor.shape.rank is None:
        return tensor
    shape, names = tensor.shape.as_list(), axes.replace("|1", "").split()
    expected = ", ".join(f"{axis}={sizes[axis]}" if axis in sizes else axis for axis in names)
    fits = len(shape) == len(names)
    for axis, allowed, size in zip(names, axes.split(), shape, strict=False):
        if size is not None and str(size) not in allowed.split("|"):
            fits &= axis != "1" and sizes.setdefault(axis, size) == size
    if not fits:
        raise ShapeError(f"{name} must have shape [{expected}], not {shape}")
    return tensor


def _checking(check: Function, function: Function) -> Function:
    """Pass those arguments of `function` whose types name their axes through `check`."""
    signature = inspect.signature(function)
    axes = {
        name: get_args(kind)[1]
        for name, parameter in signature.parameters.items()
        for kind in (parameter.annotation, *get_args(parameter.annotation))  # as in `Curve | None`
        if get_origin(kind) is Annotated
    }

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        shaped = {name: (given[name], axes[name]) for name in axes if given.get(name) is not None}
        given.update(zip(shaped, check(**shaped), strict=True))
        return function(**given)

    return checked


shapes_alike = partial(_checking, alike)
shapes_conformed = partial(_checking, conform)
