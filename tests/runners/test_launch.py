import errno
import os
import signal
import socket
import time
from collections import Counter

import apache_beam as beam
import psutil
import pytest

from gramtune.errors import GramtuneError, InputError
from gramtune.files import StorageError
from gramtune.runners.launch import launch
from gramtune.runners.options import pipeline_options
from gramtune.storage.releases import Releases
from tests.runners import jobs

ONE, TWO = "--direct_num_workers=1", "--direct_num_workers=2"


def test_two_processes_share_the_work_evenly_and_quietly(any_folder, capfd):
    assert jobs.run(any_folder, "--runner", "DirectRunner", TWO)
    assert jobs.counts(any_folder) == jobs.COUNTS
    shares = Counter(pid for pid, _ in jobs.work_done(any_folder))
    assert list(shares.values()) == [40, 40]
    assert os.getpid() not in shares
    assert not any(map(psutil.pid_exists, shares))
    assert capfd.readouterr().err == ""


def test_duplicated_bundles_count_once(any_folder):
    assert jobs.run(any_folder, ONE, "--direct_runner_bundle_repeat=1")
    assert jobs.counts(any_folder) == jobs.COUNTS
    assert {pid for pid, _ in jobs.work_done(any_folder)} == {os.getpid()}
    assert len(Releases(any_folder).list()) == 1


def fail_with(error, out, workers):
    def fail(number):
        if number:
            raise error
        time.sleep(1000 if workers == TWO else 0)  # the failure must not wait for this worker

    launch(lambda p: p | beam.Create([0, 1]) | beam.Map(fail), pipeline_options([workers], out))


BAD_INPUT = InputError("is too long. Far too long", "Cut it", "a.wav", 3)
FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("error", "workers", "kind", "message"),
    [
        (BAD_INPUT, ONE, InputError, str(BAD_INPUT)),
        (BAD_INPUT, TWO, InputError, str(BAD_INPUT)),
        (StorageError("Two\n  lines: here."), ONE, GramtuneError, "Two\n  lines: here."),
        (FULL_DISK, ONE, GramtuneError, f"The job failed: {FULL_DISK}."),
        (FULL_DISK, TWO, GramtuneError, f"The job failed: {FULL_DISK}."),
        (MemoryError(), ONE, GramtuneError, "The job failed: out of memory."),
    ],
)
def test_a_workers_error_arrives_clean(tmp_path, capfd, error, workers, kind, message):
    with pytest.raises(GramtuneError) as raised:
        fail_with(error, tmp_path, workers)
    assert (type(raised.value), str(raised.value)) == (kind, message)
    assert capfd.readouterr().err == ""


def test_ctrl_c_inside_a_step_is_still_an_interrupt(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fail_with(KeyboardInterrupt(), tmp_path, ONE)


def test_a_job_server_that_does_not_answer_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"--job_endpoint=127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(GramtuneError, match="could not be submitted"):
            jobs.run(tmp_path, "--runner=FlinkRunner", endpoint, "--job_server_timeout=1")


def test_a_bug_keeps_its_traceback(tmp_path):
    with pytest.raises(ZeroDivisionError):
        fail_with(ZeroDivisionError("oops"), tmp_path, ONE)


@pytest.mark.parametrize(
    ("victim", "how", "status", "message"),
    [
        ("launcher", signal.SIGINT, 130, ""),
        ("launcher", signal.SIGKILL, -signal.SIGKILL, ""),
        ("worker", signal.SIGKILL, 1, "A worker was killed"),
    ],
)
def test_a_stopped_job_leaves_no_worker_and_resumes(tmp_path, victim, how, status, message):
    with jobs.stalled(jobs.COMMAND, tmp_path, TWO) as job:
        launcher = psutil.Process(job.pid)
        workers = launcher.children(recursive=True)
        addresses = {connection.laddr.ip for connection in launcher.net_connections()}
        assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}
        assert [worker.environ()["OMP_NUM_THREADS"] for worker in workers] == ["1", "1"]

        (launcher if victim == "launcher" else workers[0]).send_signal(how)
        assert job.communicate(timeout=60)[1].partition(",")[0] == message
        assert job.returncode == status
        assert psutil.wait_procs(workers, timeout=60)[1] == []
    assert Releases(tmp_path).current() is None
    jobs.run(tmp_path, ONE)
    assert jobs.counts(tmp_path) == jobs.COUNTS
    assert sum(pid == os.getpid() for pid, _ in jobs.work_done(tmp_path)) == jobs.BATCHES // 2
