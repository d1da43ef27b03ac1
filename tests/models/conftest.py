import numpy as np
import pytest

from resine import TimeGrid
from resine.models.saving import load_autoencoder
from resine.training.batches import make_batch
from resine.training.data import synthetic
from resine.training.data.example import Example
from tests.signals import tone, white_noise


@pytest.fixture(scope="session")
def shipped():
    return load_autoencoder()


@pytest.fixture(scope="session")
def grid():
    return TimeGrid(16000, 6400)


@pytest.fixture(scope="session")
def batch(grid):
    """Mixed: two examples with known controls, and one without labels."""
    rng = np.random.default_rng(3)
    recording = tone(196, grid.duration_s) + white_noise(grid.duration_s, rms=0.01)
    examples = [synthetic.solo(rng, grid), synthetic.noise_only(rng, grid)]
    return make_batch(rng, [*examples, Example.recorded(recording, grid)], grid, slots=48)
