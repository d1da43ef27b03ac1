from dataclasses import replace

import numpy as np
import pytest

import resine
from resine.core.config import ModelConfig
from resine.dsp.describe.distance import mel_distance_db
from resine.pretrained.folder import open_model_folder
from resine.training.distribution import Replicas
from resine.training.recordings.gathering import gather
from resine.training.run.plan import Listener, Plan
from resine.training.run.train import train
from resine.training.stages import encoders
from resine.training.stages.encoders import EncoderStage
from resine.training.switches import Switches
from tests.instrument import RATE, melody, record
from tests.signals import cents, error_db, tone


class Notes(Listener):
    text = ""

    def noted(self, line):
        self.text += line + "\n"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return record(tmp_path_factory.mktemp("recordings"))


def test_adapting_helps_on_an_unheard_melody_and_keeps_the_pitch(recordings, tmp_path):
    notes = Notes()
    assert train(Plan((recordings,), tmp_path, only="encoders", steps=20), notes) == ["encoders"]
    assert "encoders: the held-out distance fell" in notes.text
    assert not (tmp_path / "timbre.json").exists()

    audio = resine.Audio(melody(8, seed=9), RATE)
    analyses = (resine.analyze(audio, mode="harmonic", model=x) for x in ("base", tmp_path))
    copies = map(resine.render, analyses)
    before, after = (mel_distance_db(audio.samples[0], copy.samples[0], RATE) for copy in copies)
    assert after < before
    pitch = resine.track_pitch(resine.Audio(tone(82), RATE), model=tmp_path)
    assert np.abs(cents(pitch.f0_hz[10:-10], 82)).max() < 10


def test_without_time_to_adapt_the_starting_model_is_kept_exactly(recordings, tmp_path):
    notes = Notes()
    with pytest.raises(resine.ResineError, match="encoders learned nothing"):
        train(Plan((recordings,), tmp_path, only="encoders", minutes=0.1), notes)
    assert "too little time" in notes.text
    assert open_model_folder(tmp_path).fingerprint == open_model_folder().fingerprint
    with pytest.raises(resine.OptionError, match="cannot also be the output"):
        train(Plan((recordings,), tmp_path, model=str(tmp_path)))


def test_random_weights_are_not_saved_as_a_model(recordings, tmp_path):
    collection = gather(sorted(recordings.iterdir()), tmp_path / "work", None, lambda *_: True)
    EncoderStage(collection, None, Replicas()).save(tmp_path / "out", improved=False)
    assert not (tmp_path / "out").exists()


def test_batches_mix_recordings_with_synthetic_audio_and_forgetting_is_noticed(
    recordings, tmp_path
):
    base = resine.load_model()
    collection = gather(sorted(recordings.iterdir()), tmp_path / "work", base, lambda *_: True)
    stage = EncoderStage(collection, base.folder, Replicas())
    batches = [stage.batch(stage.phases[0], np.random.default_rng(i)) for i in range(4)]
    truths = [batch.sound.truth for batch in batches]
    assert not any(t.known[:-1].any() or t.voicing_weights[:-1].any() for t in truths)
    assert any(t.known[-1] for t in truths) and any(t.pitch_weights[-1].any() for t in truths)
    for batch in batches:  # Recordings teach their own pitch, and synthetic audio by its labels.
        assert batch.pitch.own.pitch_weights.any(axis=1).tolist() == [True, False] * 2

    assert stage.fault() is None
    weight = stage.model.harmonic_encoder.pitch.bins.kernel
    weight.assign(-weight)
    assert "pitch" in stage.fault()
    stage.save(tmp_path, improved=False)
    assert open_model_folder(tmp_path).fingerprint == base.folder.fingerprint


def test_each_of_an_odd_number_of_held_out_spans_is_scored_against_its_own_copy(
    recordings, tmp_path, monkeypatch
):
    base = resine.load_model()
    collection = gather(sorted(recordings.iterdir()), tmp_path, base, lambda *_: True)
    monkeypatch.setattr(type(collection), "held_out", collection.spans[:3])
    score = EncoderStage(collection, base.folder, Replicas()).score()
    originals, copies = (np.array_split(x.samples[0], 3) for x in (score.original, score.copy))
    for original, copy in zip(originals, copies, strict=True):
        assert error_db(copy, original) < -15
    assert error_db(originals[1], originals[0]) > -3


def test_from_scratch_learns_pitch_from_the_recordings_alone(recordings, tmp_path, monkeypatch):
    def forbidden(*_, **__):
        raise AssertionError("a shipped model or a synthetic sound was used")

    with monkeypatch.context() as patch:
        for name in ("run.train.load_model", "recordings.gathering.survey", "data.mixing._draw"):
            patch.setattr(f"resine.training.{name}", forbidden)
        patch.setattr(encoders, "ModelConfig", lambda: ModelConfig(pitch_dilations=(1, 2)))
        switches = Switches(stop_gradient=False, decoding="ddsp", weights=("prior=0.1",))
        train(Plan((recordings,), tmp_path, steps=40, from_scratch=True, switches=switches))
    config = open_model_folder(tmp_path).config
    assert (config.stop_gradient, config.decoding) == (False, "ddsp")

    true_hz = 233 * 2 ** np.linspace(
        0, 0.7, RATE
    )  # another timbre, between the notes that it heard
    pitch = resine.track_pitch(resine.Audio(tone(true_hz), RATE), model=tmp_path)
    assert np.mean(np.abs(cents(pitch.f0_hz[:100], true_hz[::160])) < 50) > 0.9
    for other in ({"from_scratch": True}, {"only": "encoders", "switches": switches}):
        with pytest.raises(resine.OptionError, match="began with different"):
            train(Plan((recordings,), tmp_path, steps=41, **other))


def test_the_harmonic_encoder_can_be_left_out(recordings, tmp_path):
    plan = Plan((recordings,), tmp_path / "a", "encoders", steps=2)
    train(replace(plan, switches=Switches(harmonic_encoder=False)))
    audio = resine.Audio(melody(1), RATE)
    copy = resine.render(resine.analyze(audio, mode="sinusoidal", model=plan.output))
    assert error_db(copy.samples, audio.samples) < -15
    assert not (plan.output / "pitch.onnx").exists()
    with pytest.raises(resine.OptionError, match="add --only encoders"):
        train(Plan((recordings,), tmp_path / "b", model=str(plan.output)))
