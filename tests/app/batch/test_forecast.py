from types import SimpleNamespace

import pytest

from resine.app.batch import pool
from resine.app.batch.forecast import Forecast
from resine.app.batch.planning import plan_jobs
from resine.app.batch.runner import run_batch
from tests.batches import CopyTask, make_files


@pytest.fixture
def jobs(tmp_path):
    make_files(*(f"{tmp_path}/in/{n}.wav" for n in range(10, 50)))
    return plan_jobs(CopyTask(), [tmp_path / "in"], str(tmp_path / "out"))


@pytest.mark.parametrize(("job_s", "workers"), [(0.2, 1), (0.6, 4), (3, 16)])
def test_workers_follow_the_work_left_and_not_the_start_up(jobs, job_s, workers):
    forecast = Forecast(jobs, now_s=0)
    assert forecast.worthwhile_workers(16, now_s=1) == 1
    forecast.hear("worker", jobs[0], 0.01, now_s=3)
    for index, job in enumerate(jobs[:4]):
        forecast.hear("worker", job, 1.0, now_s=4 + index * job_s)
    assert forecast.worthwhile_workers(16, now_s=4 + 3 * job_s) == workers


def test_a_long_file_is_judged_before_it_ends(jobs):
    forecast = Forecast(jobs, now_s=0)
    for second in range(1, 5):
        forecast.hear("worker", jobs[0], second / 100, now_s=second)
    assert forecast.worthwhile_workers(16, now_s=4) == 16


def test_a_file_that_reports_nothing_does_not_hold_up_the_rest(jobs):
    assert Forecast(jobs, now_s=0).worthwhile_workers(16, now_s=6) == 16


@pytest.mark.parametrize(("tick_s", "workers"), [(0.001, 1), (1, 3)])
def test_a_batch_grows_only_when_its_files_are_slow(jobs, monkeypatch, tick_s, workers):
    clock_s = [0.0]

    def hear(self, worker, job, share, now_s, hear=Forecast.hear):
        clock_s[0] += tick_s
        hear(self, worker, job, share, clock_s[0])

    monkeypatch.setattr(Forecast, "hear", hear)
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=lambda: clock_s[0]))
    monkeypatch.setattr(pool, "core_count", lambda: 3)
    summary = run_batch(CopyTask(), jobs)
    assert summary.count("done") == len(jobs)
    assert len({outcome.remarks[0] for outcome in summary.outcomes}) == workers
