"""From the lead tracker's logits to a pitch curve."""

from typing import NamedTuple

import numpy as np

from resine.core.decoding import BIN_COUNT, VOICED_CONFIDENCE, hz_to_cents
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_SEARCH_FRAME
from resine.core.lead_config import FIRST_BIN
from resine.dsp.pitch.tracking import chance, decode_track, to_control_frames
from resine.dsp.sliding import running_maximum, running_mean

_RULED_OUT = -50.0
# The chances at which a phrase is held, and at which it counts. A soloist is much like the band.
_SUNG_CHANCES, _PLAYED_CHANCES, _SURE_FRAMES = (0.45, 0.85), (0.15, 0.5), 6
# Shares of a recording: for a singer who is beyond doubt, if so for long, and for a soloist.
_CERTAIN, _SUNG_SHARE, _LONG_SHARE, _LONG_S, _PLAYED_SHARE = 0.95, 0.15, 0.04, 10, 0.3
_STILL_CENTS = 1.6  # in 20 ms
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


def stands_out(f0_hz: np.ndarray, sung: np.ndarray, played: np.ndarray) -> bool:
    """Whether a whole recording has a lead. A few moments that pass for one are not enough."""
    if _has_singer(sung):
        return True
    is_played = (played > _PLAYED_CHANCES[1])[::FRAMES_PER_SEARCH_FRAME]
    if is_played.mean() <= _PLAYED_SHARE or not is_played[1:].any():
        return False
    # A keyboard's chord can pass for one rich note, but no player holds a pitch so still.
    moves_cents = np.abs(np.diff(hz_to_cents(f0_hz[::FRAMES_PER_SEARCH_FRAME])))
    return bool(np.median(moves_cents[is_played[1:]]) > _STILL_CENTS)


def _has_singer(sung: np.ndarray) -> bool:
    certain = sung > _CERTAIN
    is_long = certain.sum() > _LONG_S * FRAME_RATE_HZ
    return bool(certain.mean() > (_LONG_SHARE if is_long else _SUNG_SHARE))


def lead_confidence(f0_hz: np.ndarray, sung: np.ndarray, played: np.ndarray) -> np.ndarray:
    """Over a whole recording, every 5 ms. With a singer, an instrument's solo is the backing's.

    A phrase counts whole or not at all: a long note is doubtful in its middle, and the band may
    pass for a voice for a moment, but is seldom sure.
    """
    either = np.minimum(sung + played, 1)
    is_sung = _has_singer(sung) or sung.sum() > played.sum()
    wanted, (doubtful, sure) = (sung, _SUNG_CHANCES) if is_sung else (either, _PLAYED_CHANCES)
    leaps = np.abs(np.diff(np.log2(f0_hz), prepend=np.log2(f0_hz[0]))) > _LEAP_OCTAVES
    phrases = np.cumsum(leaps | np.diff(either > doubtful, prepend=False))
    is_lead = np.bincount(phrases, wanted > sure)[phrases] >= _SURE_FRAMES
    raised = np.interp(either, (0, doubtful, 1), (0, VOICED_CONFIDENCE, 1))
    return np.where(is_lead, raised, either * 0.9 * VOICED_CONFIDENCE).astype(np.float32)


def sounding_gains(voiced: np.ndarray) -> np.ndarray:
    """1 on each note with its consonants and first echoes, fading to 0 in the rests."""
    reach = (_BEFORE_FRAMES + _AFTER_FRAMES) // 2
    near = running_maximum(np.pad(voiced, (reach - _BEFORE_FRAMES, 0)).astype(np.float32), reach)
    return running_mean(near[: len(voiced)], _FADE_FRAMES)
