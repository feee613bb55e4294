"""Real Flink, started by scripts/flink/flink.py."""

import os
from collections import Counter
from pathlib import Path

import psutil
import pytest

from tests.runners import jobs

ROOT = Path(__file__).parents[2]


@pytest.fixture
def flink():
    if not (ROOT / ".tools" / "flink").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run scripts/flink/flink.py")
    return str(ROOT / "scripts" / "flink" / "flink.py")


def test_flink_gives_the_same_counts_from_two_workers_on_loopback(flink, bucket):
    with jobs.stalled([flink, *jobs.COMMAND], bucket) as job:
        processes = psutil.Process(job.pid).children(recursive=True)
        addresses = {link.laddr.ip for process in processes for link in process.net_connections()}
        assert {address.removeprefix("::ffff:") for address in addresses} <= {"127.0.0.1", "::1"}
        jobs.resume(bucket)
        assert (job.communicate()[1], job.returncode) == ("", 0)
    assert jobs.counts(bucket) == jobs.COUNTS
    shares = Counter(pid for pid, _ in jobs.work_done(bucket))
    assert (len(shares), shares.total()) == (2, jobs.BATCHES)
    assert not any(process.is_running() for process in processes)


@pytest.mark.skipif("GRAMTUNE_CLUSTER_TRIAL" not in os.environ, reason="starts four JVMs")
@pytest.mark.parametrize("victim", ["TaskManagerRunner", "gramtune.runners.worker"])
def test_a_cluster_survives_a_killed_worker(flink, tmp_path, victim):
    with jobs.stalled([flink, "--cluster", *jobs.COMMAND], tmp_path) as job:
        processes = psutil.Process(job.pid).children(recursive=True)
        victims = [process for process in processes if victim in " ".join(process.cmdline())]
        max(victims, key=lambda process: len(process.net_connections())).kill()
        jobs.resume(tmp_path)
        assert job.wait() == 0
    assert jobs.counts(tmp_path) == jobs.COUNTS
    assert len({pid for pid, _ in jobs.work_done(tmp_path)}) > 2
