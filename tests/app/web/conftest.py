"""One server and one browser, which the tests of the page and of the API share."""

import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from gradio_client import Client
from playwright.sync_api import expect

from resine.pretrained.folder import open_model_folder
from resine.pretrained.timbres import shipped_timbre_path
from tests.pages import LOGIN, Visitor, chromium, running_app, wav
from tests.signals import tone
from tests.systems import IS_POSIX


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
    own = ["--timbre", "mine", "--model", "base", "--model", home / "tuned"]
    environment = {"TMPDIR": str(home / "tmp"), "GRADIO_ALLOWED_PATHS": str(home)}
    with running_app(*options, *own, cwd=home, **environment) as (url, process):
        yield url
        assert list((home / "tmp").glob("resine-app-*"))
    if IS_POSIX:  # Windows can only kill it outright.
        assert process.returncode == 0
        assert not list((home / "tmp").glob("resine-app-*")), "stopping should remove every file"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def opened(browser, url):
    return Visitor(browser, url, LOGIN, viewport={"width": 1280, "height": 900})


@pytest.fixture
def visitor(opened):
    opened.tab("Resynthesize")
    opened.tab("Upload")
    opened.page.get_by_label("Automatic").check()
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
