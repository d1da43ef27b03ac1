"""The running app, from Chromium and from gradio_client. They share one server and one browser."""

import io
import re
import shlex
import shutil
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import mido
import numpy as np
import pytest
import soundfile
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from resine.edit.presets import load_preset
from resine.edit.recipe import Recipe
from resine.files.analysis_file import load_analysis
from resine.pretrained.folder import open_model_folder
from resine.pretrained.timbres import shipped_timbre_path
from tests.formats import FORMATS
from tests.pages import Visitor, chromium, running_app
from tests.signals import cents, error_db, level_db, tone
from tests.systems import IS_POSIX

RATE = 16000
LOGIN = ("ada", "se:cret")
MARKUP = "<img src=x onerror=alert(1)> ${7*7} {{7}} & 'é'"


def wav(samples, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, "FLOAT", format="WAV")
    return file.getvalue()


def chosen(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def read(file):
    return soundfile.read(io.BytesIO(file) if isinstance(file, bytes) else file, dtype="float32")[0]


def pitch_hz(file):
    """The strongest partial, which in the test tones is the first."""
    samples, rate = soundfile.read(io.BytesIO(file) if isinstance(file, bytes) else file)
    return np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 2**19)).argmax() * rate / 2**19


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    (home / "tmp").mkdir()
    shutil.copytree(shipped_timbre_path("flute"), home / "mine")
    shutil.copytree(open_model_folder().path, home / "tuned")
    (home / "private.wav").write_bytes(wav(tone(220, 0.3)))
    return home


@pytest.fixture(scope="module")
def url(home):
    options = ["--auth", ":".join(LOGIN), "--max-megabytes", 1, "--max-minutes", 0.2]
    own = ["--timbre", home / "mine", "--model", "base", "--model", home / "tuned"]
    environment = {"TMPDIR": str(home / "tmp"), "GRADIO_ALLOWED_PATHS": str(home)}
    with running_app(*options, *own, **environment) as (url, process):
        yield url
        assert list((home / "tmp").glob("resine-app-*"))
    if IS_POSIX:  # Windows can only kill it outright.
        assert process.returncode == 0
        assert not list((home / "tmp").glob("resine-app-*")), "stopping should remove every file"


@pytest.fixture(scope="module")
def opened(url):
    with chromium() as browser:
        yield Visitor(browser, url, LOGIN, viewport={"width": 1280, "height": 900})


@pytest.fixture
def visitor(opened):
    opened.tab("Resynthesize")
    opened.tab("Upload")
    opened.page.get_by_label("One note at a time").check()
    opened.type("transpose", 1)  # Otherwise nothing would show when the reset has arrived.
    opened.button("Reset").click()
    expect(opened.page.locator("#transpose input[type=number]")).to_have_value("0")
    yield opened
    fetched = [url for url in opened.requests if not url.startswith(("blob:", "data:"))]
    assert {urlsplit(url).hostname for url in fetched} == {"127.0.0.1"}
    assert opened.errors == []


@pytest.fixture(scope="module")
def client(url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    client = Client(url, auth=LOGIN, analytics_enabled=False, verbose=False, download_files=folder)
    yield client
    client.close()


@pytest.fixture(scope="module")
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        http.post("login", data={"username": LOGIN[0], "password": LOGIN[1]})
        yield http


def upload(visitor, name, content):
    visitor.choose(chosen(name, content))
    expect(visitor.command).to_have_value(re.compile(re.escape(shlex.quote(name))))


def test_moving_the_transpose_slider_moves_the_downloaded_pitch(visitor, tmp_path):
    upload(visitor, "take.wav", wav(tone(220)))
    slider = visitor.page.locator("#transpose input[type=range]")
    for _ in range(5):
        slider.press("ArrowRight")
    expect(visitor.command).to_have_value(
        "resine convert take.wav -o take.resynth.wav --transpose 5"
    )
    path = visitor.download("Audio", tmp_path)
    assert path.name == "take.resynth.wav"
    assert cents(pitch_hz(path), 220) == pytest.approx(500, abs=5)
    assert visitor.played("result") == path.read_bytes()
    expect(visitor.page.locator("img.parts")).not_to_have_js_property("naturalWidth", 0)

    visitor.button("Reset").click()
    expect(visitor.command).to_have_value("resine convert take.wav -o take.resynth.wav")
    assert cents(pitch_hz(visitor.played("result")), 220) == pytest.approx(0, abs=5)


def test_a_quiet_tone_keeps_its_level_and_equals_the_shown_commands_output(visitor, tmp_path):
    samples = tone(330)
    samples *= 10 ** ((-30 - level_db(samples)) / 20)
    (tmp_path / "quiet tone.wav").write_bytes(wav(samples))
    (tmp_path / "page").mkdir()
    upload(visitor, "quiet tone.wav", wav(samples))
    downloaded = read(visitor.download("Audio", tmp_path / "page"))
    assert level_db(downloaded) == pytest.approx(-30, abs=0.1)

    command = shlex.split(visitor.command.input_value())
    subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)
    assert np.array_equal(downloaded, read(tmp_path / "quiet tone.resynth.wav"))
    assert np.array_equal(read(visitor.played("original")), samples)
    for stage in ("harmonic", "sinusoidal"):
        assert level_db(read(visitor.played(stage))) == pytest.approx(-30, abs=0.3)
    assert level_db(read(visitor.played("noise"))) < -45


