import numpy as np
import pytest

import resine
from resine.core.errors import AudioError
from resine.dsp.describe.distance import detail_db, mel_distance_db
from resine.training.evaluation import mean_scores, score_melody, score_recording
from tests.judging import RATE, analysed, heard
from tests.signals import tone, white_noise


def test_the_distances_are_those_of_the_resynthesis_whole_or_in_chunks(monkeypatch):
    samples = tone(220, 6) + white_noise(6, rms=0.01)
    blocks = [resine.Audio(piece, RATE) for piece in np.array_split(samples, 7)]
    pair = samples, heard(analysed(samples)), RATE
    wanted = {"mel_db": mel_distance_db(*pair), "detail_db": detail_db(*pair)}
    model = resine.load_model()
    assert score_recording(blocks, model) == pytest.approx(wanted)
    monkeypatch.setattr("resine.core.chunks.CHUNK_S", 2)
    assert score_recording(blocks, model) == pytest.approx(wanted, rel=0.05)


def test_each_melody_measure_counts_what_it_names():
    times = np.arange(10) / 100
    true_hz = np.array([220.0] * 8 + [0] * 2)
    found_hz = np.array([220.0] * 5 + [440, 440, 300, 220, 220])
    confidence = np.array([0, 1, 1, 1, 1, 1, 1, 1, 1, 0])
    scores = score_melody(
        resine.Pitch(times, true_hz, true_hz > 0), resine.Pitch(times, found_hz, confidence)
    )
    assert scores == pytest.approx(
        {
            "raw_pitch_accuracy": 5 / 8,
            "raw_chroma_accuracy": 7 / 8,
            "voicing_recall": 7 / 8,
            "voicing_false_alarm": 1 / 2,
            "overall_accuracy": 5 / 10,
        }
    )


def test_silence_has_no_score():
    with pytest.raises(AudioError, match="silent"):
        score_recording([resine.Audio(np.zeros(4000), RATE)], resine.load_model())


def test_means_skip_files_without_the_measure():
    assert mean_scores([{"a": 1, "b": 5}, {"a": 3}]) == {"a": 2, "b": 5}
