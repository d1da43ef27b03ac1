"""A chord model of format version 1, with what its network gave when it was saved."""

from pathlib import Path

import numpy as np

from resine.inference.model import load_chord_model, run_network

FIXTURE = Path(__file__).parent / "fixtures/chords-v1"


def test_version_1_opens_and_gives_what_it_gave():
    grid = np.random.default_rng(0).random((6, 15, 99), np.float32)
    (logits,) = run_network(load_chord_model(FIXTURE), "chords", ["sounding"], block=6, grid=grid)
    np.testing.assert_allclose(logits, np.load(FIXTURE / "sounding.npy"), atol=1e-4)