def test_every_download_opens_and_a_preset_comes_back(visitor, tmp_path):
    upload(visitor, "a & b #1.wav", wav(tone(220)))
    visitor.type("transpose", 2.5)
    visitor.pick("timbre", "mine")
    expect(visitor.command).to_have_value(re.compile(r"--transpose 2.5 --timbre \S+mine$"))
    names = ("Audio", "Stems", "Preset", "MIDI", "Pitch CSV", "Analysis")
    audio, stems, preset, midi, csv, analysis = (visitor.download(n, tmp_path) for n in names)
    with zipfile.ZipFile(stems) as archive:
        assert archive.namelist() == [f"a & b #1.resynth.{n}.wav" for n in ("tonal", "noise")]
        assert error_db(sum(read(archive.read(n)) for n in archive.namelist()), read(audio)) < -100
    assert load_preset(preset) == Recipe(transpose=2.5, timbre=str(tmp_path / "mine"))
    assert [event.note for event in mido.MidiFile(midi) if event.type == "note_on"][0] == 57  # noqa: RUF015
    assert np.median(np.loadtxt(csv, delimiter=",", skiprows=1)[:, 1]) == pytest.approx(220, abs=1)
    assert load_analysis(analysis).grid.sample_count == RATE

    visitor.button("Reset").click()
    upload(visitor, "saved.resine", analysis.read_bytes())
    preset.write_text(preset.read_text() + "harmony = [7, 3.5]\nnoise-gain = -6\n")
    visitor.choose_with("Load a preset", preset)
    expect(visitor.command).to_have_value(
        re.compile(r"--transpose 2.5 --harmony 7,3.5 --noise-gain -6 --timbre \S+mine$")
    )


def test_a_melody_comes_from_an_uploaded_curve(visitor):
    upload(visitor, "flat.wav", wav(tone(220)))
    visitor.page.get_by_role("button", name="Tuning and harmony").click()
    visitor.choose(chosen("tune.csv", b"time,frequency\n0,330\n1,330\n"), into="melody")
    expect(visitor.command).to_have_value(re.compile("--pitch-from tune.csv$"))
    assert cents(pitch_hz(visitor.played("result")), 330) == pytest.approx(0, abs=5)
    visitor.button("Reset").click()
    expect(visitor.command).to_have_value("resine convert flat.wav -o flat.resynth.wav")


def test_a_bad_upload_is_explained_and_the_page_carries_on(visitor):
    upload(visitor, "film.webm", FORMATS["webm"](tone(220, 1, 48000), 48000))
    notice = visitor.page.locator("#source-notice")
    visitor.choose(chosen(f"{MARKUP}.wav", b"not a sound" * 50))
    expect(notice).to_contain_text(f"{MARKUP}.wav: ")
    assert notice.locator("img").count() == 0
    assert "resine-app-" not in notice.inner_text()
    visitor.choose(chosen("long.wav", wav(tone(220, 13, 4000), 4000)))
    expect(notice).to_contain_text("long.wav: it is longer than this app's limit of 12 seconds")
    visitor.choose(chosen("<u>large.wav", bytes(1_100_000)))
    expect(notice).to_contain_text("<u>large.wav: it is larger than this app's limit of 1 MB")

    visitor.type("transpose", 99)
    expect(visitor.page.locator("#notice")).to_contain_text("must be from -24 to 24")
    visitor.type("transpose", -3)
    expect(visitor.command).to_have_value(re.compile("film.webm .* --transpose -3"))
    assert cents(pitch_hz(visitor.played("result")), 220) == pytest.approx(-300, abs=5)


def test_the_chord_example_selects_its_mode_and_sets_pitch_edits_aside(visitor):
    visitor.type("formant", 3)
    visitor.button("Guitar chord").click()
    expect(visitor.command).to_have_value(re.compile("guitar-chord.flac .* --mode sinusoidal$"))
    expect(visitor.page.locator("#formant input[type=range]")).to_be_disabled()


