"""The TensorFlow synthesizers: against ddsp, against plain NumPy, and against their fast twins."""

import numpy as np
import pytest
import tensorflow as tf

from resine import Analysis, Harmonics, Noise, Sinusoids, TimeGrid, render
from resine.core.bands import noise_band_hz
from resine.dsp.render.excitation import excitation
from resine.dsp.render.noise_filter import design_filter_bank, noise_filter_bank
from resine.dsp.sinusoids import noise_bands
from resine.models import noise_head
from resine.synth.filters import filter_grains
from resine.synth.harmonic import HarmonicControls, harmonic_oscillator, normalize_distribution
from resine.synth.reverbs import Reverb
from resine.synth.sinusoids import SinusoidBank, SinusoidControls, sinusoid_bank
from resine.synth.synthesis import synthesize
from tests.reference import import_ddsp
from tests.signals import error_db, level_db, white_noise

GRID = TimeGrid(16000, 1600)  # short, because ddsp's float32 phase drifts


def random(*shape, low=0.0, high=1.0, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(np.float32)


def closed(controls):
    """ddsp holds its last frame to the end; here that closing frame is explicit."""
    return tf.concat([controls, controls[:, -1:]], axis=1)


def test_sinusoid_bank_matches_ddsp():
    hz, amplitudes = random(2, 20, 6, low=100, high=3000), random(2, 20, 6, seed=1)
    hz[..., 0] = 9000
    expected = import_ddsp().synths.Sinusoidal(n_samples=1600).get_signal(amplitudes, hz)
    audio = sinusoid_bank(SinusoidControls(closed(hz), closed(amplitudes)), GRID)
    assert error_db(audio, expected) < -60


def test_harmonic_oscillator_matches_ddsp():
    f0_hz, amplitude = random(2, 20, low=425, high=440), random(2, 20, seed=1)
    raw = random(2, 20, 24, seed=2)  # The top six harmonics lie above Nyquist.
    synth = import_ddsp().synths.Harmonic(n_samples=1600, scale_fn=None)
    controls = synth.get_controls(amplitude[..., None], raw, f0_hz[..., None])
    distribution = normalize_distribution(tf.constant(raw), tf.constant(f0_hz), 16000)
    np.testing.assert_allclose(distribution, controls["harmonic_distribution"], atol=1e-6)
    audio = harmonic_oscillator(
        HarmonicControls(*map(closed, (f0_hz, amplitude, distribution))), GRID
    )
    assert error_db(audio, synth.get_signal(**controls)) < -55


def ddsp_and_own_noise(magnitudes, white):
    """ddsp's 65 linear bands are filter gains; ours are densities."""
    expected = import_ddsp().core.frequency_filter(white, magnitudes, window_size=257).numpy()
    bank = design_filter_bank(16000, np.linspace(0, 8000, 65), taps=128)
    grid = TimeGrid(16000, white.shape[1])
    audio = filter_grains(tf.constant(white), closed(magnitudes) / np.sqrt(8000), grid, bank)
    return expected[0, 2:], audio.numpy()[0, :-2]  # ddsp's filter is two samples late.


def test_filtered_noise_matches_ddsp_sample_by_sample_for_a_steady_filter():
    magnitudes = np.tile(random(1, 1, 65), (1, 20, 1))
    expected, audio = ddsp_and_own_noise(magnitudes, white_noise(0.1)[None])
    assert error_db(audio, expected) < -80


def test_filtered_noise_follows_ddsp_for_a_moving_filter():
    # ddsp switches filters at each frame where we cross-fade, so a small difference remains.
    centre = np.linspace(5, 60, 200)[:, None]
    magnitudes = np.exp(-(((np.arange(65) - centre) / 8) ** 2)).astype(np.float32)[None]
    expected, audio = ddsp_and_own_noise(magnitudes, white_noise(1.0)[None])
    assert error_db(audio, expected) < -30


def test_reverb_matches_ddsp():
    ddsp, audio, response = import_ddsp(), random(2, 1600, low=-1), random(700, low=-1, seed=1)
    reverb = Reverb(duration_s=700 / 16000)
    reverb.impulse_response.assign(response[None])
    expected = ddsp.effects.Reverb().get_signal(audio, np.tile(response, (2, 1)))
    assert error_db(reverb(audio), expected) < -100


def test_a_two_minute_tone_does_not_drift():
    grid = TimeGrid(8000, 120 * 8000)
    steady = tf.ones([1, grid.frame_count])
    expected = np.sin(2 * np.pi * 1234.5 * np.arange(1, grid.sample_count + 1) / 8000)
    bank = sinusoid_bank(SinusoidControls(1234.5 * steady[..., None], steady[..., None]), grid)
    stack = harmonic_oscillator(HarmonicControls(1234.5 * steady, steady, steady[..., None]), grid)
    for audio in (bank, stack):
        assert error_db(audio[0, -8000:], expected[-8000:]) < -100


@pytest.mark.parametrize("with_phases", [False, True])
def test_nothing_sounds_above_nyquist(with_phases):
    ones = tf.ones([1, GRID.frame_count, 3])
    phases = ones if with_phases else None
    assert not np.any(sinusoid_bank(SinusoidControls(8100 * ones, ones, phases), GRID))
    upper = ones * [0, 1, 1]
    controls = HarmonicControls(4100 * ones[..., 0], ones[..., 0], upper, phases)
    assert not np.any(harmonic_oscillator(controls, GRID))


@pytest.mark.parametrize("sample_rate", [8000, 44100, 96000])
def test_noise_magnitudes_are_rms_per_root_hertz(sample_rate):
    grid = TimeGrid(sample_rate, sample_rate // 2)
    magnitudes = tf.fill([1, grid.frame_count, len(noise_band_hz(sample_rate))], 1e-3)
    white = tf.constant(excitation(grid, 0)[None])
    audio = filter_grains(white, magnitudes, grid, noise_filter_bank(sample_rate))
    assert level_db(audio) == pytest.approx(10 * np.log10(1e-6 * sample_rate / 2), abs=0.2)


def random_analysis(kind, with_phases, grid):
    frames, count = grid.frame_count, 20
    amplitudes = random(1, frames, count) / np.arange(1, count + 1, dtype=np.float32)
    phases = random(1, frames, count, high=6.28, seed=1) if with_phases else None
    f0_hz = (300 + 20 * np.sin(np.arange(frames) / 5)).astype(np.float32)
    if kind == "harmonic":
        voice = Harmonics.from_amplitudes(f0_hz, amplitudes, phases)
        controls = HarmonicControls(f0_hz[None], voice.amplitude, voice.distribution, phases)
    else:
        voice = Sinusoids(f0_hz[:, None] * random(count, low=0.5, high=20), amplitudes, phases)
        controls = SinusoidControls(voice.frequencies_hz[None], amplitudes, phases)
    noise = random(1, frames, len(noise_band_hz(grid.sample_rate)), high=3e-3)
    tensors = type(controls)(*(None if x is None else tf.constant(x) for x in controls))
    return Analysis(grid, f0_hz, np.ones(frames), (voice,), Noise(noise)), tensors


@pytest.mark.parametrize("kind", ["harmonic", "sinusoidal"])
@pytest.mark.parametrize("with_phases", [False, True])
@pytest.mark.parametrize(("rate", "count"), [(16000, 3200), (44100, 6001), (11025, 777), (8000, 1)])
def test_the_fast_renderer_equals_the_processor_group(kind, with_phases, rate, count):
    grid = TimeGrid(rate, count)
    analysis, controls = random_analysis(kind, with_phases, grid)
    played = synthesize(controls, tf.constant(analysis.noise.magnitudes), grid, seed=3)
    assert played.audio.shape == (1, count)
    assert error_db(render(analysis, seed=3).samples, played.audio) < -70


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_noise_proposals_equal_their_fast_twin(rate):
    grid = TimeGrid(rate, rate // 4)
    residual, tonal = (white_noise(0.25, rate, seed=seed) for seed in (0, 1))
    powers = noise_head.propose_noise(tf.constant(residual[None]), tf.constant(tonal[None]), grid)
    assert error_db(powers[0] * 1e6, noise_bands.propose_noise(residual, tonal, grid) * 1e6) < -80


def test_the_seed_decides_the_noise():
    analysis, controls = random_analysis("harmonic", False, GRID)
    magnitudes = tf.constant(analysis.noise.magnitudes)
    sounds = (synthesize(controls, magnitudes, GRID, seed) for seed in (1, 1, 2))
    first, again, other = (sound.audio[0] - sound.tonal[0] for sound in sounds)
    np.testing.assert_array_equal(first, again)
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.15


@pytest.mark.parametrize("kind", ["harmonic", "sinusoidal"])
def test_every_control_and_the_reverb_get_a_gradient(kind):
    analysis, controls = random_analysis(kind, True, GRID)
    reverb, magnitudes = Reverb(duration_s=0.025), tf.constant(analysis.noise.magnitudes)
    with tf.GradientTape() as tape:
        tape.watch([*controls, magnitudes])
        loss = tf.reduce_mean(reverb(synthesize(controls, magnitudes, GRID).audio) ** 2)
    for gradient in tape.gradient(loss, [*controls, magnitudes, *reverb.trainable_weights]):
        assert np.isfinite(gradient).all() and np.any(gradient)


def test_too_few_frames_is_an_error():
    ones = tf.ones([1, 5, 1])
    with pytest.raises(ValueError, match="must have 20 or 21 frames"):
        SinusoidBank().get_signal(ones, ones, sample_count=GRID.sample_count)
