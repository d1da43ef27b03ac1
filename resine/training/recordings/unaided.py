"""Frames for a run that has no model to analyse its recordings with."""

import numpy as np

from resine.core.audio import Audio
from resine.core.decoding import bin_cents, cents_to_hz
from resine.core.grid import FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.describe.timbre_features import to_loudness_db
from resine.dsp.describe.timbre_frames import FRAME
from resine.dsp.pitch.tracking import to_control_frames
from resine.training.data.example import Example
from resine.training.self_labels import self_labels


def unaided_frames(audio: Audio) -> np.ndarray:
    """Pitch and loudness without any model, by the least mismatch; enough to choose excerpts."""
    grid = TimeGrid(audio.sample_rate, audio.sample_count)
    example = Example.recorded(audio.samples[0], grid)
    own = self_labels(example, grid, np.arange(0, grid.frame_count, FRAMES_PER_PITCH_FRAME))
    f0_hz = cents_to_hz(bin_cents()[own.mismatch.argmin(axis=1)])
    frames = np.zeros(grid.frame_count, FRAME)
    frames["f0_hz"], frames["confidence"] = to_control_frames(f0_hz, own.voiced, len(frames))
    frames["loudness_db"] = to_loudness_db(np.square(example.level))
    return frames
