import errno
import math
import shutil
import socket
import threading
from pathlib import Path

import pytest
import soundfile

import resine
from resine.training.run.folder import Ledger, claimed
from resine.training.run.plan import Clock, Plan
from resine.training.run.train import train
from tests.batches import make_files, python, visible
from tests.signals import white_noise
from tests.systems import IS_POSIX, needs_tensorflow, posix_only

IDENTITY = {"recordings": "abc", "seed": 0}


@pytest.mark.parametrize("name", ["out", "out/song.wav", "out/checkpoints/model.npz", "out/.git/x"])
def test_an_unrelated_folder_is_left_alone(tmp_path, name):
    make_files(str(tmp_path / name))
    before = sorted(tmp_path.rglob("*"))
    with (
        pytest.raises(resine.OptionError, match="not a training run"),
        claimed(tmp_path / "out", {}),
    ):
        pass
    assert sorted(tmp_path.rglob("*")) == before


def test_a_run_is_carried_on_only_by_its_own_command_and_one_process(tmp_path):
    with claimed(tmp_path, IDENTITY) as ledger:
        ledger.elapsed_s["timbre"] = 12
        ledger.save(tmp_path / "checkpoints")
        (tmp_path / "checkpoints/timbre.npz").touch()
        with pytest.raises(resine.OptionError, match="another run"), claimed(tmp_path, IDENTITY):
            pass
    for change, cause in (({"seed": 1}, "--seed 0"), ({"recordings": "x"}, "different recordings")):
        with pytest.raises(resine.OptionError, match=cause), claimed(tmp_path, IDENTITY | change):
            pass
    with claimed(tmp_path, IDENTITY) as ledger:
        assert ledger.elapsed_s == {"timbre": 12}


@pytest.mark.parametrize("began", [{"starting model": "shipped"}, {}])  # {} is before 0.2.0
def test_a_run_carries_on_when_an_upgrade_has_changed_the_shipped_model(tmp_path, began):
    def carry_on(weights, model):
        with claimed(tmp_path, {"starting weights": weights, "starting model": model}) as ledger:
            return ledger.identity["starting weights"]

    with claimed(tmp_path, {"starting weights": "old", **began}):
        (tmp_path / "checkpoints/timbre.npz").touch()
    assert carry_on("new", "shipped") == "old"
    with pytest.raises(resine.OptionError, match="different starting"):
        carry_on("new", "own")


def test_a_run_from_ones_own_model_does_not_carry_on_with_the_shipped_one(tmp_path):
    with claimed(tmp_path, {"starting weights": "mine", "starting model": "own"}):
        (tmp_path / "checkpoints/timbre.npz").touch()
    shipped = {"starting weights": "new", "starting model": "shipped"}
    with pytest.raises(resine.OptionError, match="different starting"), claimed(tmp_path, shipped):
        pass


@pytest.fixture(params=["ENOSYS", "ENOLCK"])
def without_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(getattr(errno, request.param), "this disk has no locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    monkeypatch.setattr("resine.training.run.folder._LEASE_S", 1.0)


@posix_only
def test_without_flock_a_live_run_excludes_another_and_a_killed_one_does_not(
    tmp_path, without_flock
):
    live, killed = tmp_path / "live", tmp_path / "killed"
    with claimed(live, IDENTITY):
        (live / "checkpoints/timbre.npz").touch()
        with pytest.raises(resine.OptionError, match="another run"), claimed(live, IDENTITY):
            pass
        shutil.copytree(live, killed)  # what a kill would leave: a lease that nobody renews
    lease = killed / "checkpoints/.lock.lease"
    assert socket.gethostname() in lease.read_text()
    lease.write_text(lease.read_text().replace(socket.gethostname(), "another-node"))
    with claimed(killed, IDENTITY) as ledger:
        assert ledger.identity == IDENTITY


@posix_only
def test_without_flock_a_run_is_told_when_it_has_lost_the_folder(tmp_path, without_flock):
    lost = threading.Event()
    with claimed(tmp_path, IDENTITY, lost.set):
        (tmp_path / "checkpoints/.lock.lease").unlink()
        assert lost.wait(60)


def test_a_version_1_ledger_still_opens_and_a_damaged_one_is_named(tmp_path):
    assert Ledger.load(Path(__file__).parent / "fixtures").finished == {"timbre": [None, 600]}
    (tmp_path / "run.json").write_text("[]")
    with pytest.raises(resine.OptionError, match=r"run\.json: not a run"):
        Ledger.load(tmp_path)


@needs_tensorflow
def test_unpitched_audio_stops_before_tensorflow_and_leaves_nothing(tmp_path):
    soundfile.write(tmp_path / "rain.wav", white_noise(6), 16000)
    arguments = "-X", "importtime", "-m", "resine", "train", tmp_path, "-o", tmp_path / "out"
    with python(*arguments) as process:
        errors = process.communicate()[1]
    (line,) = [line for line in errors.splitlines() if not line.startswith("import time:")]
    assert process.returncode == 1 and "rain.wav: no pitch was found" in line
    assert "tensorflow" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["rain.wav"]


def test_an_output_that_cannot_be_written_is_one_clear_error(tmp_path):
    make_files(str(tmp_path / "a.wav"))
    cause = "not a directory" if IS_POSIX else "file exists"
    with pytest.raises(resine.ResineError, match=f"cannot be written; {cause}"):
        train(Plan((tmp_path,), tmp_path / "a.wav" / "out"))
    assert visible(tmp_path) == ["a.wav"]


@pytest.mark.parametrize(
    "options",
    [{"minutes": 0}, {"minutes": math.nan}, {"steps": 0}, {"seed": -1}, {"only": "decoder"}],
)
def test_a_senseless_plan_is_refused(options):
    with pytest.raises(resine.OptionError):
        Plan((), Path("out"), **options)


class IdleClock(Clock):
    slowness = 1.0


def test_the_stages_share_what_is_left_of_the_minutes():
    both = ["timbre", "encoders"]
    timbre_s = IdleClock(600, earlier_s=20).allowance_s(both, {})
    encoders_s = IdleClock(600, earlier_s=20 + timbre_s + 6).allowance_s(both[1:], {})
    assert 570 < 20 + timbre_s + encoders_s < 590 and timbre_s == pytest.approx(
        1.5 * encoders_s, 0.01
    )
    resumed_s = IdleClock(600, earlier_s=120).allowance_s(both, {"timbre": 100})
    assert resumed_s == pytest.approx(timbre_s, abs=1)


def test_a_short_run_gives_all_its_time_to_the_timbre():
    assert IdleClock(60, earlier_s=10).allowance_s(["timbre", "encoders"], {}) > 40
    assert IdleClock(60, earlier_s=55).allowance_s(["encoders"], {}) == 0
