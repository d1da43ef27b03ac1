"""Every export, opened by someone else's reader."""

import matplotlib.image
import mido
import mir_eval
import numpy as np
import pretty_midi
import pytest

import resine
from resine.core.chunks import recut
from resine.core.errors import OptionError
from resine.dsp.describe.distance import detail_db
from resine.files.exports.formats import EXPORT_SUFFIXES, export_names
from resine.inference.edits import harmonize
from resine.inference.exports import export, write_exports
from resine.inference.render import render_chunks
from resine.inference.source import AnalysedSource
from tests.judging import RATE, analysed, band_db, heard, melody, midi_hz, praat_hz, times_s
from tests.reference import import_ddsp, import_praat
from tests.signals import cents, level_db, tone, white_noise

NOTES = [57, 60.3, 64, 64]


@pytest.fixture(scope="module")
def audio():
    """Four notes after 0.25 s of silence. The second is soft; a dip comes before the last."""
    dip = 1 - 0.9 * np.exp(-(((times_s(2) - 1.5) / 0.02) ** 2))
    gains = np.interp(times_s(2), [0.42, 0.46, 1.03, 1.07], [1, 0.25, 0.25, 1])
    return resine.Audio(np.pad(melody(NOTES) * gains * dip, (4000, 0)), RATE)


@pytest.fixture(scope="module")
def analysis(audio):
    return resine.analyze(audio)


def exported(tmp_path, name, analysis, chunk_frames=130):
    """Written from chunks, as the command does it."""
    path = tmp_path / f"take{EXPORT_SUFFIXES[name]}"
    chunks = list(recut([analysis], chunk_frames))
    write_exports(AnalysedSource.of(chunks, resine.load_model()), chunks, {name: path})
    return str(path)


def sdif_partials(path):
    """Each index's rows of time, frequency, amplitude and phase."""
    return [rows[:, :4] for rows in pytest.importorskip("loristrck").read_sdif(path)[0]]


def test_mir_eval_reads_the_csv_which_is_the_pitch_commands(tmp_path, audio, analysis):
    path = exported(tmp_path, "csv", analysis)
    times, hz, confidence = mir_eval.io.load_delimited(path, [float] * 3, ",", comment="time")
    wanted = resine.track_pitch(audio)
    assert times == pytest.approx(wanted.times_s)
    assert hz == pytest.approx(wanted.f0_hz, abs=0.002)
    assert confidence == pytest.approx(wanted.confidence, abs=1e-5)


def test_praat_reads_the_pitch_tier(tmp_path, analysis):
    call = import_praat().praat.call
    tier = import_praat().read(exported(tmp_path, "pitchtier", analysis))
    assert (tier.class_name, call(tier, "Get end time")) == ("PitchTier", 2.25)
    assert call(tier, "Get time from index", 1) == pytest.approx(0.25, abs=0.04)
    found_hz = [call(tier, "Get value at time", 0.5 + 0.5 * index) for index in range(4)]
    assert np.abs(cents(found_hz, midi_hz(NOTES))).max() < 3


def test_pretty_midi_reads_notes_velocities_and_bends(tmp_path, analysis):
    (instrument,) = pretty_midi.PrettyMIDI(exported(tmp_path, "midi", analysis)).instruments
    notes = instrument.notes
    assert [note.pitch for note in notes] == [57, 60, 64, 64]
    assert [note.start for note in notes] == pytest.approx([0.25, 0.75, 1.25, 1.75], abs=0.04)
    assert notes[-1].end == pytest.approx(2.25, abs=0.04)
    assert [note.velocity for note in notes] == pytest.approx([112, 56, 112, 112], abs=6)
    bend = [bend for bend in instrument.pitch_bends if bend.time <= 1.0][-1]
    assert pretty_midi.pitch_bend_to_semitones(bend.pitch) == pytest.approx(0.3, abs=0.03)


def test_midi_declares_the_bend_range_and_bends_before_each_note(tmp_path, analysis):
    messages = [m for m in mido.MidiFile(exported(tmp_path, "midi", analysis)) if not m.is_meta]
    assert [(m.control, m.value) for m in messages[:3]] == [(101, 0), (100, 0), (6, 2)]
    for index, message in enumerate(messages):
        if message.type == "note_on":
            assert (messages[index - 1].type, message.time) == ("pitchwheel", 0)
        if message.type == "note_off":
            assert messages[index + 1].pitch == 0


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_loris_reads_unbroken_partials_from_the_sdif(tmp_path, mode):
    times = times_s(2)
    cycles = 300 * times + 25 * times**2
    glide = sum(0.4 / k * np.cos(2 * np.pi * k * cycles) for k in (1, 2, 3))
    partials = sdif_partials(exported(tmp_path, "sdif", analysed(glide, mode=mode)))
    assert all(np.allclose(np.diff(rows[:, 0]), 0.005) for rows in partials)
    loudest = sorted(partials, key=lambda rows: -rows[:, 2].sum())[:3]
    for k, rows in enumerate(loudest, 1):
        at_s, hz, amplitudes, phases_rad = rows[(rows[:, 0] > 0.2) & (rows[:, 0] < 1.8)].T
        assert len(at_s) >= 319
        assert np.abs(cents(hz, k * (300 + 50 * at_s))).max() < 5
        assert amplitudes == pytest.approx(0.4 / k, rel=0.1)
        assert np.cos(phases_rad - 2 * np.pi * k * (300 * at_s + 25 * at_s**2)).min() > 0.95


