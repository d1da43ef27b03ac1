"""A lead model of format version 1, with what it gave when it was saved."""

from pathlib import Path

import numpy as np

import resine
from resine.inference.lead import follow_lead, take_lead
from resine.inference.model import load_lead_model
from tests.signals import error_db, tone, white_noise

FIXTURE = Path(__file__).parent / "fixtures/lead-v1"


def results():
    voice, noise = tone(220, 0.25), white_noise(0.25, rms=0.03)
    mix, model = resine.Audio(np.stack([voice + noise, voice]), 16000), load_lead_model(FIXTURE)
    found = follow_lead([mix], model, (27.5, 4186))
    steady = resine.Pitch(found.times_s, np.full(51, 220, np.float32), np.ones(51, np.float32))
    return {"confidence": found.confidence, "lead": next(take_lead([mix], steady, model)).samples}


def test_version_1_opens_and_gives_what_it_gave():
    """Its weights are random, so any change to the networks' view of the sound shows."""
    with np.load(FIXTURE / "results.npz") as stored:
        for name, values in results().items():
            assert error_db(values - values.mean(), stored[name] - stored[name].mean()) < -50
