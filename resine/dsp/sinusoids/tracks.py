"""Following free sinusoids from frame to frame, after McAulay and Quatieri (1986)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis, Sinusoids
from resine.core.chunks import with_own_frames
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.jit import kernel, subroutine
from resine.dsp.phasors import to_phasors

RADIANS_PER_FRAME_PER_HZ = 2 * np.pi / FRAME_RATE_HZ

_REACH_HZ = 15.0
_REACH_SHARE = 0.015  # of the frequency; a little more than a wide vibrato moves in one frame
_LEVEL_COST = 0.25  # of a change in level by one neper, beside a jump across the whole reach
_LANES_PER_SLOT = 3  # one sounding, one fading out and one about to sound


def track_partials(voice: Sinusoids, first_frame: Sinusoids | None = None) -> Sinusoids:
    """The same sound, with every partial staying in one slot for as long as it lasts.

    A partial has a silent frame at its own frequency before and after it; a free slot is at 0 Hz.
    `first_frame`, which is this voice's first frame as tracked in the chunk before, lets partials
    keep their slots from chunk to chunk.
    """
    if voice.phases_rad is None:
        return voice
    channels, frames, slots = voice.amplitudes.shape
    carried = 0 if first_frame is None else first_frame.frequencies_hz.shape[1]
    lanes = max(_LANES_PER_SLOT * slots, carried + slots)
    hz = np.zeros((frames, lanes), np.float32)
    amplitudes, phases_rad = np.zeros((2, channels, frames, lanes), np.float32)
    start = voice if first_frame is None else first_frame
    assert start.phases_rad is not None
    width = start.frequencies_hz.shape[1]
    hz[0, :width] = start.frequencies_hz[0]
    amplitudes[:, 0, :width], phases_rad[:, 0, :width] = (
        start.amplitudes[:, 0],
        start.phases_rad[:, 0],
    )
    if first_frame is None:
        hz[0] *= amplitudes[:, 0].any(axis=0)
    given = (voice.frequencies_hz, voice.amplitudes, voice.phases_rad)
    arrays = (np.require(x, np.float32, ["C", "W"]) for x in (*given, hz, amplitudes, phases_rad))
    # NumPy sorts many times faster than a kernel does.
    _follow(np.argsort(-voice.amplitudes.sum(axis=0)), np.argsort(voice.frequencies_hz), *arrays)
    used = np.flatnonzero(hz.any(axis=0)).max(initial=0) + 1
    return Sinusoids(*(np.ascontiguousarray(x[..., :used]) for x in (hz, amplitudes, phases_rad)))


def fill_in_frames(voice: Sinusoids, step: int, frame_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and complex amplitudes in every frame, from tracked rows `step` frames apart."""
    assert voice.phases_rad is not None
    rows, since = np.divmod(np.arange(frame_count), step)
    since = since.astype(np.float32)[:, None]
    hz, phasors = np.float32(0), np.complex64(0)
    for near, frames in ((rows, since), (rows + 1, since - step)):
        weights, near_hz = 1 - np.abs(frames) / step, voice.frequencies_hz[near]
        phases_rad = voice.phases_rad[:, near] + RADIANS_PER_FRAME_PER_HZ * frames * near_hz
        hz += weights * near_hz
        phasors += to_phasors(weights * voice.amplitudes[:, near], phases_rad)
    return np.asarray(hz), np.asarray(phasors)


def tracked_chunks(chunks: Iterable[Analysis]) -> Iterator[tuple[Analysis, int]]:
    """`with_own_frames`, with every partial in one slot for its whole life, across chunks too."""
    seams: dict[int, Sinusoids] = {}
    for chunk, own in with_own_frames(relinked(chunks)):
        voices = list(chunk.voices)
        for index, voice in enumerate(voices):
            if isinstance(voice, Sinusoids):
                voices[index] = tracked = track_partials(voice, seams.get(index))
                seams[index] = frame_of(tracked, own)
        yield replace(chunk, voices=tuple(voices)), own


def relinked(chunks: Iterable[Analysis]) -> Iterator[Analysis]:
    """Without phases a slot is one oscillator, so analysed partials must stop changing slots.

    Slots that someone has filled as oscillators, whose jumps are meant, stay as they are.
    """
    earlier: dict[int, tuple[Sinusoids, int]] = {}  # each voice in the last chunk, and its start
    for chunk in chunks:
        voices, start_frame = list(chunk.voices), chunk.grid.start_frame
        for index, voice in enumerate(voices):
            if isinstance(voice, Sinusoids) and voice.phases_rad is None:
                # Each partial's old slot rides along in the place of its phase.
                slots = np.arange(voice.amplitudes.shape[-1], dtype=np.float32)
                marked = replace(voice, phases_rad=np.broadcast_to(slots, voice.amplitudes.shape))
                before, began = earlier.get(index, (None, 0))
                tracked = track_partials(marked, before and frame_of(before, start_frame - began))
                if before or _changes_slots(voice, tracked):
                    voices[index] = replace(tracked, phases_rad=None)
                    earlier[index] = tracked, start_frame
        yield replace(chunk, voices=tuple(voices))


