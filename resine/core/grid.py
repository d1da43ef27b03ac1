"""The one time base: frame i is centred at i / 200 seconds, at every sample rate.

A frame's centre may fall between two samples, so timestamps never drift.
"""

import math
from dataclasses import dataclass

import numpy as np

FRAME_RATE_HZ = 200
FRAMES_PER_PITCH_FRAME = 2  # Pitch curves have 10 ms frames.
FRAMES_PER_SEARCH_FRAME = 4  # The pitch network finds two of them in each of its 20 ms steps.


def first_sample(frame: int, sample_rate: int) -> int:
    """Index of the first sample at or after a frame's centre."""
    return -(-frame * sample_rate // FRAME_RATE_HZ)


def whole_sample_frames(sample_rate: int) -> int:
    """The fewest frames that span a whole number of samples."""
    return FRAME_RATE_HZ // math.gcd(sample_rate, FRAME_RATE_HZ)


@dataclass(frozen=True)
class TimeGrid:
    """A run of samples and its frames. Frame i is centred at i / 200 s; `times_s()` lists them.

    Args:
        sample_rate: In hertz.
        sample_count: The length in samples.
        start_frame: Where in a recording the run begins.

    Example:
        >>> resine.TimeGrid(44100, 441).times_s().tolist()
        [0.0, 0.005, 0.01]
    """

    sample_rate: int
    sample_count: int
    start_frame: int = 0

    @property
    def start_sample(self) -> int:
        return first_sample(self.start_frame, self.sample_rate)

    @property
    def frame_count(self) -> int:
        """Frames that enclose every sample: the last is at or past the end of the run."""
        end_sample = self.start_sample + self.sample_count
        return max(-(-end_sample * FRAME_RATE_HZ // self.sample_rate) - self.start_frame, 1) + 1

    @property
    def hop_samples(self) -> float:
        return self.sample_rate / FRAME_RATE_HZ

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.sample_rate

    def times_s(self) -> np.ndarray:
        """Each frame's centre, in seconds from the start of the recording."""
        return (self.start_frame + np.arange(self.frame_count)) / FRAME_RATE_HZ

    def centres(self) -> np.ndarray:
        """Each frame's centre, as a fractional index into the run's samples."""
        frames = self.start_frame + np.arange(self.frame_count)
        return frames * self.sample_rate / FRAME_RATE_HZ - self.start_sample

    def nearest_samples(self) -> np.ndarray:
        """Each frame's centre, rounded to an index into the run's samples."""
        return np.floor(self.centres() + 0.5).astype(np.int64)

    def positions(self) -> np.ndarray:
        """Each sample's place, as a fractional index into the run's frames."""
        samples = self.start_sample + np.arange(self.sample_count)
        return (samples * FRAME_RATE_HZ - self.start_frame * self.sample_rate) / self.sample_rate


def grid_between(start_frame: int, stop_frame: int, sample_rate: int) -> TimeGrid:
    """The samples from one frame's centre up to another's."""
    sample_count = first_sample(stop_frame, sample_rate) - first_sample(start_frame, sample_rate)
    return TimeGrid(sample_rate, sample_count, start_frame)
