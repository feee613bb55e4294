"""The whole job on a real Flink with parallelism 2, started by scripts/flink/flink.py."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.pipelines.commands import midway, notes, results, started, without_progress
from tests.programs import ROOT, fetch

SCRIPT = "scripts/flink/flink.py"


@contextmanager
def serving(*flags):
    """Give Beam's options for a Flink that can take several jobs, and its processes."""
    fetch(SCRIPT, needs=["java", "mvn"])
    command = [ROOT / SCRIPT, *flags, "sh", "-c", 'echo "$@"; cat', "sh"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        options = script.stdout.readline().decode().split()
        assert options, "Flink did not start"
        servers = psutil.Process(script.pid).children(recursive=True)
        yield options, servers
    assert not any(server.is_running() for server in servers)


@pytest.fixture(scope="module")
def flink():
    with serving() as served:
        yield served


def test_flink_gives_the_local_runners_results(on_audio, flink, tmp_path):
    options, servers = flink
    with started(on_audio.task, tmp_path, *options) as job:
        with midway(job, tmp_path):
            workers = psutil.Process(job.pid).children()
            links = [link for each in servers + workers for link in each.net_connections()]
        errors = without_progress(job.communicate()[1])
    assert (job.returncode, len(workers)) == (0, 2), errors
    assert results(tmp_path) == results(on_audio.out)
    assert {link.laddr.ip.removeprefix("::ffff:") for link in links} <= {"127.0.0.1", "::1"}
    assert errors.splitlines() == notes(tmp_path)


def test_a_workers_input_error_arrives_as_a_message(on_audio, flink, tmp_path):
    folder = shutil.copytree(on_audio.task.parent, tmp_path / "copy")
    for name in ("0.flac", "1.flac"):
        (folder / name).write_text(f"{name} is not audio")
    with started(folder / "task.toml", folder / "out", *flink[0]) as job:
        [message] = without_progress(job.communicate()[1]).splitlines()
    assert job.returncode == 2
    assert message.startswith("gramtune: 2 of 24 recordings cannot be read")
    assert message.endswith("`gramtune check` lists them all.")
    assert results(folder / "out") == results(on_audio.out)


@pytest.mark.skipif("GRAMTUNE_CLUSTER_TRIAL" not in os.environ, reason="starts four JVMs")
@pytest.mark.parametrize("victim", ["TaskManagerRunner", "gramtune.runners.worker"])
def test_a_cluster_survives_a_killed_worker(on_audio, tmp_path, victim):
    with (
        serving("--cluster") as (options, servers),
        started(on_audio.task, tmp_path, *options) as job,
    ):
        with midway(job, tmp_path):
            processes = servers + psutil.Process(job.pid).children()
            victims = [each for each in processes if victim in " ".join(each.cmdline())]
            max(victims, key=lambda each: len(each.net_connections())).kill()
        errors = without_progress(job.communicate()[1])
    assert (job.returncode, errors.splitlines()) == (0, notes(on_audio.out))
    assert results(tmp_path) == results(on_audio.out)
