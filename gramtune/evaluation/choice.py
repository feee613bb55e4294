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
