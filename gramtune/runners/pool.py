"""Worker processes on this machine, which a runner asks for by Beam's worker-pool protocol.

Beam's own subprocess workers print tracebacks, outlive a killed launcher, and leave the job
hanging when one of them dies. These do not.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO

import grpc
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_fn_api_pb2 as messages
from apache_beam.portability.api import beam_fn_api_pb2_grpc as services

from gramtune.errors import GramtuneError

LOOPBACK = "127.0.0.1"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_LAST_WORDS = 2000

OnFailure = Callable[[Exception], None]


@contextmanager
def worker_pool(options: PipelineOptions, on_failure: OnFailure = lambda _: None) -> Iterator[str]:
    """Serve the pool, and give its address. No worker is left when this ends."""
    os.environ.setdefault("no_grpc_proxy", f"localhost,{LOOPBACK}")
    pool = WorkerPool(options, on_failure)
    server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0)])
    services.add_BeamFnExternalWorkerPoolServicer_to_server(pool, server)
    port = server.add_insecure_port(f"{LOOPBACK}:0")
    server.start()
    try:
        yield f"{LOOPBACK}:{port}"
    finally:
        server.stop(grace=None).wait()
        pool.close()


class WorkerPool(services.BeamFnExternalWorkerPoolServicer):
    def __init__(self, options: PipelineOptions, on_failure: OnFailure) -> None:
        self._on_failure = on_failure
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._watchers: list[threading.Thread] = []
        self._environment = os.environ | dict.fromkeys(_THREAD_LIMITS, "1")
        self._environment |= {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PIPELINE_OPTIONS": json.dumps({"options": options.get_all_options(drop_default=True)}),
        }

    def StartWorker(  # noqa: N802
        self, request: messages.StartWorkerRequest, context: object
    ) -> messages.StartWorkerResponse:
        log = tempfile.TemporaryFile()  # noqa: SIM115 (its watcher closes it)
        control = f'url: "{request.control_endpoint.url}"'
        self._workers[request.worker_id] = worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "gramtune.runners.worker"],
            env=self._environment
            | {"WORKER_ID": request.worker_id, "CONTROL_API_SERVICE_DESCRIPTOR": control},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            process_group=0,  # Ctrl-C is for the launcher alone
        )
        watcher = threading.Thread(target=self._watch, args=(worker, log), daemon=True)
        watcher.start()
        self._watchers.append(watcher)
        return messages.StartWorkerResponse()

    def StopWorker(  # noqa: N802
        self, request: messages.StopWorkerRequest, context: object
    ) -> messages.StopWorkerResponse:
        if worker := self._workers.get(request.worker_id):
            worker.kill()
        return messages.StopWorkerResponse()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        for watcher in self._watchers:
            watcher.join()

    def _watch(self, worker: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        with log, worker:
            for line in worker.stdout or ():
                if line.endswith(b"\n"):
                    self._on_failure(RuntimeError(json.loads(line)))
            if status := worker.wait():
                log.seek(0)
                self._on_failure(_death(status, log.read()[-_LAST_WORDS:].decode(errors="replace")))


def _death(status: int, last_words: str) -> GramtuneError:
    if status == -signal.SIGKILL:
        return GramtuneError(
            "A worker was killed, perhaps for lack of memory. "
            "Run again to resume, if need be with a lower --direct_num_workers."
        )
    return GramtuneError(f"A worker stopped with status {status}.\n{last_words}".strip())
