"""A small job of the main one's shape: cached work, a shuffle, and a release written by workers.

COMMAND runs it as a program, given OUT and Beam options. `stalled` holds it up half way.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import apache_beam as beam

from gramtune.errors import GramtuneError
from gramtune.files import locate
from gramtune.runners.launch import launch
from gramtune.runners.options import pipeline_options
from gramtune.schemas.manifest import Manifest
from gramtune.storage.cache import Cache
from gramtune.storage.release import open_release
from gramtune.storage.releases import Releases

BATCHES = 80
COUNTS = {
    str(digit): sum(n * n % 10 == digit for n in range(BATCHES)) for digit in (0, 1, 4, 5, 6, 9)
}


def score(batch, out):
    cache = Cache(out)
    if cache.get("scores", str(batch)) is None:
        cache.put("workers", f"{os.getpid()}-{batch}", b"")
        while batch >= BATCHES // 2 and cache.get("orders", "stall") is not None:
            time.sleep(0.05)
        cache.put("scores", str(batch), b"%d" % (batch * batch % 10))
    return cache.get("scores", str(batch)).decode()


def write_counts(counts, out, id):
    Releases(out).draft(id).write("counts.json", json.dumps(counts, sort_keys=True).encode())
    return Manifest(id=id, kind="run", inputs_hash="")


def run(out, *beam_args):
    out = locate(out)
    options, releases = pipeline_options(beam_args, out), Releases(out)
    id = releases.begin()

    def build(pipeline):
        (
            pipeline
            | "List batches" >> beam.Create(range(BATCHES))
            | "Score" >> beam.Map(score, out)
            | "Count" >> beam.combiners.Count.PerElement()
            | "Gather" >> beam.combiners.ToDict()
            | "Write" >> beam.Map(write_counts, out, id)
            | "Publish" >> beam.Map(lambda manifest: releases.publish(manifest))
        )

    return launch(build, options)


def counts(out):
    return json.loads(open_release(out).read("counts.json"))


def work_done(out):
    """The process and batch of each scoring that was begun."""
    return [tuple(map(int, key.split("-"))) for key in Cache(out).keys("workers")]


def main():
    try:
        run(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except GramtuneError as error:
        sys.exit(str(error))


COMMAND = [sys.executable, "-c", "from tests.runners.jobs import main; main()"]


@contextmanager
def stalled(command, out, *beam_args, workers=2):
    """Start the job, and hold it once that many workers have got half way."""
    Cache(out).put("orders", "stall", b"")
    root = Path(__file__).parents[2]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, str(out), *beam_args], cwd=root, **pipes) as job:
        try:
            while len({pid for pid, batch in work_done(out) if batch >= BATCHES // 2}) < workers:
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.05)
            yield job
        finally:
            job.terminate()
            resume(out)


def resume(out):
    (out / "cache/orders/stall.gramtune").unlink(missing_ok=True)
