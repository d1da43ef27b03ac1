import numpy as np
import pytest

from resine.inference import edits
from resine.inference.render import render_chunks
from tests.judging import analysed, band_db, heard
from tests.signals import error_db, tone, white_noise


@pytest.fixture(scope="module", params=["harmonic", "sinusoidal"])
def breathy(request):
    return analysed(tone(200, harmonics=30) + white_noise(rms=0.01), mode=request.param)


def test_each_gain_changes_its_own_part(breathy):
    (before,) = render_chunks([breathy])
    (after,) = render_chunks([edits.balance(breathy, harmonic_db=-6, noise_db=12)])
    for old, new, gain_db in zip(before, after, (-6, 12), strict=True):
        assert error_db(new.samples, old.samples * 10 ** (gain_db / 20)) < -80


@pytest.mark.parametrize("gain_db", [-9, 6])
def test_brightness_is_a_high_shelf(breathy, gain_db):
    before, after = heard(breathy), heard(edits.brighten(breathy, gain_db))
    bands = [(100, 500), (4100, 5900), (6500, 7800)]  # The last holds only noise.
    changes = [band_db(after, *band) - band_db(before, *band) for band in bands]
    assert np.array(changes) == pytest.approx([0, gain_db, gain_db], abs=0.3)
