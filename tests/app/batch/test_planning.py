from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resine import AudioError, OptionError
from resine.app.batch.planning import plan_jobs
from resine.app.batch.runner import run_batch
from tests.batches import CopyTask, make_files
from tests.systems import posix_only

STEMS = CopyTask(suffixes=(".wav", ".noise.wav"))


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(inputs, output, task=None):
    jobs = plan_jobs(task or CopyTask(), [Path(name) for name in inputs], output)
    return {job.source.as_posix(): " ".join(map(Path.as_posix, job.targets)) for job in jobs}


def test_a_folder_is_mirrored_without_its_output():
    make_files("in/a.flac", "in/b/歌.1.MP3", "in/notes.txt", "in/out/a.wav")
    assert plan(["in"], "in/out") == {
        "in/a.flac": "in/out/a.wav",
        "in/b/歌.1.MP3": "in/out/b/歌.1.wav",
    }


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("x.WAV", "x.WAV x.noise.wav"),
        ("out", "out/a.wav out/a.noise.wav"),
        ("v1.2/", "v1.2/a.wav v1.2/a.noise.wav"),
        ("old.takes", "old.takes/a.wav old.takes/a.noise.wav"),
        (None, "in/a.wav in/a.noise.wav"),
    ],
)
def test_one_file_may_name_its_output(output, expected):
    make_files("in/a.flac", "old.takes/b.wav")
    assert plan(["in/a.flac"], output, STEMS) == {"in/a.flac": expected}


def test_inputs_that_would_share_a_name_all_get_an_output():
    make_files("in/x.flac", "in/x.wav", "in/y.mp3", "in/y.ogg", "other/x.wav")
    assert plan(["in", "other/x.wav", "in/x.wav"], "out") == {
        "in/x.flac": "out/x.flac.wav",
        "in/x.wav": "out/x.wav",
        "in/y.mp3": "out/y.mp3.wav",
        "in/y.ogg": "out/y.ogg.wav",
        "other/x.wav": "out/x-2.wav",
    }


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.sets(
        st.tuples(
            st.sampled_from(["a/", "b/"]),
            st.sampled_from(["x", "X", "x-2", "x.noise", "x.flac", "\xe9", "e\u0301"]),
            st.sampled_from([".wav", ".WAV", ".flac"]),
        ).map("".join),
        min_size=2,
    )
)
def test_no_two_outputs_share_a_name_on_any_disk(names):
    planned = plan(sorted(names), "out", STEMS)
    outputs = " ".join(planned.values()).lower().replace("e\u0301", "\xe9").split()
    assert len(set(outputs)) == 2 * len(names)


@posix_only
def test_an_input_is_never_a_target_under_any_name():
    make_files("a.wav", "b.flac")
    Path("link").symlink_to(".")
    Path("hard.wav").hardlink_to("a.wav")
    for output in ("a.wav", "link/a.wav", "hard.wav", "."):
        (job,) = plan_jobs(CopyTask(), [Path("a.wav")], output)
        (outcome,) = run_batch(CopyTask(), [job], overwrite=True).outcomes
        assert "never overwritten" in outcome.error
    assert Path("a.wav").read_text() == "a.wav"


def test_outputs_written_among_the_inputs_do_not_become_inputs():
    make_files("in/a.flac")
    run_batch(CopyTask(), plan_jobs(CopyTask(), [Path("in")], "in"))
    assert plan(["in"], "in") == plan(["in"], None) == {"in/a.flac": "in/a.wav"}


def test_no_audio_and_a_file_for_a_folder_are_errors():
    make_files("in/notes.txt", "taken")
    with pytest.raises(AudioError, match="in: no audio files found"):
        plan(["in"], "out")
    with pytest.raises(OptionError, match="taken: this is a file"):
        plan(["in"], "taken")
