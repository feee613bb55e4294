"""`run`, `penalize` and `retune`. Beam is imported only once there is a pipeline to launch."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gramtune.files import Location
from gramtune.graph.penalty import similarity_penalty
from gramtune.jobs.inputs import Inputs
from gramtune.jobs.result import Result
from gramtune.schemas.task import load_task
from gramtune.storage.cache import Cache
from gramtune.storage.gate import Tolerance
from gramtune.storage.releases import Releases


def run(
    task: Location,
    out: Location,
    *,
    fanouts: Sequence[int] | None = None,
    beam_args: Sequence[str] = (),
    progress: bool = False,
) -> Result:
    """Tune every system at every fanout, and publish the best at the largest."""
    inputs = Inputs.read(load_task(task), Cache(out), fanouts, with_corpus=True)
    return _study(inputs, out, beam_args, progress, tolerance=None)


def retune(
    task: Location,
    out: Location,
    *,
    fanouts: Sequence[int] | None = None,
    tolerance: Tolerance | None = None,
    beam_args: Sequence[str] = (),
    progress: bool = False,
) -> Result:
    """`run` if any input has changed. A release that is much worse does not become current."""
    inputs = Inputs.read(load_task(task), Cache(out), fanouts, with_corpus=True)
    if release := Releases(out).made_from(inputs.hash):
        return Result("unchanged", release)
    return _study(inputs, out, beam_args, progress, tolerance=tolerance or Tolerance())


def penalize(
    task: Location,
    out: Location,
    *,
    tau: float | None = None,
    alpha: float | None = None,
    fanouts: Sequence[int] | None = None,
    beam_args: Sequence[str] = (),
) -> Result:
    """Publish penalized graphs without tuning. A rule gives τ and α where you do not."""
    from gramtune.pipelines.launching import launch_job
    from gramtune.pipelines.penalties import penalties

    # Trying the values refuses those out of range before any work is done.
    similarity_penalty(np.empty(0), 1 if tau is None else tau, 1 if alpha is None else alpha)
    read = partial(Inputs.read, load_task(task), Cache(out), fanouts, with_corpus=False)
    return launch_job(partial(penalties, tau=tau, alpha=alpha), read, out, beam_args, False)


def _study(
    inputs: Inputs,
    out: Location,
    beam_args: Sequence[str],
    progress: bool,
    tolerance: Tolerance | None,
) -> Result:
    from gramtune.pipelines.launching import launch_job
    from gramtune.pipelines.study import study

    return launch_job(partial(study, tolerance=tolerance), lambda: inputs, out, beam_args, progress)