def test_sdif_holds_every_voice(tmp_path):
    choir = harmonize(analysed(tone(400, harmonics=1)), [7])
    partials = sorted(
        sdif_partials(exported(tmp_path, "sdif", choir)), key=lambda r: -r[:, 2].sum()
    )
    assert [np.median(rows[:, 1]) for rows in partials[:2]] == pytest.approx([400, 599.3], abs=1)


@pytest.mark.parametrize("sample_rate", [16000, 44100])
def test_ddsp_plays_the_harmonic_controls(tmp_path, sample_rate):
    synths = import_ddsp().synths
    left = tone(220 * 2 ** (times_s(1, sample_rate) > 0.5), 1, sample_rate)
    stereo = np.stack([left, 0.5 * left]) + white_noise(1, sample_rate, rms=0.01)
    analysis = analysed(stereo, sample_rate)
    controls = np.load(exported(tmp_path, "ddsp", analysis))
    count = int(controls["n_samples"])
    assert controls["f0_hz"].shape == controls["amplitudes"].shape
    assert controls["f0_hz"].shape[::2] == (2, 1)
    tonal = synths.Harmonic(count, int(controls["sample_rate"])).get_signal(
        **{name: controls[name] for name in ("amplitudes", "harmonic_distribution", "f0_hz")}
    )
    noise = synths.FilteredNoise(count).get_signal(controls["noise_magnitudes"])
    (ours,) = render_chunks([analysis])
    for channel, played in enumerate(tonal.numpy()[:, :sample_rate]):
        assert detail_db(ours.tonal.samples[channel], played, sample_rate) > 18
        assert abs(cents(praat_hz(played[-sample_rate // 3 :], sample_rate), 440)) < 3
    wanted_db = band_db(ours.noise.samples[0], 4000, 7000, sample_rate)
    assert band_db(noise.numpy()[0], 4000, 7000, sample_rate) == pytest.approx(wanted_db, abs=1)


def test_ddsp_plays_the_sinusoids(tmp_path):
    chord = analysed(tone(196, harmonics=3) + tone(523, harmonics=2), mode="sinusoidal")
    controls = np.load(exported(tmp_path, "ddsp", chord))
    synth = import_ddsp().synths.Sinusoidal(int(controls["n_samples"]), RATE)
    played = synth.get_signal(controls["amplitudes"], controls["frequencies"]).numpy()[0]
    assert level_db(played) == pytest.approx(level_db(heard(chord)), abs=0.5)
    assert detail_db(heard(chord), played, RATE) > 18


def test_the_picture_shows_partials_and_pitch(tmp_path, audio, analysis):
    export(analysis, tmp_path / "take.png", audio=audio)
    red, _, blue, _ = matplotlib.image.imread(tmp_path / "take.png")[60:].transpose(2, 0, 1)
    width = red.shape[1]
    for drawn in (red - blue > 0.5, blue - red > 0.4):
        columns = np.flatnonzero(drawn.any(axis=0)) / width
        assert 0.12 < columns.min() < 0.22  # Nothing is drawn in the opening silence.
        assert len(columns) > 0.5 * width


@pytest.mark.parametrize("samples", [np.zeros(3000), np.ones(1)])
@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_silence_exports_as_valid_empty_files(tmp_path, samples, mode):
    call = import_praat().praat.call
    silence = analysed(samples, mode=mode)
    assert pretty_midi.PrettyMIDI(exported(tmp_path, "midi", silence)).instruments == []
    tier = import_praat().read(exported(tmp_path, "pitchtier", silence))
    assert call(tier, "Get number of points") == 0
    assert sdif_partials(exported(tmp_path, "sdif", silence)) == []
    assert not np.load(exported(tmp_path, "ddsp", silence))["amplitudes"].any()


def test_names_and_extensions_choose_the_export(tmp_path, analysis):
    assert export_names(["PNG, mid", "csv", "midi"]) == ("csv", "midi", "png")
    assert export_names(["all"]) == tuple(EXPORT_SUFFIXES)
    with pytest.raises(OptionError, match="no export 'sdiff'; choose from csv, midi"):
        export_names(["sdiff"])
    with pytest.raises(OptionError, match="must end in"):
        export(analysis, tmp_path / "take.txt")
    with pytest.raises(OptionError, match="needs audio="):
        export(analysis, tmp_path / "take.png")
