"""A lead model of format version 1, with what it gave when it was saved."""

from pathlib import Path

import numpy as np

import resine
from resine.dsp.lead.spectrum import tracker_view
from resine.inference.lead import take_lead
from resine.inference.model import load_lead_model, run_network
from tests.signals import error_db, tone, white_noise

FIXTURE = Path(__file__).parent / "fixtures/lead-v1"


def results():
    voice, noise = tone(220, 0.25), white_noise(0.25, rms=0.03)
    mix, model = resine.Audio(np.stack([voice + noise, voice]), 16000), load_lead_model(FIXTURE)
    (bins,) = run_network(
        model, "lead_tracker", ["bins"], block=16, view=tracker_view(voice + noise, 16)
    )
    steady = resine.Pitch(
        np.arange(51) / 200, np.full(51, 220, np.float32), np.ones(51, np.float32)
    )
    return {"bins": bins[:, 0, ::5], "lead": next(take_lead([mix], steady, model)).samples}


def test_version_1_opens_and_gives_what_it_gave():
    """Its weights are random, so any change to the networks' view of the sound shows."""
    with np.load(FIXTURE / "results.npz") as stored:
        for name, values in results().items():
            assert error_db(values - values.mean(), stored[name] - stored[name].mean()) < -50
