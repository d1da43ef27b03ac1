"""From the lead tracker's logits to a pitch curve."""

from typing import NamedTuple

import numpy as np

from resine.core.decoding import BIN_COUNT
from resine.core.lead_config import FIRST_BIN
from resine.dsp.pitch.tracking import chance, decode_track

_RULED_OUT = -50.0


class LeadTrack(NamedTuple):
    """One value every 10 ms."""

    f0_hz: np.ndarray
    sung: np.ndarray  # the chance that a singer is at that pitch
    played: np.ndarray  # and that a soloist is


def decode_lead(bins: np.ndarray, voicing: np.ndarray, fmin_hz: float, fmax_hz: float) -> LeadTrack:
    logits = np.full((len(bins), BIN_COUNT), _RULED_OUT, np.float32)
    logits[:, FIRST_BIN : FIRST_BIN + bins.shape[1]] = bins - bins.max(axis=1, keepdims=True)
    track = decode_track(logits, voicing.max(axis=1), fmin_hz, fmax_hz)
    return LeadTrack(track.f0_hz, *(chance(voicing).T * track.in_range))
