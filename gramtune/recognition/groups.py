"""Sums and maxima over the parts of a flat array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class Groups:
    """Runs of consecutive items. None is empty."""

    def __init__(self, sizes: Sequence[int] | NDArray[np.int64]) -> None:
        self.starts = np.cumsum(sizes, dtype=np.int64) - np.array(sizes, np.int64)
        self.of_item = np.repeat(np.arange(len(sizes)), sizes)

    def best(self, scores: NDArray[np.float64]) -> NDArray[np.int64]:
        """Each group's highest item. Ties go to the first."""
        highest = np.maximum.reduceat(scores, self.starts)[self.of_item]
        places = np.where(scores == highest, np.arange(len(scores)), len(scores))
        return np.minimum.reduceat(places, self.starts)

    def log_sum(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        highest = np.maximum.reduceat(scores, self.starts)
        sums = np.add.reduceat(np.exp(scores - highest[self.of_item]), self.starts)
        return np.asarray(highest + np.log(sums))
