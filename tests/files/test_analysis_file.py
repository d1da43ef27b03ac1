import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import resine
from resine import Audio
from resine.core.chunks import recut
from resine.core.errors import AudioError
from resine.files.analysis_file import load_analysis, open_analysis, save_analysis, write_analysis
from resine.files.npz import write_header
from resine.inference.edits import harmonize
from tests.judging import analysed, band_db, heard, praat_hz
from tests.signals import cents, level_db, tone, white_noise

FIXTURE = Path(__file__).parent / "fixtures" / "version1.resine"


def npy(values):
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def tampered(tmp_path, name, change):
    """The fixture with one member changed, or left out where `change` gives None."""
    path = tmp_path / "odd.resine"
    with zipfile.ZipFile(FIXTURE) as source, zipfile.ZipFile(path, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            if member == name == "header.json":
                content = json.dumps({**json.loads(content), **change}).encode()
            elif member == name:
                values = change(np.load(io.BytesIO(content)))
                content = None if values is None else npy(values)
            if content is not None:
                target.writestr(member, content)
    return path


@pytest.mark.parametrize("mode", ["harmonic", "sinusoidal"])
def test_nothing_is_lost_in_one_piece_or_in_chunks(tmp_path, mode):
    stereo = np.stack([tone(220, 1, 22050), white_noise(1, 22050)])
    analysis = harmonize(analysed(stereo, 22050, mode=mode), [7])
    lead, second = analysis.voices
    analysis = replace(
        analysis,
        voices=(lead, replace(second, phases_rad=None)),
        room=resine.Audio(white_noise(0.01), 16000),
    )
    save_analysis(analysis, tmp_path / "whole.resine")
    write_analysis(recut([analysis], 75), tmp_path / "cut.resine")
    assert len(list(open_analysis(tmp_path / "cut.resine"))) == 3
    for name in ("whole.resine", "cut.resine"):
        again = resine.render(load_analysis(tmp_path / name))
        assert np.array_equal(again.samples, resine.render(analysis).samples)


def test_version_1_still_plays():
    samples = heard(load_analysis(FIXTURE))
    assert len(samples) == 2000
    assert abs(cents(praat_hz(samples, 8000), 440)) < 1
    assert level_db(samples) == pytest.approx(level_db(tone(440, 0.25, 8000)), abs=0.5)


def test_version_2_keeps_its_attack_subharmonics_and_residual():
    analysis = load_analysis(FIXTURE.with_name("version2.resine"))
    kept, synthesized = heard(analysis), heard(replace(analysis, residual=None))
    assert level_db(kept[:400]) == pytest.approx(level_db(white_noise(rms=0.0003)), abs=1)
    assert level_db(synthesized[360:400]) < level_db(synthesized[400:440]) - 40
    smooth = heard(replace(analysis, residual=None, subharmonics=None))
    kept_db, rough_db, smooth_db = (band_db(x, 650, 670, 8000) for x in (kept, synthesized, smooth))
    assert kept_db == pytest.approx(-29, abs=1) and rough_db > smooth_db + 6


def test_numpy_alone_reads_it_and_finds_only_controls(tmp_path):
    save_analysis(analysed(tone(440)), tmp_path / "a.resine")
    with np.load(tmp_path / "a.resine", allow_pickle=False) as file:
        header = json.loads(file["header.json"])
        arrays = {name: file[name] for name in file if name.startswith("0/")}
    assert (header["format_version"], header["voices"]) == (2, ["harmonics"])
    assert header["chunks"] == [{"start_frame": 0, "sample_count": 16000}]
    assert np.median(arrays["0/f0_hz"]) == pytest.approx(440, abs=1)
    assert all(201 in values.shape[:2] for values in arrays.values())


def test_equal_analyses_give_equal_files(tmp_path):
    for name in "ab":
        save_analysis(load_analysis(FIXTURE), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert {member.date_time[0] for member in zipfile.ZipFile(tmp_path / "a").infolist()} == {1980}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("header.json", {"format_version": 3}, "version 3, but this Resine reads versions 1 to 2"),
        ("header.json", {"sample_rate": 0}, "sample_rate is 0"),
        ("header.json", {"channel_count": 900}, "over the limit"),
        ("header.json", {"chunks": []}, "chunks do not follow"),
        ("header.json", {"chunks": [{"start_frame": 0, "sample_count": 10**5}]}, "shape"),
        ("header.json", {"chunks": [{"start_frame": 0, "sample_count": 10**7}]}, "longer than 30"),
        ("0/f0_hz.npy", lambda x: None, "f0_hz.npy' is missing"),
        ("0/voice0/f0_hz.npy", lambda x: 0 * x, "f0_hz has values that are not from"),
        ("0/voice0/amplitude.npy", lambda x: np.nan * x, "amplitude has values"),
        ("0/voice0/phases_rad.npy", lambda x: x[..., 1:], "phases_rad has the wrong shape"),
        ("0/confidence.npy", lambda x: x.astype(object), "confidence is object"),
    ],
    ids=range(11),
)
def test_a_file_that_breaks_the_format_is_refused(tmp_path, name, change, message):
    with pytest.raises(AudioError, match=f"odd.resine: .*{message}"):
        load_analysis(tampered(tmp_path, name, change))


def test_damage_is_noticed(tmp_path):
    content = FIXTURE.read_bytes()
    middle = len(content) // 3
    for damaged in (b"", content[:middle], content[:middle] + bytes(40) + content[middle + 40 :]):
        (tmp_path / "bad.resine").write_bytes(damaged)
        with pytest.raises(AudioError, match=r"bad\.resine: not a"):
            load_analysis(tmp_path / "bad.resine")


ONE_CHUNK = {"start_frame": 0, "sample_count": 76_800}


def claiming(path, name, shape, **header):
    """The fixture, with an array whose header claims a shape. Reading its values would fail."""
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(path, "w") as new:
        for member in set(old.namelist()) - {name, "header.json"}:
            new.writestr(member, old.read(member))
        new.writestr("header.json", json.dumps(json.loads(old.read("header.json")) | header))
        with new.open(name, "w") as member:
            write_header(member, shape)
    return path


@pytest.mark.parametrize(
    ("name", "shape", "header", "message"),
    [
        (
            "room.npy",
            (5_000_000,),
            {"room_sample_rate": 1000},
            "room, of 5,000 s, is over .* 1,048 s",
        ),
        (
            "room.npy",
            (59_000,),
            {"room_sample_rate": 1000, "sample_rate": 768_000, "chunks": [ONE_CHUNK]},
            "limit of 10 s",
        ),
        ("0/voice0/distribution.npy", (8, 6001, 2048), {}, "bytes in a chunk are over"),
        ("0/voice0/distribution.npy", (1, 51, 10**6), {}, "1,000,000 partials in a voice are over"),
        ("0/noise/magnitudes.npy", (1, 10**8, 40), {}, "bytes in a chunk are over the limit"),
    ],
)
def test_a_size_past_a_limit_is_refused_before_it_is_read(tmp_path, name, shape, header, message):
    with pytest.raises(AudioError, match=f"big.resine: .*{message}"):
        open_analysis(claiming(tmp_path / "big.resine", name, shape, **header))


def test_what_could_not_be_opened_again_is_not_saved(tmp_path):
    endless = replace(load_analysis(FIXTURE), room=Audio(np.zeros(1100 * 1000), 1000))
    with pytest.raises(AudioError, match="over the limit of 1,048 s"):
        save_analysis(endless, tmp_path / "a.resine")
    assert not list(tmp_path.iterdir())
