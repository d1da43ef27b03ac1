import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from resine.core.decoding import (
    BIN_COUNT,
    BINS_BELOW_CREPE,
    bin_cents,
    decode_activations,
    hz_to_cents,
)
from resine.dsp.pitch.tracking import decode_track
from resine.dsp.pitch.viterbi import best_states
from resine.models import pitch_layers
from tests.reference import import_ddsp
from tests.signals import cents

CREPE_CASES = json.loads(Path(__file__).with_name("crepe_decoding.json").read_text())["cases"]


def decode_in_tensorflow(activations, **options):
    return [x.numpy() for x in pitch_layers.decode_activations(tf.constant(activations), **options)]


both_forms = pytest.mark.parametrize("decode", [decode_activations, decode_in_tensorflow])


def bumps(f0_hz, height=0.9):
    distances = (bin_cents() - hz_to_cents(np.asarray(f0_hz, float))[:, None]) / 25
    return (height * np.exp(-0.5 * distances**2)).astype(np.float32)


@both_forms
@pytest.mark.parametrize("case", CREPE_CASES, ids=lambda case: f"bin{case['centre']}")
def test_nine_bins_match_values_recorded_from_crepe(decode, case):
    activations = np.zeros((1, 360), np.float32)
    first = case["first_bin"]
    activations[0, first : first + len(case["activations"])] = case["activations"]
    assert hz_to_cents(decode(activations)[0]) == pytest.approx(case["cents"], abs=0.005)
    around = decode(activations, centres=np.array([case["centre"]]))[0]
    assert hz_to_cents(around) == pytest.approx(case["cents_around_centre"], abs=0.005)


@both_forms
@pytest.mark.parametrize("given_centres", [False, True])
def test_ten_bins_match_ddsp(decode, given_centres):
    rng = np.random.default_rng(0)
    activations = rng.uniform(0, 0.8, (360, 360)).astype(np.float32)
    np.fill_diagonal(activations, 0.95)
    centres = rng.permutation(360) if given_centres else None
    reference = import_ddsp().spectral_ops.PretrainedCREPE.activations_to_f0_and_confidence
    expected_hz, expected_confidence = reference(activations, centres)
    f0_hz, confidence = decode(activations, centres=centres, neighbourhood="ddsp")
    assert np.abs(cents(f0_hz, expected_hz.numpy())).max() < 0.01
    np.testing.assert_array_equal(confidence, expected_confidence[:, 0])


@both_forms
@pytest.mark.parametrize("neighbourhood", ["crepe", "ddsp"])
def test_all_zero_activations_give_no_nan(decode, neighbourhood):
    f0_hz, confidence = decode(np.zeros((3, BIN_COUNT), np.float32), neighbourhood=neighbourhood)
    assert np.isfinite(f0_hz).all() and (f0_hz > 0).all()
    assert (confidence == 0).all()


def test_the_wide_grid_continues_crepes_and_covers_a_piano():
    np.testing.assert_allclose(bin_cents()[BINS_BELOW_CREPE:][:360], bin_cents(360))
    f0_hz = np.geomspace(27.5, 4186, 200)
    assert np.abs(cents(decode_activations(bumps(f0_hz))[0], f0_hz)).max() < 0.5


def track(activations, **search_range):
    """f0 and confidence for activations whose peaks give the chance of voicing."""
    logits = np.log(activations + 1e-20, dtype=np.float32)
    voiced = np.minimum(activations.max(axis=1), 0.999)
    found = decode_track(logits, np.log(voiced / (1 - voiced)), **search_range)
    return found.f0_hz, voiced * found.in_range


def test_viterbi_rides_over_one_wrong_frame_but_follows_a_real_leap():
    true_hz = np.repeat([220.0, 880.0], 20)
    activations = bumps(true_hz, 0.6)
    activations[8] += bumps([440.0])[0]
    assert abs(cents(decode_activations(activations)[0][8], 440)) < 1
    assert np.abs(cents(track(activations)[0], true_hz)).max() < 1


def test_viterbi_finds_the_best_path_that_the_plain_recursion_finds():
    activations = np.random.default_rng(1).random((40, 120)) ** 12
    scores = np.log(activations + 1e-4)
    costs = np.minimum(0.12 * np.abs(np.arange(120) - np.arange(120)[:, None]), 5.0)
    best = scores[0]
    for row in scores[1:]:
        best = (best - costs).max(axis=1) + row
    path = best_states(scores.astype(np.float32), 0.12, 5.0)
    total = scores[np.arange(40), path].sum() - costs[path[1:], path[:-1]].sum()
    assert total == pytest.approx(best.max(), abs=1e-3)


def test_the_track_is_crepes_mean_around_each_peak():
    f0_hz = 200 * 2 ** np.sin(np.arange(200) / 20)
    activations = bumps(f0_hz, 0.9) + 0.2 * bumps(f0_hz * 1.02)
    assert np.abs(cents(track(activations)[0], decode_activations(activations)[0])).max() < 0.01


def test_a_narrowed_search_takes_the_runner_up_and_stays_in_range():
    activations = bumps([220.0] * 10) + bumps([440.0] * 10, 0.3)
    f0_hz, confidence = track(activations, fmin_hz=300)
    assert np.abs(cents(f0_hz, 440)).max() < 1 and confidence.min() > 0.5
    f0_hz, confidence = track(activations, fmin_hz=1000, fmax_hz=1001)
    assert f0_hz.min() >= 1000 and f0_hz.max() <= 1001 and confidence.max() < 0.1
