import numpy as np
import pytest
import tensorflow as tf

from resine.losses.harmonic import harmonic_consistency_loss, noise_consistency_loss
from resine.losses.sinusoidal import kernel_density_loss, wasserstein_loss
from resine.losses.spectral import spectral_loss
from resine.losses.two_way_mismatch import ddsp_two_way_mismatch_loss
from tests.reference import import_ddsp
from tests.signals import error_db


def random(*shape, low=0.0, high=1.0, seed):
    return tf.constant(np.random.default_rng(seed).uniform(low, high, shape), tf.float32)


def sinusoids(count, seed):
    """Amplitudes and frequencies, with an empty slot and an empty frame."""
    amplitudes = random(2, 5, count, seed=seed).numpy()
    amplitudes[..., 0] = amplitudes[0, seed % 5] = 0
    return tf.constant(amplitudes), random(2, 5, count, low=100, high=4000, seed=seed + 100)


def same(value, reference):
    return float(value) == pytest.approx(float(reference), rel=2e-4)


@pytest.mark.parametrize("log_weight", [0.0, 1.0])
def test_spectral(log_weight):
    target, audio = random(2, 4000, low=-1, seed=0), random(2, 4000, low=-0.5, high=0.5, seed=1)
    reference = import_ddsp().losses.SpectralLoss(logmag_weight=log_weight)
    assert same(spectral_loss(target, audio, log_weight=log_weight), reference(target, audio))


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize(
    ("term", "ddsps_name"),
    [
        ("magnitude", "mag"),
        ("log", "logmag"),
        ("delta_time", "delta_time"),
        ("delta_frequency", "delta_freq"),
        ("cumulative", "cumsum_freq"),
        ("loudness", "loudness"),
    ],
)
def test_each_spectral_term_and_its_gradient(term, ddsps_name, norm):
    target, audio = random(2, 1500, low=-1, seed=0), random(2, 1500, low=-0.5, high=0.5, seed=1)
    sizes, weights = (512, 64), {"mag_weight": 0.0} | {f"{ddsps_name}_weight": 0.7}
    reference = import_ddsp().losses.SpectralLoss(sizes, norm, **weights)
    weights = {"magnitude_weight": 0.0} | {f"{term}_weight": 0.7}
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([target, audio])
        own = spectral_loss(target, audio, fft_sizes=sizes, norm=norm, **weights)
        expected = reference(target, audio)
    assert same(own, expected)
    assert error_db(*(tape.gradient(loss, [target, audio]) for loss in (own, expected))) < -60


@pytest.mark.parametrize("detune", [1.002, 1.3])
def test_kernel_density(detune):
    a = sinusoids(12, 0)
    b = sinusoids(12, 1)[0], a[1] * detune
    assert same(kernel_density_loss(*a, *b), import_ddsp().losses.KDEConsistencyLoss()(*a, *b))


def test_wasserstein():
    a, b = sinusoids(12, 0), sinusoids(7, 1)
    assert same(wasserstein_loss(*a, *b), import_ddsp().losses.WassersteinConsistencyLoss()(*a, *b))


def test_harmonic_consistency():
    amplitude, true_amplitude = random(2, 5, seed=0), tf.nn.relu(random(2, 5, low=-0.5, seed=1))
    distributions = random(2, 5, 9, seed=2), random(2, 5, 9, seed=3)
    f0s = [random(2, 5, low=80, high=900, seed=seed) for seed in (4, 5)]
    reference = import_ddsp().losses.HarmonicConsistencyLoss()(
        amplitude[..., None],
        true_amplitude[..., None],
        *distributions,
        *(f[..., None] for f in f0s),
    )
    losses = harmonic_consistency_loss(amplitude, true_amplitude, *distributions, *f0s)
    assert same(losses.amplitude, reference["harm_amp_loss"])
    assert same(losses.distribution, reference["harm_dist_loss"])
    assert same(losses.f0, reference["f0_hz_loss"])


def test_noise_consistency():
    a, b = random(2, 5, 65, seed=0), random(2, 5, 65, seed=1)
    reference = import_ddsp().losses.FilteredNoiseConsistencyLoss()
    assert same(noise_consistency_loss(a, b), reference(a, b))


@pytest.mark.parametrize("candidate_count", [1, 6])
def test_two_way_mismatch(candidate_count):
    amplitudes, hz = sinusoids(12, 0)
    candidates = random(2, 5, candidate_count, low=100, high=1500, seed=9)
    reference = import_ddsp().losses.TWMLoss()(candidates, hz, amplitudes)
    assert same(ddsp_two_way_mismatch_loss(candidates, hz, amplitudes), reference)