def test_a_recording_is_resynthesized(visitor):
    visitor.tab("Record")
    recorder = visitor.page.locator("#record")
    recorder.get_by_role("button", name="Record", exact=True).click()
    visitor.page.wait_for_timeout(1500)
    recorder.get_by_role("button", name="Stop", exact=True).first.click()
    expect(visitor.command).to_have_value(re.compile("^resine convert recording.wav "))
    assert len(read(visitor.played("result"))) == len(read(visitor.played("original"))) > 0


def test_a_batch_names_its_bad_file_and_converts_the_rest(visitor, tmp_path):
    (folder := tmp_path / "takes" / "more").mkdir(parents=True)
    (folder / "low.wav").write_bytes(wav(tone(330, 0.5)))
    (folder / "notes.txt").write_text("not a sound")
    visitor.type("transpose", 12)
    visitor.tab("Batch")
    files = {"low.wav": wav(tone(165, 0.5)), f"{MARKUP}.wav": b"broken" * 50}
    visitor.choose([chosen(*file) for file in files.items()], into="batch-files")
    expect(visitor.page.locator("#batch-files tr")).to_have_count(2)
    visitor.choose_with("Add a folder", tmp_path / "takes")
    expect(visitor.page.locator("#batch-files tr")).to_have_count(3)
    visitor.button("Convert all").click()

    table = visitor.page.locator("#batch-table")
    expect(table).to_contain_text("2 of 3 converted, 1 failed")
    assert table.locator("td:first-child").all_inner_texts() == [*files, "low.wav"]
    assert table.locator(".status").all_inner_texts() == ["done", "failed", "done"]
    with zipfile.ZipFile(visitor.download("Download the ZIP", tmp_path)) as archive:
        found = {name: pitch_hz(archive.read(name)) for name in archive.namelist()}
    assert found == pytest.approx({"low.wav": 330, "low-2.wav": 660}, abs=2)


def test_four_callers_at_once_each_get_their_own_result(client, tmp_path):
    def call(number):
        (path := tmp_path / str(number) / "same name.wav").parent.mkdir()
        path.write_bytes(wav(tone(150 + 50 * number, 0.5)))
        settings = {"transpose": number, "noise-gain": -6, "model": "tuned"}
        audio, warnings = client.predict(handle_file(path), settings, api_name="/convert")
        assert warnings == []
        return cents(pitch_hz(audio), 150 + 50 * number)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == pytest.approx([0, 100, 200, 300], abs=5)


def test_pitch_through_the_api(client, home):
    path = client.predict(handle_file(home / "private.wav"), api_name="/pitch")
    assert Path(path).read_text().startswith("time,frequency,confidence\n")
    assert np.median(np.loadtxt(path, delimiter=",", skiprows=1)[:, 1]) == pytest.approx(220, abs=1)


def test_a_melody_through_the_api(client, home, tmp_path):
    (curve := tmp_path / "curve.csv").write_text("time,frequency\n0,330\n1,330\n")
    settings = {"pitch-from": handle_file(curve), "format": "flac"}
    audio, _ = client.predict(handle_file(home / "private.wav"), settings, api_name="/convert")
    assert soundfile.info(audio).format == "FLAC"
    assert cents(pitch_hz(audio), 330) == pytest.approx(0, abs=5)


def test_the_api_takes_names_from_the_menus_and_no_paths(client, home):
    file = handle_file(home / "private.wav")
    for settings in ({"timbre": str(home / "mine")}, {"model": str(home / "tuned")}):
        with pytest.raises(AppError, match="must be one of"):
            client.predict(file, settings, api_name="/convert")


def test_a_request_cannot_name_a_path_or_a_url(http, home):
    (root,) = (home / "tmp").glob("resine-app-*")
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        other_url = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/a.wav"
        for path in (str(home / "private.wav"), f"{root}/../../private.wav", other_url):
            file = {"path": path, "meta": {"_type": "gradio.FileData"}}
            for response in (
                http.get(f"gradio_api/file={path.replace('..', '%2E%2E')}"),
                http.post("gradio_api/call/convert", json={"data": [file, None]}),
            ):
                assert response.status_code == 403
                assert "only uploaded files" in response.text
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
    assert http.get(f"gradio_api/file={root}").status_code == 403, "folders are not listed"


def test_the_server_itself_refuses_a_large_upload(http):
    response = http.post("gradio_api/upload", files={"files": ("a.wav", bytes(1_100_000))})
    assert response.status_code == 413


def test_nothing_works_without_the_password(url, http):
    (path,) = http.post("gradio_api/upload", files={"files": ("a.wav", b"sound")}).json()
    assert http.get(f"gradio_api/file={path}").content == b"sound"
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as stranger:
        assert stranger.post("login", data={"username": "ada", "password": "se"}).is_error
        assert stranger.get(f"gradio_api/file={path}").status_code == 401
        assert stranger.post("gradio_api/call/pitch", json={"data": []}).status_code == 401
    assert http.get("config").json()["analytics_enabled"] is False
