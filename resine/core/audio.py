"""Samples together with their rate."""

from dataclasses import dataclass

import numpy as np

from resine.core.errors import AudioError


@dataclass(frozen=True, eq=False)
class Audio:
    """Sound as float32 `samples` of shape [channels, samples]; full scale is 1.

    A one-dimensional array is taken as mono.
    """

    samples: np.ndarray
    sample_rate: int

    def __post_init__(self) -> None:
        samples = np.atleast_2d(np.asarray(self.samples, dtype=np.float32))
        if samples.ndim != 2:
            raise AudioError(f"samples must have shape [channels, samples], not {samples.shape}")
        if self.sample_rate <= 0 or self.sample_rate != int(self.sample_rate):
            raise AudioError(f"the sample rate must be a positive integer, not {self.sample_rate}")
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "sample_rate", int(self.sample_rate))

    @property
    def channel_count(self) -> int:
        return self.samples.shape[0]

    @property
    def sample_count(self) -> int:
        return self.samples.shape[1]

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.sample_rate
