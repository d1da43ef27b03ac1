"""What the timbre decoder is shown of band-limited recordings, and under smoothing."""

import numpy as np
import pytest
import soxr

import resine
from resine.core.bands import noise_band_hz
from resine.core.timbre_config import TimbreConfig
from resine.dsp.describe.bandwidth import bandwidth_hz
from resine.training.recordings.gathering import gather
from resine.training.stages.timbre import CONTROLS, SOUND
from resine.training.stages.timbre_batches import jittered, timbre_batch
from tests.signals import tone, white_noise

RATE = 44100
BREATHY = tone(440, 5.5, RATE, harmonics=45) + white_noise(5.5, RATE, rms=0.01)
CUT = soxr.resample(soxr.resample(BREATHY, RATE, 32000), 32000, RATE)


@pytest.fixture(scope="module")
def batches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cut")
    resine.save_audio(resine.Audio(CUT, RATE), path := folder / "a.wav")
    recordings = gather([path], folder / "work", resine.load_model(), lambda *_: True)
    config = TimbreConfig(RATE, (220, 440, 880), recordings.tally.loudness_db)
    spans = recordings.spans[1:2] * 40
    return config, *(timbre_batch(recordings, config, spans, shape) for shape in (CONTROLS, SOUND))


def test_a_cut_top_is_found_and_a_dull_one_is_not():
    dull = tone(440, 1, RATE, harmonics=45, slope=3) + white_noise(1, RATE, rms=1e-5)
    found = [bandwidth_hz(resine.Audio(each, RATE)) for each in (CUT, BREATHY, dull)]
    assert 14500 < found[0] < 16000 and found[1:] == [22050, 22050]


def test_what_was_cut_off_is_continued_in_the_controls_and_not_judged_in_the_sound(batches):
    _, controls, sound = batches
    band_hz = noise_band_hz(RATE)
    noise_db = 8.686 * controls.log_noise[0].mean(axis=0)
    fall_db = np.interp(13000, band_hz, noise_db) - np.interp(19000, band_hz, noise_db)
    assert fall_db == pytest.approx(24 * np.log2(19 / 13), abs=2)
    assert controls.inputs.band_widths_hz.all()
    assert not sound.inputs.band_widths_hz[..., band_hz > 16000].any()


def test_smoothing_moves_what_the_decoder_hears_and_not_what_it_plays(batches):
    config, batch, _ = batches
    moved = jittered(batch, config, 0.5, np.random.default_rng(0))
    semitones = (moved.inputs.features - batch.inputs.features)[:, 100, 0] / 3 * 26
    assert semitones.std() == pytest.approx(2, abs=0.5)
    assert moved.inputs.harmonic_hz is batch.inputs.harmonic_hz and moved.f0_hz is batch.f0_hz
