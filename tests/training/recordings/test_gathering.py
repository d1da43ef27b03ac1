import numpy as np
import pytest
import soundfile

import resine
from resine.core.bands import noise_band_hz
from resine.dsp.describe.timbre_features import band_widths_hz
from resine.dsp.describe.timbre_frames import FRAME, to_frames
from resine.training.recordings.collection import Collection
from resine.training.recordings.gathering import find_recordings, gather
from resine.training.stages.stage import frames_grid
from tests.instrument import RATE, melody, note, record
from tests.signals import cents, error_db, level_db, tone, white_noise


def gathered(folder, may_go_on=lambda files, pieces, pitched_s: True):
    paths = find_recordings([folder], without=folder / "out")
    return gather(paths, folder / "out", resine.load_model(), may_go_on)


def test_every_skipped_file_has_its_reason(tmp_path):
    record(tmp_path)
    soundfile.write(tmp_path / "hiss.wav", white_noise(2), RATE)
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    soundfile.write(tmp_path / "tick.wav", [0.5], RATE)
    soundfile.write(tmp_path / "nan.wav", np.r_[tone(900), np.nan], RATE, "FLOAT")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "take0.wav").read_bytes()[:50000])
    (tmp_path / "empty.flac").touch()
    (tmp_path / "notes.txt").write_text("not audio, and not worth a mention")

    found = gathered(tmp_path)
    reasons = dict(line.removeprefix(f"{tmp_path}/").split(": ", 1) for line in found.skipped)
    expected = {"cut.wav": "truncated", "empty.flac": "empty", "hiss.wav": "no pitch"}
    expected |= {"nan.wav": "NaN", "silent.wav": "silent", "tick.wav": "silent"}
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())
    assert found.file_count == 2 and found.duration_s == pytest.approx(13, abs=0.05)
    assert np.abs(cents([found.tally.f0_hz.low, found.tally.f0_hz.high], [220, 440])).max() < 20
    assert Collection.load(found.folder) == found


def test_short_clips_count_at_any_rate_and_in_opposite_phase(tmp_path):
    for index in range(24):
        rate = (8000, 22050, 96000)[index % 3]
        samples = note(300 + 10 * index, 0.3, rate=rate)
        soundfile.write(tmp_path / f"{index}.flac", np.c_[samples, -samples], rate)
    found = gathered(tmp_path)
    assert (found.file_count, found.skipped, found.sample_rate) == (24, [], 48000)
    grid = frames_grid(100, 48000)
    for span in found.spans:
        samples = found.samples(span, grid)
        frames = found.frames(span.take, -10, 100)
        assert level_db(samples[2400:12000]) == pytest.approx(frames["loudness_db"][40], abs=0.5)
        assert not samples[15000:].any() and not frames["confidence"][:10].any()


def test_held_out_audio_is_never_drawn(tmp_path):
    found = gathered(record(tmp_path))
    (held,) = found.held_out
    rng = np.random.default_rng(0)
    drawn = [found.draw(rng, 160) for _ in range(200)]
    assert not any(
        s.take == held.take and s.stop > held.start and s.start < held.stop for s in drawn
    )
    assert all(span.voiced_frames for span in drawn) and len({span.start for span in drawn}) > 50


def test_a_long_file_is_stored_in_step_and_can_be_cut_short(tmp_path):
    samples = melody(70, rate=8000)
    soundfile.write(tmp_path / "long.wav", samples, 8000, "FLOAT")
    found = gathered(tmp_path)
    played = [found.samples(s, frames_grid(s.stop - s.start, 8000)) for s in found.spans]
    assert len(found.takes) == 2 and error_db(np.concatenate(played), samples) < -40

    cut = gathered(tmp_path, lambda files, pieces, pitched_s: pieces < 1)
    assert cut.duration_s == 30 and "no time to read past 30 s" in cut.skipped[0]


@pytest.mark.parametrize(
    ("samples", "reason"),
    [(tone(220, 2), "only 2.0 s of the audio has a pitch"), (white_noise(8), "no pitched audio")],
)
def test_too_little_or_unpitched_audio_is_refused(tmp_path, samples, reason):
    soundfile.write(tmp_path / "take.wav", samples, RATE)
    with pytest.raises(resine.AudioError, match=reason):
        gathered(tmp_path)


def test_inputs_are_found_once_and_the_output_is_not_one(tmp_path):
    record(tmp_path, note_count=1)
    record(tmp_path / "out", note_count=1)
    found = find_recordings([tmp_path, tmp_path / "take0.wav"], without=tmp_path / "out")
    assert [path.name for path in found] == ["take0.wav", "take1.wav"]
    with pytest.raises(resine.AudioError, match="no such file"):
        find_recordings([tmp_path / "missing"], without=tmp_path / "out")


def test_the_targets_move_noise_out_of_the_harmonics_and_lose_none():
    samples = tone(200, 2, harmonics=4) + white_noise(2, rms=0.01)
    analysis = resine.analyze(resine.Audio(samples, RATE), mode="harmonic")
    frames = to_frames(analysis)
    rms = 10 ** (frames["loudness_db"][:, None] / 20)
    amplitudes, noise = (rms * np.exp(frames[x].astype(float)) for x in FRAME.names[-2:])

    def powers(amplitudes, noise):
        """Of both parts above 1500 Hz, where the tone has no harmonics."""
        widths_hz = band_widths_hz(RATE) * (noise_band_hz(RATE) > 1500)
        return np.square(amplitudes[:, 7:]).sum() / 2, np.sum(noise[:, :56] ** 2 * widths_hz)

    measured = powers(analysis.voices[0].amplitudes[0], analysis.noise.magnitudes[0])
    targets = powers(amplitudes, noise)
    assert targets[0] < 0.9 * measured[0] and targets[1] > measured[1]
    assert sum(targets) == pytest.approx(sum(measured), rel=0.05)
    assert np.median(amplitudes[:, 0] / analysis.voices[0].amplitudes[0, :, 0]) > 0.999
