"""Running a pipeline on this machine with FnApiRunner, Beam's own engine."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import apache_beam as beam
import grpc
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.transforms.environments import ExternalEnvironment
from threadpoolctl import threadpool_limits

from gramtune.runners.options import local_processes
from gramtune.runners.pool import LOOPBACK, worker_pool
from gramtune.runners.worker import Worker

Build = Callable[[beam.Pipeline], object]
_WIND_DOWN_SECONDS = 0.5


def run_locally(build: Build, options: PipelineOptions, ready: Iterable[Worker]) -> None:
    with _servers_on_loopback():
        if local_processes(options):
            _run_in_processes(build, options, ready)
        else:
            pipeline = beam.Pipeline(options=options)
            build(pipeline)
            with threadpool_limits(1):
                pipeline.run()


def _run_in_processes(build: Build, options: PipelineOptions, ready: Iterable[Worker]) -> None:
    """The engine runs in a thread, so that this one can end the job at the first failure."""
    outcomes: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def run() -> None:
        try:
            pipeline.run()
            outcomes.put(None)
        except Exception as error:
            outcomes.put(error)

    engine = threading.Thread(target=run, daemon=True)
    with _ignoring_lost_workers(engine), worker_pool(options, ready, outcomes.put) as address:
        pipeline = beam.Pipeline(FnApiRunner(ExternalEnvironment(address)), options)
        # In any other mode, the engine would replace our workers by its own.
        pipeline.options.view_as(DirectOptions).direct_running_mode = "in_memory"
        build(pipeline)
        engine.start()
        if failure := outcomes.get():
            raise failure


@contextmanager
def _ignoring_lost_workers(engine: threading.Thread) -> Iterator[None]:
    """When a job is cut short, Beam's reading threads raise as their workers go."""
    report = threading.excepthook

    def report_others(failure: threading.ExceptHookArgs) -> None:
        if not isinstance(failure.exc_value, grpc.RpcError):
            report(failure)

    with patch.object(threading, "excepthook", report_others):
        try:
            yield
        finally:
            if engine.is_alive():
                engine.join(_WIND_DOWN_SECONDS)


@contextmanager
def _servers_on_loopback() -> Iterator[None]:
    """Unpatched, the engine's servers listen on every interface, with no authentication."""
    servers = []

    def server_on_loopback(*args: Any, **kwargs: Any) -> grpc.Server:
        server = grpc.server(*args, **kwargs)
        listen = server.add_insecure_port
        server.add_insecure_port = lambda _: listen(f"{LOOPBACK}:0")
        servers.append(server)
        return server

    with (
        patch.object(worker_handlers, "grpc", SimpleNamespace(server=server_on_loopback)),
        patch.object(worker_handlers.ExternalWorkerHandler, "host_from_worker", lambda _: LOOPBACK),
    ):
        try:
            yield
        finally:
            for server in servers:
                server.stop(grace=None).wait()