def _changes_slots(voice: Sinusoids, tracked: Sinusoids) -> bool:
    """Whether, where a slot's frequency jumps, it mostly takes over another slot's partial."""
    assert tracked.phases_rad is not None
    power = np.square(tracked.amplitudes).sum(axis=0)
    frames, lanes = np.nonzero(power[1:])
    slots = tracked.phases_rad[0, frames + 1, lanes].astype(int)
    old_hz, new_hz = voice.frequencies_hz[frames, slots], voice.frequencies_hz[frames + 1, slots]
    jumping = power[frames + 1, lanes] * (
        np.abs(new_hz - old_hz) > _REACH_HZ + _REACH_SHARE * new_hz
    )
    taken_over = power[frames, lanes] > 0
    own = ~taken_over & voice.amplitudes[:, frames, slots].any(axis=0)
    return bool(jumping @ taken_over > jumping @ own)


def frame_of(voice: Sinusoids, frame: int) -> Sinusoids:
    """One frame of a voice, as `track_partials` takes it."""
    one = slice(frame, frame + 1)
    phases_rad = None if voice.phases_rad is None else voice.phases_rad[:, one]
    return Sinusoids(voice.frequencies_hz[one], voice.amplitudes[:, one], phases_rad)


@kernel
def _follow(
    by_level: np.ndarray,
    by_hz: np.ndarray,
    hz: np.ndarray,
    amplitudes: np.ndarray,
    phases: np.ndarray,
    lane_hz: np.ndarray,
    lane_amplitudes: np.ndarray,
    lane_phases: np.ndarray,
) -> None:
    """Fill the lanes from frame 1 on. Louder partials choose their predecessors first."""
    channels, frames, _ = amplitudes.shape
    lanes = lane_hz.shape[1]
    live = np.nonzero(_summed(lane_amplitudes, 0) > 0)[0]
    live = live[np.argsort(lane_hz[0][live])]
    for frame in range(1, frames):
        levels, before = _summed(amplitudes, frame), _summed(lane_amplitudes, frame - 1)
        live_hz, taken = lane_hz[frame - 1][live], np.full(len(levels), -1)
        free = 0
        for slot in by_level[frame]:
            now_hz = hz[frame, slot]
            if levels[slot] <= 0 or now_hz <= 0:
                continue
            reach = _REACH_HZ + _REACH_SHARE * now_hz
            lane, least = -1, 1e30
            for i in range(np.searchsorted(live_hz, now_hz - reach), len(live)):
                if live_hz[i] > now_hz + reach:
                    break
                change = abs(np.log(levels[slot] / before[live[i]]))
                cost = abs(live_hz[i] - now_hz) / reach + _LEVEL_COST * change
                if cost < least and lane_hz[frame, live[i]] == 0:
                    lane, least = int(live[i]), cost
            if lane < 0:
                while free < lanes and lane_hz[frame - 1, free] != 0:
                    free += 1
                if free == lanes:
                    continue
                lane = free
                lane_hz[frame - 1, lane] = now_hz
                for channel in range(channels):
                    earlier = phases[channel, frame, slot] - RADIANS_PER_FRAME_PER_HZ * now_hz
                    lane_phases[channel, frame - 1, lane] = earlier
            lane_hz[frame, lane], taken[slot] = now_hz, lane
            for channel in range(channels):
                lane_amplitudes[channel, frame, lane] = amplitudes[channel, frame, slot]
                lane_phases[channel, frame, lane] = phases[channel, frame, slot]
        for i in range(len(live)):
            lane = int(live[i])
            if lane_hz[frame, lane] == 0:
                lane_hz[frame, lane] = lane_hz[frame - 1, lane]
                turn = RADIANS_PER_FRAME_PER_HZ * lane_hz[frame, lane]
                for channel in range(channels):
                    lane_phases[channel, frame, lane] = lane_phases[channel, frame - 1, lane] + turn
        live = taken[by_hz[frame]]
        live = live[live >= 0]


@subroutine
def _summed(amplitudes: np.ndarray, frame: int) -> np.ndarray:
    total = np.zeros(amplitudes.shape[2], np.float32)
    for channel in range(len(amplitudes)):
        for slot in range(len(total)):
            total[slot] += amplitudes[channel, frame, slot]
    return total
