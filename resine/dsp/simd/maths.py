"""Trigonometry on `Lanes`."""

import numpy as np

from resine.dsp.jit import inlined
from resine.dsp.simd.lanes import Lanes, absolute, floor, if_less


@inlined
def cos_cycles(cycles: Lanes) -> Lanes:
    """cos(2 pi cycles), to 3e-7."""
    x = 0.25 - absolute(cycles - floor(cycles + 0.5))
    s = x * x
    return x * (6.28318516 + s * (-41.341655 + s * (81.6010041 + s * (-76.549782 + s * 39.536706))))


@inlined
def angle_rad(real: Lanes, imaginary: Lanes) -> Lanes:
    """`np.angle`, to 1e-6."""
    x, y = absolute(real), absolute(imaginary)
    ratio = if_less(x, y, x, y) / (if_less(x, y, y, x) + 1e-37)
    s = ratio * ratio
    tail = -0.132333421 + s * (0.0796236724 + s * (-0.0336042206 + s * 0.00681179329))
    angle = ratio * (0.999996112 + s * (-0.333173681 + s * (0.198078156 + s * tail)))
    angle = if_less(x, y, np.pi / 2 - angle, angle)
    angle = if_less(real, 0, np.pi - angle, angle)
    return if_less(imaginary, 0, 0 - angle, angle)
