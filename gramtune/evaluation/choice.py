"""Fits the weights of a choice among columns: logistic regression, for any number of them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from gramtune.recognition.hypotheses import Flags, Floats
from gramtune.recognition.verdicts import log_softmax


def fit_choice(
    features: Floats, filled: Flags, right: Flags, default: Sequence[float], spread: float
) -> list[float]:
    """The likeliest weights, if each is expected within about `spread` of its default.

    `features` is [case, column, feature], and a column's probability is the softmax of its
    weighted features. With no cases, or only easy ones, the weights stay near the default.
    """

    def loss(weights: Floats) -> tuple[float, Floats]:
        columns = log_softmax(np.where(filled, features @ weights, -np.inf))
        wanted = np.where(right, columns, -np.inf)
        surprise = np.exp(columns) - np.exp(log_softmax(wanted))
        drift = (weights - default) / spread
        value = drift @ drift / 2 - np.logaddexp.reduce(wanted, axis=1).sum()
        return float(value), np.tensordot(surprise, features, 2) + drift / spread

    fitted = minimize(loss, default, jac=True, method="L-BFGS-B")
    return [round(weight, 4) for weight in fitted.x.tolist()]


def fit_odds(
    features: Floats, events: Flags, default: Sequence[float], spread: float
) -> list[float]:
    """The case of two columns: weights that turn [case, feature] into an event's log odds."""
    columns = np.column_stack([~events, events])
    both = np.stack([np.zeros_like(features), features], axis=1)
    return fit_choice(both, np.ones_like(columns), columns, default, spread)
