"""Products with a matrix that is zero away from its diagonal, as those between bins and bands."""

from typing import NamedTuple

import numpy as np

from resine.dsp.jit import subroutine
from resine.dsp.simd.lanes import load, splat, store

_GROUP = 4  # outputs that are summed together, so that no sum waits for its own last term


class Banded(NamedTuple):
    spans: np.ndarray  # [groups, 2]: the first input that a group of outputs reads, and the stop
    weights: np.ndarray  # [terms, _GROUP]: the spans' rows, one group after another


def banded(matrix: np.ndarray, faint: float = 0) -> Banded:
    """Pack an [inputs, outputs] matrix, less the skirts within `faint` of its largest value."""
    groups = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % _GROUP)))
    groups = groups.reshape(len(matrix), -1, _GROUP).transpose(1, 0, 2)
    kept = (np.abs(groups) > faint * np.abs(matrix).max()).any(axis=2)
    firsts, stops = kept.argmax(axis=1), len(matrix) - kept[:, ::-1].argmax(axis=1)
    inputs = np.arange(len(matrix))
    weights = groups[(inputs >= firsts[:, None]) & (inputs < stops[:, None])]
    return Banded(np.column_stack([firsts, stops]), np.ascontiguousarray(weights, np.float32))


@subroutine
def multiply(inputs: np.ndarray, matrix: Banded, outputs: np.ndarray) -> None:
    """From [inputs, LANES] to [outputs, LANES], the outputs rounded up to a multiple of four."""
    spans, weights = matrix
    term = np.uintp(0)
    for group in range(len(spans)):
        a = b = c = d = splat(0)
        for row in range(spans[group, 0], spans[group, 1]):
            value = load(inputs, row)
            a += value * weights[term, 0]
            b += value * weights[term, 1]
            c += value * weights[term, 2]
            d += value * weights[term, 3]
            term += np.uintp(1)
        store(outputs, _GROUP * group, a)
        store(outputs, _GROUP * group + 1, b)
        store(outputs, _GROUP * group + 2, c)
        store(outputs, _GROUP * group + 3, d)
