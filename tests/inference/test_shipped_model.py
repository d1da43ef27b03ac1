"""What a listener can count on from the shipped model."""

from pathlib import Path

import numpy as np
import pytest

import resine
from resine.dsp.describe.distance import detail_db, mel_distance_db
from resine.inference.render import render_chunks
from tests.signals import cents, error_db, level_db, tone, white_noise

EXAMPLES = Path(resine.__file__).parent / "examples"
both_modes = pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])


def rebuilt(samples, rate, **options):
    return resine.render(resine.analyze(resine.Audio(samples, rate), **options)).samples[0]


@both_modes
@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_white_noise_stays_noise_at_its_own_level(mode, rate):
    noise = white_noise(2, rate)
    copy = rebuilt(noise, rate, mode=mode)
    assert level_db(copy) == pytest.approx(level_db(noise), abs=1)
    assert abs(np.corrcoef(noise, copy)[0, 1]) < 0.2


@both_modes
def test_silence_stays_silent_and_unvoiced(mode):
    analysis = resine.analyze(resine.Audio(np.zeros(8000), 16000), mode=mode)
    assert not analysis.pitch.voiced.any() and np.isfinite(analysis.f0_hz).all()
    assert not resine.render(analysis).samples.any()


@pytest.mark.parametrize("harmonics", [1, 20])
@pytest.mark.parametrize("f0_hz", [27.5, 41.2, 82.4, 196, 440, 1046.5, 2637, 4186])
def test_notes_across_the_range_are_in_tune(f0_hz, harmonics):
    pitch = resine.track_pitch(resine.Audio(tone(f0_hz, 1, 44100, harmonics=harmonics), 44100))
    assert pitch.voiced[15:-15].all()
    assert np.abs(cents(pitch.f0_hz[15:-15], f0_hz)).max() < 5


def test_a_missing_fundamental_is_tracked():
    samples = tone(110, harmonics=12, peak=1)
    spectrum = np.fft.rfft(samples)
    spectrum[:165] = 0
    pitch = resine.track_pitch(resine.Audio(np.fft.irfft(spectrum), 16000))
    assert np.abs(cents(pitch.f0_hz[5:-5], 110)).max() < 5


def test_a_glide_is_followed_without_delay():
    true_hz = 150 * 2 ** np.linspace(0, 1, 16000)  # 12 cents per frame
    pitch = resine.track_pitch(resine.Audio(tone(true_hz), 16000))
    np.testing.assert_allclose(pitch.times_s, np.arange(101) / 100)
    assert np.abs(cents(pitch.f0_hz[5:95], true_hz[::160][5:95])).max() < 5


def test_a_clean_note_is_voiced_within_20_ms_of_its_edges():
    pitch = resine.track_pitch(resine.Audio(np.pad(tone(220, 0.5), 8000), 16000))
    np.testing.assert_allclose(pitch.times_s[pitch.voiced][[0, -1]], [0.5, 1.0], atol=0.0201)


@pytest.mark.parametrize(("semitones", "note_ms"), [(1, 60), (7, 60), (12, 120)])
def test_a_fast_trill_keeps_every_note(semitones, note_ms):
    notes_hz = 220 * 2 ** (np.arange(12) % 2 * semitones / 12)
    samples = tone(np.repeat(notes_hz, 16 * note_ms), 12 * note_ms / 1000)
    pitch = resine.track_pitch(resine.Audio(samples, 16000))
    assert np.abs(cents(pitch.f0_hz[note_ms // 20 :: note_ms // 10], notes_hz)).max() < 25


def test_a_faint_hum_in_a_pause_is_unvoiced_but_a_faint_note_alone_is_voiced():
    hum = tone(120, 3, peak=0.003) + white_noise(3, rms=1e-4)
    pitch = resine.track_pitch(resine.Audio(hum + np.pad(tone(220), 16000), 16000))
    assert pitch.voiced[105:195].all() and not pitch.voiced[np.r_[:90, 210:300]].any()
    assert resine.track_pitch(resine.Audio(hum, 16000)).voiced[5:-5].all()


@pytest.mark.parametrize("order", [1, -1])
def test_a_soft_passage_beside_a_loud_one_stays_voiced(order):
    audio = resine.load_audio(EXAMPLES / "clarinet.flac")
    loud = audio.samples[0, : 2 * audio.sample_rate]
    both = resine.Audio(np.concatenate([loud, loud / 10][::order]), audio.sample_rate)
    in_loud, in_soft = resine.track_pitch(both).voiced[:400].reshape(2, -1)[::order]
    assert in_soft.mean() > 0.9 * in_loud.mean() > 0.8


def test_a_loud_knock_does_not_unvoice_the_note_around_it():
    samples = tone(220, 3, peak=0.02)
    samples[24000:24800] += white_noise(0.05, rms=0.25)
    assert resine.track_pitch(resine.Audio(samples, 16000)).voiced.mean() > 0.9


def test_the_search_range_is_respected():
    audio = resine.Audio(tone(220), 16000)
    assert resine.track_pitch(audio, fmin_hz=300).f0_hz.min() >= 300
    assert resine.analyze(audio, fmax_hz=200).f0_hz.max() <= 200.001
    with pytest.raises(resine.OptionError, match="must be below"):
        resine.track_pitch(audio, fmin_hz=500, fmax_hz=400)


@both_modes
def test_a_bright_tone_keeps_its_waveform_over_the_full_band(mode):
    samples = tone(440, 0.5, 48000, harmonics=45)
    copy = rebuilt(samples, 48000, mode=mode)
    assert len(copy) == len(samples)
    assert error_db(copy[4000:-4000], samples[4000:-4000]) < -25
    treble, copied_treble = (np.abs(np.fft.rfft(x))[7500:] for x in (samples, copy))  # from 15 kHz
    assert level_db(copied_treble) == pytest.approx(level_db(treble), abs=1)


def test_the_distribution_sums_to_one_and_ends_below_nyquist():
    (voice,) = resine.analyze(resine.Audio(tone(np.linspace(300, 900, 16000)), 16000)).voices
    np.testing.assert_allclose(voice.distribution[0, 10:-10].sum(axis=-1), 1, atol=1e-5)
    assert not voice.distribution[0][voice.frequencies_hz >= 8000].any()


@both_modes
def test_hiss_around_a_note_goes_to_the_noise_part(mode):
    hiss = white_noise(rms=0.015)
    analysis = resine.analyze(resine.Audio(tone(330) + hiss, 16000), mode=mode)
    assert level_db(next(render_chunks([analysis])).noise.samples) == pytest.approx(
        level_db(hiss), abs=4
    )


@pytest.mark.parametrize(
    ("name", "mode", "most_mel_db", "least_detail_db"),
    [
        ("speech", "harmonic", 2.2, 12),
        ("clarinet", "harmonic", 2.0, 18),
        ("guitar-chord", "sinusoidal", 1.4, 22),
    ],
)
def test_the_examples_are_rebuilt_closely(name, mode, most_mel_db, least_detail_db):
    audio = resine.load_audio(EXAMPLES / f"{name}.flac")
    original = audio.samples[0] - audio.samples[0].mean()
    copy = rebuilt(original, audio.sample_rate, mode=mode)
    assert mel_distance_db(original, copy, audio.sample_rate) < most_mel_db
    assert detail_db(original, copy, audio.sample_rate) > least_detail_db
    assert level_db(copy) == pytest.approx(level_db(original), abs=0.5)
