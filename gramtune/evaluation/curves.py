"""CA against FA, as the threshold falls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gramtune.evaluation.outcomes import Outcome, Outcomes, Percent, after_rejection, rates

Floats = NDArray[np.float64]

HEADLINE_FA: tuple[Percent, ...] = (2, 3, 4)

_OUTCOMES = np.arange(len(Outcome))
# Row o moves an utterance with outcome o to where it goes when it is rejected.
_REJECT = np.eye(len(Outcome))[after_rejection(_OUTCOMES, np.zeros(len(Outcome), bool))]


@dataclass(frozen=True)
class Curve:
    """A point for each distinct confidence, so equal ones move together. The first accepts none."""

    thresholds: Floats
    accepted: Floats
    """[point, outcome before rejection], of the confidences from the threshold up."""

    @classmethod
    def of(cls, confidences: Floats, outcomes: Outcomes, weights: Floats | None = None) -> Self:
        """`outcomes` are before rejection. `weights` says how many times each item counts."""
        return next(cls.of_each(confidences, outcomes, [weights]))

    @classmethod
    def of_each(
        cls, confidences: Floats, outcomes: Outcomes, weightings: Iterable[Floats | None]
    ) -> Iterator[Self]:
        levels, level_of = np.unique(-confidences, return_inverse=True)
        thresholds, cells = np.append(np.inf, -levels), (level_of + 1) * len(Outcome) + outcomes
        for weights in weightings:
            steps = np.bincount(cells, weights, len(thresholds) * len(Outcome))
            yield cls(thresholds, steps.reshape(-1, len(Outcome)).cumsum(axis=0))

    @property
    def counts(self) -> Floats:
        """[point, outcome]."""
        return self._counts(slice(None))

    def counts_at(self, threshold: float) -> Floats:
        return self._counts(np.count_nonzero(self.thresholds >= threshold) - 1)

    def ca_at_fa(self, limits: Sequence[Percent] = HEADLINE_FA) -> Percent:
        """The highest CA of any threshold with FA within a limit, averaged over the limits."""
        false = self.accepted[:, Outcome.WM] + self.accepted[:, Outcome.MI]
        allowed = np.multiply(limits, self.accepted[-1].sum() / 100) + 1e-9
        ca = rates(self._counts(false.searchsorted(allowed, side="right") - 1))["ca"]
        return float(ca.sum() / len(ca))

    def _counts(self, points: Any) -> Floats:
        accepted = self.accepted[points]
        return np.asarray(accepted + (self.accepted[-1] - accepted) @ _REJECT)

    @property
    def headlines(self) -> dict[str, Percent]:
        return {"ca_at_fa_1": self.ca_at_fa([1]), "ca_at_fa_2_4": self.ca_at_fa()}
