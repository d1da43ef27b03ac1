"""From the lead tracker's logits to a pitch curve."""

from typing import NamedTuple

import numpy as np

from resine.core.decoding import BIN_COUNT, VOICED_CONFIDENCE
from resine.core.lead_config import FIRST_BIN
from resine.dsp.pitch.tracking import chance, decode_track, to_control_frames
from resine.dsp.sliding import running_maximum, running_mean

_RULED_OUT = -50.0
_SINGER_SHARE = 0.6  # of the time that a soloist plays
_DOUBTFUL, _SURE, _SURE_FRAMES = 0.35, 0.85, 6
_LEAP_OCTAVES = 0.2
_BEFORE_FRAMES, _AFTER_FRAMES, _FADE_FRAMES = 20, 32, 6  # of 5 ms


class LeadTrack(NamedTuple):
    """One value every 5 ms."""

    f0_hz: np.ndarray
    sung: np.ndarray  # the chance that a singer is at that pitch
    played: np.ndarray  # and that a soloist is


def decode_lead(
    bins: np.ndarray, voicing: np.ndarray, frame_count: int, range_hz: tuple[float, float]
) -> LeadTrack:
    """From the tracker's [steps, 2, ...] logits."""
    bins, voicing = (each.reshape(-1, each.shape[2]) for each in (bins, voicing))
    logits = np.full((len(bins), BIN_COUNT), _RULED_OUT, np.float32)
    logits[:, FIRST_BIN : FIRST_BIN + bins.shape[1]] = bins - bins.max(axis=1, keepdims=True)
    track = decode_track(logits, voicing.max(axis=1), *range_hz)
    chances = chance(voicing).T * track.in_range
    (f0_hz, sung), (_, played) = (to_control_frames(track.f0_hz, c, frame_count) for c in chances)
    return LeadTrack(f0_hz, sung, played)


def lead_confidence(f0_hz: np.ndarray, sung: np.ndarray, played: np.ndarray) -> np.ndarray:
    """Over a whole recording, every 5 ms. With a singer, an instrument's solo is the backing's.

    A phrase counts whole or not at all: a long note is doubtful in its middle, and the band may
    pass for a voice for a moment, but is seldom sure.
    """
    either = np.minimum(sung + played, 1)
    sung_frames, played_frames = (np.sum(each > _SURE) for each in (sung, played))
    wanted = sung if sung_frames > _SINGER_SHARE * played_frames else either
    leaps = np.abs(np.diff(np.log2(f0_hz), prepend=np.log2(f0_hz[0]))) > _LEAP_OCTAVES
    phrases = np.cumsum(leaps | np.diff(either > _DOUBTFUL, prepend=False))
    is_lead = np.bincount(phrases, wanted > _SURE)[phrases] >= _SURE_FRAMES
    raised = np.interp(either, (0, _DOUBTFUL, 1), (0, VOICED_CONFIDENCE, 1))
    return np.where(is_lead, raised, either * 0.9 * VOICED_CONFIDENCE).astype(np.float32)


def sounding_gains(voiced: np.ndarray) -> np.ndarray:
    """1 on each note with its consonants and first echoes, fading to 0 in the rests."""
    reach = (_BEFORE_FRAMES + _AFTER_FRAMES) // 2
    near = running_maximum(np.pad(voiced, (reach - _BEFORE_FRAMES, 0)).astype(np.float32), reach)
    return running_mean(near[: len(voiced)], _FADE_FRAMES)
