import librosa
import numpy as np
import pytest
from scipy.signal import stft

from resine import TimeGrid
from resine.core.bands import noise_band_hz
from resine.dsp.dc_offset import remove_offset
from resine.dsp.describe.distance import detail_db, mel_distance_db
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics, phase_advance_hz
from resine.dsp.render.excitation import excitation
from resine.dsp.render.oscillators import render_harmonics
from resine.dsp.sinusoids.noise_bands import LONG_WINDOW_S, SHORT_WINDOW_S, band_powers
from resine.dsp.sinusoids.proposals import propose_sinusoids
from tests.signals import error_db, level_db, tone, white_noise


@pytest.mark.parametrize(("f0_hz", "rate"), [(27.5, 16000), (220, 44100), (3000, 48000)])
def test_harmonics_of_a_glide_are_measured_and_rebuilt(f0_hz, rate):
    grid = TimeGrid(rate, rate)
    track = np.linspace(f0_hz, 1.2 * f0_hz, grid.frame_count)
    samples = tone(np.interp(np.arange(rate), grid.centres(), track), 1, rate, harmonics=5)
    measured = measure_harmonics(samples, track, harmonic_counts(track, rate), grid)
    relative = np.abs(measured[5:-5, :5] / measured[5:-5, :1]) * np.arange(1, 6)
    assert np.abs(20 * np.log10(relative)).max() < 0.3
    assert error_db(render_harmonics(track, measured, grid), samples) < -40


def test_phase_advance_shows_how_flat_a_track_is():
    grid = TimeGrid(16000, 8000)
    track = np.full(grid.frame_count, 217.0)
    measured = measure_harmonics(tone(220, 0.5), track, np.full(grid.frame_count, 8), grid)
    assert np.abs(phase_advance_hz(measured, track, grid)[6:-6] - 3).max() < 0.1


@pytest.mark.parametrize("rate", [16000, 44100])
def test_each_partial_is_proposed_once_with_its_amplitude_and_phase(rate):
    grid = TimeGrid(rate, rate // 2)
    hz, amplitudes = np.array([300.0, 1234.5, 5000.3]), np.array([0.5, 0.1, 0.02])
    samples = amplitudes @ np.cos(2 * np.pi * hz[:, None] * np.arange(rate // 2) / rate + 1)
    proposals = propose_sinusoids(samples[None].astype(np.float32), grid, 64, phasors=True)
    frame = 51
    slots = np.flatnonzero(proposals.peak_amplitudes[frame].max(axis=1) > 0.002)
    assert len(slots) == 3
    assert np.abs(proposals.peak_hz[frame, slots] - hz[:, None]).max() < 1
    expected = amplitudes * np.exp(1j * (2 * np.pi * hz * grid.times_s()[frame] + 1))
    assert np.abs(proposals.phasors[0, frame, slots] / expected[:, None] - 1).max() < 0.05


@pytest.mark.parametrize("window_s", [SHORT_WINDOW_S, LONG_WINDOW_S])
@pytest.mark.parametrize("rate", [8000, 44100])
def test_band_powers_of_white_noise_are_its_density(window_s, rate):
    powers = band_powers(white_noise(6, rate, rms=0.1), TimeGrid(rate, 6 * rate), window_s)
    assert powers.shape[1] == len(noise_band_hz(rate))
    assert np.abs(10 * np.log10(powers.mean(axis=0) / (0.01 / (rate / 2)))).max() < 1


def test_the_excitation_is_white_and_does_not_depend_on_the_chunk():
    whole = excitation(TimeGrid(44100, 88200), seed=5)
    later = TimeGrid(44100, 5000, start_frame=37)
    np.testing.assert_array_equal(excitation(later, 5), whole[later.start_sample :][:5000])
    assert level_db(whole) == pytest.approx(0, abs=0.1)
    octaves = np.split(np.abs(np.fft.rfft(whole)), 250 * 2 ** np.arange(8))
    assert np.ptp([level_db(octave) for octave in octaves]) < 1


def test_offset_removal_leaves_a_bass_note_and_its_silence_alone():
    samples = np.pad(tone(41.2, 0.6), 16000)
    cleaned = remove_offset(samples[None] + np.float32(0.3), 16000)[0]
    assert error_db(cleaned, samples) < -70


def test_distances_read_a_gain_error_in_decibels():
    samples = white_noise()
    assert mel_distance_db(samples, samples * 0.5, 16000) == pytest.approx(6.02, abs=0.01)
    assert detail_db(samples, samples * 0.9, 16000) == pytest.approx(20, abs=0.01)


def test_the_mel_distance_agrees_with_librosas_mel_filters():
    original, copy = (tone(220) + white_noise(rms=0.01, seed=seed) for seed in (0, 1))
    means = []
    for size in (256, 512, 1024):
        # librosa's own transform would first compile for twenty seconds.
        spectra = stft([original, copy], nperseg=size, noverlap=3 * size // 4, padded=False)[2]
        mels = librosa.filters.mel(sr=16000, n_fft=size, n_mels=size // 8) @ np.abs(spectra) ** 2
        means.append(np.abs(10 * np.log10(mels[0] / mels[1])).mean())
    assert mel_distance_db(original, copy, 16000) == pytest.approx(np.mean(means), rel=0.02)
