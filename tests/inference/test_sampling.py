"""SFZ instruments, as sfizz plays them."""

import re

import numpy as np
import pytest

import resine
from resine.files.metadata.reading import read_metadata
from resine.files.reading import open_audio
from tests.judging import RATE, band_db, midi_hz, praat_hz, times_s
from tests.signals import cents, level_db, tone


def sfizz(path):
    synth = pytest.importorskip("pysfizz").Synth(sample_rate=RATE)
    assert synth.load_sfz_file(path)
    return lambda key, velocity=100, held_s=8: synth.render_note(key, velocity, held_s, held_s)[0]


def regions(path):
    lines = [x for x in path.read_text().splitlines() if x.startswith("<region>")]
    return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines]


def from_one_note(samples, folder, name="note"):
    resine.save_audio(resine.Audio(samples, RATE), path := folder / f"{name}.wav")
    return resine.save_sfz(path, folder, layers=1, step=12, sample_rate=RATE)


@pytest.fixture(scope="module")
def cello(tmp_path_factory):
    return resine.save_sfz(
        "cello", tmp_path_factory.mktemp("sfz"), layers=2, step=12, sample_rate=RATE
    )


def test_every_key_and_velocity_has_one_sample_that_knows_its_root_and_loop(cello):
    covered = np.zeros((128, 128), int)
    for region in regions(cello):
        n = {key: int(value) for key, value in region.items() if key != "sample"}
        covered[n["lokey"] : n["hikey"] + 1, n["lovel"] : n["hivel"] + 1] += 1
        own = read_metadata(open_audio(cello.parent / region["sample"]))
        assert own.root_note == n["pitch_keycenter"]
        assert np.multiply(own.loops[0][:2], RATE) == pytest.approx(
            [n["loop_start"], n["loop_end"] + 1]
        )
    assert covered.max() == 1 and covered[30:90, 1:].all()


@pytest.mark.parametrize("key", [38, 60, 71])
def test_a_key_holds_for_eight_seconds_in_tune(cello, key):
    seconds = sfizz(cello)(key)[RATE:].reshape(7, RATE)
    assert np.ptp([level_db(each) for each in seconds]) < 2
    heard_hz = [praat_hz(each, floor_hz=midi_hz(key - 7)) for each in seconds[::3]]
    assert np.abs(cents(heard_hz, midi_hz(key))).max() < 5


def test_a_harder_key_is_louder_and_brighter(cello):
    soft, hard = (sfizz(cello)(48, velocity, 1) for velocity in (30, 120))
    assert level_db(hard) - level_db(soft) == pytest.approx(24, abs=2)
    assert (
        band_db(hard, 2000, 8000) - level_db(hard) > band_db(soft, 2000, 8000) - level_db(soft) + 1
    )


def test_a_pure_tone_with_vibrato_loops_without_a_click_or_a_dip(tmp_path):
    times = times_s(1.5)
    samples = tone(midi_hz(57 + 0.4 * np.sin(2 * np.pi * 5.3 * times)), 1.5, harmonics=3)
    path = from_one_note(samples * np.minimum(times / 0.05, 1), tmp_path, "Ann's <é> note=1")
    assert path.name == "Ann-s-e-note-1.sfz" and len(regions(path)) == 4
    for key in (39, 51, 63):
        held = sfizz(path)(key)[RATE // 2 :].astype(float)
        # The eighth difference leaves nothing of three low harmonics, and 70 times any step.
        assert np.abs(np.diff(held, 8)).max() / 35 < 0.003 * np.abs(held).max()
        assert np.ptp([level_db(each) for each in held.reshape(-1, RATE // 10)]) < 1


def test_a_pluck_goes_on_fading(tmp_path):
    path = from_one_note(np.r_[np.zeros(800), tone(220, 1.5) * 10 ** (-times_s(1.5) / 2)], tmp_path)
    levels_db = [level_db(each) for each in sfizz(path)(51, held_s=5).reshape(5, RATE)]
    assert np.diff(levels_db) == pytest.approx(np.full(4, -10), abs=2)


def test_nothing_is_replaced_unasked(cello):
    before = cello.read_bytes()
    with pytest.raises(resine.OptionError, match=r"cello\.sfz: already exists"):
        resine.save_sfz("cello", cello.parent)
    with pytest.raises(resine.OptionError, match="layers must be a whole number from 1 to 8"):
        resine.save_sfz("cello", cello.parent, layers=0, overwrite=True)
    with pytest.raises(resine.ResineError, match="cannot be written"):
        resine.save_sfz("cello", cello, sample_rate=RATE)
    assert cello.read_bytes() == before
