import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

import resine
from resine.core.analysis import Analysis, Harmonics, Noise
from resine.core.bands import noise_band_hz
from resine.core.grid import TimeGrid
from resine.dsp.describe.powers import noise_band_power, tonal_power
from resine.dsp.harmonics.carrier import frame_cycles
from resine.edit.voices.phases import harmonic_turns_rad
from resine.inference import edits
from tests.judging import RATE, analysed, heard, praat_hz, stray_db, times_s
from tests.signals import cents, level_db, tone, white_noise

MODES = ["harmonic", "sinusoidal"]


def made_up(grid, amplitudes, relative_rad, f0_hz=200.0, confidence=1.0):
    """One voice without noise, from [frames, harmonics] values."""
    f0_hz = np.full(grid.frame_count, f0_hz, np.float32)
    phases_rad = relative_rad + harmonic_turns_rad(frame_cycles(f0_hz, grid), amplitudes.shape[1])
    voice = Harmonics.from_amplitudes(f0_hz, amplitudes[None], phases_rad[None])
    silence = np.zeros((1, grid.frame_count, len(noise_band_hz(grid.sample_rate))), np.float32)
    return Analysis(grid, f0_hz, np.full_like(f0_hz, confidence), (voice,), Noise(silence))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("factor", [0.25, 0.8, 1.37, 8])
def test_the_pitch_and_level_stay_and_the_length_is_exact(mode, factor):
    samples = tone(217, 2.0 if factor < 1 else 0.8)
    stretched = heard(edits.stretch(analysed(samples, mode=mode), factor))
    assert len(stretched) == round(len(samples) * factor)
    assert abs(cents(praat_hz(stretched[:RATE]), 217)) < 1
    assert level_db(stretched) == pytest.approx(level_db(samples), abs=0.4)
    assert stray_db(stretched, 217 * np.arange(1, 9)) < -30


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from([8000, 11025, 44100, 96000]),
    st.integers(1, 9000),
    st.floats(0.25, 8),
)
def test_any_length_at_any_rate_is_exact(sample_rate, sample_count, factor):
    grid = TimeGrid(sample_rate, sample_count)
    amplitudes = np.full((grid.frame_count, 2), 0.1)
    stretched = heard(edits.stretch(made_up(grid, amplitudes, 0), factor))
    assert len(stretched) == max(round(sample_count * factor), 1)
    assert np.abs(stretched).max() <= 0.21


@pytest.mark.parametrize("factor", [0.25, 4])
def test_pitch_that_hides_in_the_phases_is_kept(factor):
    grid = TimeGrid(RATE, 2 * RATE)
    drift_rad = 2 * np.pi * 2.0 * grid.times_s()[:, None] * np.arange(1, 7)
    flat = made_up(grid, np.full((grid.frame_count, 6), 0.1), drift_rad)
    assert abs(cents(praat_hz(heard(edits.stretch(flat, factor))[:RATE]), 202)) < 0.5


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("factor", [0.5, 4])
def test_attacks_stay_sharp_and_land_on_time(mode, factor):
    starts_s = [0.31, 0.93, 1.42]
    since = times_s(2)[:, None] - starts_s
    plucks = tone(330, 2) * np.where(since > 0, np.exp(-12 * np.abs(since)), 0).sum(axis=1)
    analysis = analysed(plucks, mode=mode)

    def mean_power(analysis):
        """An attack is partly noise, so one draw of it would decide the edges by chance."""
        return np.mean([resine.render(analysis, seed=n).samples[0] ** 2 for n in range(8)], axis=0)

    def edges_s(power, start_s):
        """When the level passes a tenth and then seven tenths of its peak."""
        first = round((start_s - 0.08) * RATE)
        level = np.sqrt(uniform_filter1d(power[first : first + 3000], 97).clip(0))
        return (first + np.array([np.argmax(level > x * level.max()) for x in (0.1, 0.7)])) / RATE

    plain, stretched = mean_power(analysis), mean_power(edits.stretch(analysis, factor))
    for start_s in starts_s:
        before, after = edges_s(plain, start_s), edges_s(stretched, factor * start_s)
        assert np.ptp(after) < np.ptp(before) + 0.005
        assert after[1] == pytest.approx(factor * start_s, abs=0.025)


def test_a_consonant_stretches_less_than_a_vowel():
    hiss = np.diff(white_noise(0.12, rms=0.05))
    word = np.concatenate([np.zeros(1200), hiss, tone(150, 0.3), np.zeros(1600)])
    slow = edits.stretch(analysed(word), 4)
    noise = noise_band_power(slow).sum(axis=1)
    assert 0.12 < np.sum(noise > 0.3 * np.mean(hiss**2)) / 200 < 0.6 * 4 * 0.12


def test_noise_in_the_harmonics_goes_to_the_noise_instead_of_ringing():
    grid, rng = TimeGrid(RATE, RATE), np.random.default_rng(0)
    amplitudes = np.tile(np.r_[[0.2] * 5, [0.003] * 25], (grid.frame_count, 1))
    breathy = made_up(grid, amplitudes, rng.uniform(0, 7, amplitudes.shape) * (amplitudes < 0.1))
    slow = edits.stretch(breathy, 8)
    breath = 25 * 0.003**2 / 2
    assert noise_band_power(slow).sum(axis=1).mean() == pytest.approx(7 / 8 * breath, rel=0.2)
    assert tonal_power(slow).mean() == pytest.approx(5 * 0.2**2 / 2, rel=0.01)


def test_noise_keeps_its_level():
    noise = white_noise()
    stretched = resine.render(edits.stretch(analysed(noise), 3)).samples
    assert level_db(stretched) == pytest.approx(level_db(heard(analysed(noise))), abs=0.5)
