import os

from resine.files.discovery import find_files, is_audio
from tests.formats import FORMATS, with_ffmpeg
from tests.signals import tone
from tests.systems import posix_only

SAMPLES = tone(220, 0.2, 48000)


def test_every_format_is_known_without_an_extension(tmp_path):
    for name, encode in FORMATS.items():
        (tmp_path / name).write_bytes(encode(SAMPLES, 48000))
    assert list(find_files(tmp_path)) == sorted(tmp_path / name for name in FORMATS)


@posix_only
def test_other_files_are_passed_over_but_damaged_audio_is_not(tmp_path):
    files = {
        "notes.txt": b"ID3 tags are explained below",
        "utf16.txt": "notes".encode("utf-16"),
        "cover.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(500),
        "photo.heic": b"\0\0\0\x18ftypheic" + bytes(500),
        "empty": b"",
        "silent.mp4": with_ffmpeg("mp4", None, SAMPLES, 48000, video=True),
        "damaged.WAV": b"junk",
        "empty.flac": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")
    assert {p.name for p in tmp_path.iterdir() if is_audio(p)} == {"damaged.WAV", "empty.flac"}


@posix_only
def test_hidden_files_and_loops_are_left_out_and_links_followed(tmp_path):
    for name in [
        "in/a.wav",
        "in/._a.wav",
        "in/.git/b.wav",
        "in/out/c.wav",
        "in/d.wav/e.wav",
        "x/f.wav",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/link").symlink_to(tmp_path / "x")
    (tmp_path / "x/back").symlink_to(tmp_path / "in")
    found = find_files(tmp_path / "in", without=tmp_path / "x/../in/out")
    names = [path.relative_to(tmp_path / "in").as_posix() for path in found]
    assert names == ["a.wav", "d.wav/e.wav", "link/f.wav"]
