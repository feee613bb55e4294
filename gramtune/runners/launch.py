"""Running a pipeline to its end, on whichever runner the options name."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import apache_beam as beam
from apache_beam.options import pipeline_options as beam_options
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineState

from gramtune.errors import GramtuneError, InputError
from gramtune.runners.failures import users_error
from gramtune.runners.local import Build, run_locally
from gramtune.runners.options import Workers, is_dry_run, workers_of
from gramtune.runners.packaging import write_setup_file
from gramtune.runners.pool import worker_pool
from gramtune.runners.worker import Worker


def launch(build: Build, options: PipelineOptions, ready: Iterable[Worker] = ()) -> bool:
    """Build the pipeline, run it and wait. False if the options asked for less than that."""
    workers = workers_of(options)
    options = PipelineOptions.from_dictionary(options.get_all_options(drop_default=True))
    try:
        with _without_beams_noise():
            if workers is Workers.LOCAL:
                run_locally(build, options, ready)
                return True
            with _prepared(workers, options):
                return _submit(build, options)
    except Exception as error:
        if str(error).startswith("KeyboardInterrupt"):  # wrapped, if it struck inside a DoFn
            raise KeyboardInterrupt from None
        # Beam adds the step's name to an error that it passes on. Any other is ours as it stands.
        if isinstance(error, GramtuneError) and "[while running" not in str(error):
            raise
        if clean := users_error(error):
            raise clean from None
        raise


@contextmanager
def _without_beams_noise() -> Iterator[None]:
    """Beam logs only if the program has asked for messages of the level INFO or lower."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    root, beams = logging.getLogger(), logging.getLogger("apache_beam")
    with ExitStack() as restore:
        if not root.isEnabledFor(logging.INFO):
            restore.callback(beams.setLevel, beams.level)
            restore.callback(root.removeFilter, _is_not_from_beam)
            beams.setLevel(logging.CRITICAL + 1)
            root.addFilter(_is_not_from_beam)  # parts of Beam log on the root
        yield


def _is_not_from_beam(record: logging.LogRecord) -> bool:
    return "apache_beam" not in record.pathname


@contextmanager
def _prepared(workers: Workers, options: PipelineOptions) -> Iterator[None]:
    """See that the runner gets workers that have gramtune."""
    portable = options.view_as(beam_options.PortableOptions)
    setup = options.view_as(beam_options.SetupOptions)
    has_gramtune = (
        setup.setup_file
        or options.view_as(beam_options.WorkerOptions).sdk_container_image
        or portable.environment_config
        or portable.environment_options
    )
    with ExitStack() as stack:
        if workers is Workers.LOOPBACK:
            portable.environment_config = stack.enter_context(worker_pool(options))
            portable.environment_type = "EXTERNAL"
        elif not has_gramtune:
            folder = stack.enter_context(TemporaryDirectory())
            setup.setup_file = str(write_setup_file(Path(folder)))
        yield


def _submit(build: Build, options: PipelineOptions) -> bool:
    try:
        pipeline = beam.Pipeline(options=options)
    except ValueError as error:
        raise InputError(" ".join(str(error).split()).rstrip("."), "Correct the options") from error
    build(pipeline)
    try:
        result = pipeline.run()
    except Exception as error:  # each runner's client has errors of its own
        raise GramtuneError(f"The job could not be submitted: {error!r}") from error
    if is_dry_run(options) or options.view_as(beam_options.GoogleCloudOptions).template_location:
        return False
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        result.cancel()
        raise
    except Exception as error:
        if "Traceback" in str(error):  # a worker's error, which `users_error` will judge
            raise
        raise GramtuneError(f"The runner failed: {error}") from error
    if state != PipelineState.DONE:
        raise GramtuneError(f"The job ended in the state {state}.")
    return True
