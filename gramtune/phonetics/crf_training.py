"""Fitting the CRF to weighted pairs, under a Gaussian prior round an earlier model."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import scipy.optimize
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gramtune.phonetics.crf import EMISSIONS_SHAPE, REACH, TRANSITIONS_SHAPE, PhoneCrf
from gramtune.phonetics.crf_likelihood import Chains
from gramtune.phonetics.phones import Pronunciation

Pairs = Mapping[tuple[Pronunciation, Pronunciation], float]
Vector = NDArray[np.float64]

MOST_PAIRS = 6000
# A word said a thousand times counts as this many. Otherwise a small vocabulary would teach the
# model that nothing else is ever said.
_MOST_WEIGHT_PER_WORD = 10.0
# The prior's inverse variances. Most is to be learned about a phone itself.
_PHONE_PRECISION = 1.0
_CONTEXT_PRECISION = 10.0
_TRANSITION_PRECISION = 10.0
# A trained model has more evidence behind it than the articulatory one.
_TRUST_IN_A_TRAINED_PRIOR = 10.0
_ITERATIONS = 25


def train_crf(pairs: Pairs, prior: PhoneCrf | None, most_pairs: int = MOST_PAIRS) -> PhoneCrf:
    """The likeliest model for {(decoded, true): weight}, whatever the order of the pairs.

    What the pairs do not show stays as in `prior`, or in the articulatory model if it is None.
    Only the `most_pairs` heaviest are used, which bounds the time.
    """
    precision = _precisions() * (_TRUST_IN_A_TRAINED_PRIOR if prior else 1.0)
    prior = prior or PhoneCrf.articulatory()
    chosen = _heaviest(_levelled(pairs), most_pairs)
    if not chosen:
        return prior
    chains = Chains.from_pairs(chosen)
    start = _as_vector(prior)
    # In units of its rough standard error each parameter is as steep as the next, and the
    # optimizer needs few iterations.
    unit = (precision + 0.3 * _as_vector(chains.observed)) ** -0.5

    def objective(steps: Vector) -> tuple[float, Vector]:
        change = steps * unit
        loss, gradient = chains.loss(_as_crf(start + change))
        pull = precision * change
        return loss + float(pull @ change) / 2, (_as_vector(gradient) + pull) * unit

    # One thread, so that sums are made in the same order on every worker.
    with threadpool_limits(1):
        result = scipy.optimize.minimize(
            objective,
            np.zeros_like(start),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _ITERATIONS},
        )
    return _as_crf(start + result.x * unit)


def _levelled(pairs: Pairs) -> Pairs:
    # Rounded, because the last bits of a weight depend on the order in which it was summed.
    rounded = {pair: round(pairs[pair], 6) for pair in sorted(pairs)}
    totals: dict[Pronunciation, float] = defaultdict(float)
    for (_, true), weight in rounded.items():
        totals[true] += weight
    return {
        (decoded, true): weight * min(1.0, _MOST_WEIGHT_PER_WORD / totals[true])
        for (decoded, true), weight in rounded.items()
        if weight > 0
    }


def _heaviest(pairs: Pairs, count: int) -> Pairs:
    return dict(sorted(pairs.items(), key=lambda item: -item[1])[:count])


def _precisions() -> Vector:
    emissions = np.full(EMISSIONS_SHAPE, _CONTEXT_PRECISION, np.float32)
    emissions[:, REACH] = _PHONE_PRECISION
    transitions = np.full(TRANSITIONS_SHAPE, _TRANSITION_PRECISION, np.float32)
    return _as_vector(PhoneCrf(emissions, transitions))


def _as_vector(crf: PhoneCrf) -> Vector:
    return np.concatenate([crf.emissions.ravel(), crf.transitions.ravel()], dtype=np.float64)


def _as_crf(vector: Vector) -> PhoneCrf:
    emissions, transitions = np.split(vector.astype(np.float32), [np.prod(EMISSIONS_SHAPE)])
    return PhoneCrf(emissions.reshape(EMISSIONS_SHAPE), transitions.reshape(TRANSITIONS_SHAPE))
