"""Model version 3 adds the choice of decoding, and checkpoint version 2 holds SOAP's state."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import resine
from resine.core.decoding import CENTS_PER_BIN
from resine.pretrained.folder import open_model_folder
from resine.training.learner import Learner
from tests.batches import ROOT
from tests.signals import cents, tone

FIXTURES = Path(__file__).parent


class Line(Learner):
    def __init__(self):
        layer = keras.layers.Dense(2, kernel_initializer="ones", name="line")
        layer.build((None, 3))
        super().__init__([layer], optimizer_name="soap")

    def losses(self, batch, kind, seed):
        return {"total": tf.reduce_sum(tf.square(self.networks[0](batch) - [1.0, -2.0]))}

    def train(self, steps):
        for step in steps:
            self.step(np.sin(np.arange(12, dtype="f4") * (step + 1)).reshape(4, 3), None, 0.05, 0)


def test_the_model_decodes_with_ten_bins(tmp_path):
    nine = FIXTURES / "version_2/model"
    ten = shutil.copytree(nine, tmp_path / "model")
    shutil.copy(FIXTURES / "version_3/config.json", ten)
    assert open_model_folder(ten).config.decoding == "ddsp"
    audio = resine.Audio(tone(220, 0.3), 16000)
    above = cents(*(resine.track_pitch(audio, model=path).f0_hz for path in (ten, nine)))
    # The tenth bin is above the others, and this barely trained model weighs them all alike.
    assert np.median(above) == pytest.approx(CENTS_PER_BIN / 2, abs=2)


@pytest.mark.parametrize("folder", [FIXTURES / "version_3", ROOT / "tests/release/3f34468"])
def test_the_checkpoint_carries_on_as_if_it_had_never_stopped(folder):
    straight, resumed = Line(), Line()
    straight.train(range(15))
    assert resumed.load_checkpoint(folder / "checkpoint.npz") == {"step": 12}
    resumed.train(range(12, 15))
    np.testing.assert_allclose(resumed.networks[0].kernel, straight.networks[0].kernel, atol=0.01)
