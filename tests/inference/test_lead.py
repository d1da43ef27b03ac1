"""The shipped lead model, on a voice and a band that it never heard."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soxr

import resine
from resine.core import chunks
from resine.core.grid import TimeGrid
from resine.dsp.lead import harmonics
from resine.dsp.lead.track import lead_confidence
from resine.inference.lead import follow_lead, take_lead
from resine.inference.model import load_lead_model
from tests.judging import RATE, played, times_s
from tests.signals import cents, error_db, level_db, white_noise

EXAMPLES = Path(resine.__file__).parent / "examples"


@cache
def song():
    """A reader's voice, raised, between two rests of the example song's band; equally loud."""
    speech = resine.load_audio(EXAMPLES / "speech.flac").samples[0, : 3 * RATE]
    lead = np.pad(soxr.resample(speech, 1.3, 1), RATE)
    recording = resine.load_audio(EXAMPLES / "song.flac")
    intro = soxr.resample(recording.samples.mean(0), recording.sample_rate, RATE)[800:24000]
    band = np.resize(intro, len(lead))
    return lead, band * (lead[RATE:-RATE].std() / band.std())


def found(samples, rate=RATE):
    blocks, model = [resine.Audio(samples, rate)], load_lead_model()
    pitch = follow_lead(blocks, model, (27.5, 4186))
    return pitch, np.hstack([block.samples for block in take_lead(blocks, pitch, model)])


@pytest.mark.parametrize(("rate", "gain"), [(16000, 1), (44100, 1e-3), (8000, 1), (96000, 1e3)])
def test_the_lead_is_followed_and_taken_out_at_any_rate_and_level(rate, gain):
    lead, band = (gain * soxr.resample(part, RATE, rate) for part in song())
    alone = resine.track_pitch(resine.Audio(song()[0], RATE))
    pitch, (taken,) = found(lead + band, rate)
    f0_hz = np.interp(alone.times_s, pitch.times_s, pitch.f0_hz)
    assert np.mean(np.abs(cents(f0_hz, alone.f0_hz))[alone.voiced] < 50) > 0.75
    assert error_db(taken, lead) < -6
    assert not taken[: rate * 3 // 4].any() and not taken[-rate // 2 :].any()


@pytest.mark.parametrize("gains", [(1, 1), (1, 0.3), (0, 1.5), (1, -1)])
def test_a_lead_is_put_back_where_it_stood(gains):
    lead, band = song()
    leads = np.outer(gains, lead)
    _, taken = found(leads + np.stack([band, np.sign(gains[1]) * np.roll(band, 3000)]) * 0.7)
    assert error_db(taken, leads) < -6


def test_a_leads_stereo_echo_goes_with_it():
    lead, band = song()
    tails = np.stack([white_noise(0.5, seed=seed) for seed in (1, 2)]) * 1e-3 ** times_s(0.5)
    echoes = scipy.signal.fftconvolve(lead[None], 0.5 * tails / np.linalg.norm(tails[0]))
    leads = lead + echoes[:, : len(lead)]
    _, taken = found(leads + band)
    assert error_db(taken[0] - taken[1], leads[0] - leads[1]) < -3


def test_chunks_leave_no_seam(monkeypatch):
    mix = np.tile(sum(song()), 2)[RATE * 2 :]
    whole_pitch, whole = found(mix)
    monkeypatch.setattr(chunks, "CHUNK_S", 4)
    pitch, pieces = found(mix)
    assert np.mean(pitch.voiced == whole_pitch.voiced) > 0.97
    assert error_db(pieces, whole) < -15


@pytest.mark.parametrize(
    "name", ["band", "chord", "organ", "sour chord", "noise", "silence", "one sample"]
)
def test_there_is_no_lead_in(name):
    chord = resine.load_audio(EXAMPLES / "guitar-chord.flac")
    held = [(start, start + 1, key + start) for start in range(3) for key in (48, 55, 64, 72)]
    samples = {
        "band": song()[1],
        "chord": soxr.resample(chord.samples[0], chord.sample_rate, RATE),
        "organ": played(held, 3),
        "sour chord": played([(0.1, 1.6, key) for key in (60.2, 63.7, 67)], 1.7),
        "noise": white_noise(3),
        "silence": np.zeros(RATE),
        "one sample": np.ones(1),
    }[name]
    pitch, taken = found(samples)
    assert not pitch.voiced.any() and taken.shape == (1, len(samples))
    assert np.isfinite(pitch.f0_hz).all() and level_db(taken) <= level_db(samples)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_whole_shares_give_back_the_mix(rate):
    narrow = sum(song())[RATE : 2 * RATE]
    mix, f0_hz = soxr.resample(narrow, RATE, rate), np.linspace(120, 400, 201)
    cut = harmonics.cut_harmonics(narrow, f0_hz, TimeGrid(RATE, RATE))
    shares = np.ones((51, harmonics.HARMONICS, harmonics.SHARES), np.float32)
    made = harmonics.play_shares(shares, mix, cut, f0_hz, TimeGrid(rate, rate))
    assert error_db(made[rate // 20 : -rate // 20], mix[rate // 20 : -rate // 20]) < -70


def test_an_instruments_solo_leads_only_where_nobody_sings():
    verse, solo, f0_hz = np.repeat([[1, 0], [0, 1], [220, 330]], 400, axis=1)
    assert np.array_equal(lead_confidence(f0_hz, verse, solo) > 0.5, verse)
    assert np.array_equal(lead_confidence(f0_hz, 0 * verse, solo) > 0.5, solo)


def test_a_doubtful_note_counts_only_if_it_is_sure_somewhere():
    sung = np.repeat([0.95, 0.48, 0.0, 0.7], 100)
    confidence = lead_confidence(np.full(400, 220), sung, 0 * sung)
    assert np.array_equal(confidence > 0.5, np.repeat([True, True, False, False], 100))
