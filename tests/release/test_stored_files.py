"""Analyses, presets, tables and models that earlier versions wrote open whole."""

import json
import tomllib
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pytest
import soundfile

import resine
from tests.signals import cents, error_db, level_db, tone

STORED = Path(__file__).parent
PRESETS = [
    ("0.1.0", "every-edit.toml"),
    ("3f34468", "every-setting.toml"),
    ("3f34468", "flute.toml"),
    ("3f34468", "mono.toml"),
]


def samples_of(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0].T


def arrays_of(analysis):
    """Under the names that an analysis file of one chunk gives them."""
    parts = {f"voice{index}": voice for index, voice in enumerate(analysis.voices)}
    arrays = {
        f"0/{name}/{field.name}": getattr(part, field.name)
        for name, part in {**parts, "noise": analysis.noise}.items()
        for field in fields(part)
    }
    for name in ("f0_hz", "confidence", "attacks", "subharmonics"):
        arrays[f"0/{name}"] = getattr(analysis, name)
    arrays["0/residual"] = analysis.residual and analysis.residual.samples
    return arrays | {"room": analysis.room and analysis.room.samples[0]}


@pytest.mark.parametrize(
    "path", sorted(STORED.rglob("*.resine")), ids=lambda path: path.relative_to(STORED).as_posix()
)
def test_an_analysis_opens_with_every_array_and_plays(path):
    analysis = resine.load_analysis(path)
    opened = arrays_of(analysis)
    with np.load(path) as stored:
        for name in set(stored) - {"header.json", "noise_band_hz"}:
            np.testing.assert_array_equal(opened[name], stored[name], err_msg=name)
    assert level_db(resine.render(analysis).samples) > -40


@pytest.mark.parametrize(("name", "take"), [("analysed/a", "a.wav"), ("sinusoidal", "b.flac")])
def test_an_analysis_with_its_residual_gives_the_recording_back(name, take):
    played = resine.render(resine.load_analysis(STORED / f"3f34468/{name}.resine"))
    assert error_db(played.samples, samples_of(STORED / "3f34468/takes" / take)) < -50


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.ogg"])
def test_audio_opens(name):
    samples = resine.load_audio(STORED / "0.1.0/encoded" / name).samples
    plain = samples_of(STORED / "0.1.0/encoded/a.wav")
    assert samples.shape == plain.shape and error_db(samples, plain) < -20


@pytest.mark.parametrize("release", ["0.1.0", "3f34468"])
@pytest.mark.parametrize("name", ["pitch/b.f0.csv", "analysed/b.PitchTier"])
def test_a_pitch_curve_opens(release, name):
    pitch = resine.load_pitch(STORED / release / name)
    assert np.diff(pitch.times_s) == pytest.approx(0.01) and len(pitch.times_s) >= 15
    assert abs(cents(np.median(pitch.f0_hz), 330)) < 2


def test_a_table_of_notes_opens_with_every_change():
    assert resine.load_notes(STORED / "3f34468/edited.notes.csv") == [
        resine.Note(0.005, 0.2, 57.001, -16.2, transpose=1, gain=-3, vibrato=0.5, formant=2),
        resine.Note(0.205, 0.4, 60.026, -16.1, move=0.02, stretch=0.75),
    ]


@pytest.mark.parametrize(("release", "name"), PRESETS)
def test_a_preset_keeps_every_setting(release, name, run):
    resine.save_preset(resine.load_preset(name), "again.toml")
    stored, again = (tomllib.loads(Path(each).read_text()) for each in (name, "again.toml"))
    for key in stored.keys() - {"version", "timbre"}:
        assert again[key] == stored[key], key


@pytest.mark.parametrize(("release", "name"), PRESETS[:3])
def test_a_preset_that_names_an_earlier_flute_plays_the_shipped_one(release, name, run):
    line = f"resine convert takes/a.wav --preset {name}"
    assert run(f"{line} -o preset.wav").code == 0
    assert run(f"{line} -o flute.wav --timbre flute").code == 0
    np.testing.assert_array_equal(samples_of("preset.wav"), samples_of("flute.wav"))


@pytest.mark.parametrize("release", ["0.1.0", "3f34468"])
def test_a_trained_model_and_timbre_play(release):
    folder, audio = STORED / release / "run", resine.Audio(tone(220, 0.3), 16000)
    # After two steps, this model cannot yet find the 220 Hz by itself.
    analysis = resine.analyze(audio, mode="harmonic", model=folder, fmin_hz=200, fmax_hz=240)
    played = resine.render(resine.transfer(analysis, folder, octave=0))
    assert level_db(played.samples) == pytest.approx(level_db(audio.samples), abs=2)


@pytest.mark.parametrize("release", ["0.1.0", "3f34468"])
def test_a_model_and_a_timbre_keep_every_setting(release):
    folder = STORED / release / "run"
    for kind, name, config in (
        ("model", "config.json", resine.load_model(folder).folder.config),
        ("timbre", "timbre.json", resine.load_timbre(folder).config),
    ):
        stored = json.loads((folder / name).read_text())[kind]
        assert stored.items() <= json.loads(json.dumps(asdict(config))).items()


def test_a_chord_model_opens_and_is_the_one_that_runs():
    chord = Path(resine.__file__).with_name("examples") / "guitar-chord.flac"
    untrained = resine.find_notes(chord, chord_model=STORED / "3f34468/chords")
    assert untrained != resine.find_notes(chord)
