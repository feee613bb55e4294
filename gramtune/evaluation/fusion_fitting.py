"""Fits our own decision, `Fusion`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gramtune.evaluation.bounds import lowest_cut
from gramtune.evaluation.choice import fit_choice
from gramtune.evaluation.outcomes import Outcome, Percent
from gramtune.evaluation.probing import Probing
from gramtune.evaluation.tune_split import TuneSplit
from gramtune.recognition.ballots import DEFAULT_WEIGHTS, NONE, Ballots
from gramtune.recognition.fusion import (
    NO_DOUBT_ENOUGH,
    OTHER,
    Fusion,
    Panel,
    Phrase,
    Weights,
    doubts,
)
from gramtune.recognition.hypotheses import NOTHING, Flags, Ranking
from gramtune.recognition.verdicts import Verdicts

SPREAD = 0.3
LEAST_DOUBT = 0.05
"""Below it, pass II hardly ever changes the answer, so the budget is left unspent."""


class FusionFitter:
    def __init__(self, split: TuneSplit, rankings: Sequence[Ranking], probing: Probing) -> None:
        self._split, self._probing = split, probing
        self._familiar = _usual_phrases(probing.keys, rankings)
        self._panels = [
            Panel(Ballots.of(rankings[:passes]), self._familiar, probing.held_out[:passes])
            for passes in (1, 2)
        ]
        self._right = [self._right_columns(panel) for panel in self._panels]
        classes = np.array([[truth.key == key for key in probing.keys] for truth in split.truths])
        classes = classes.reshape(len(split), len(probing.keys)).astype(bool)
        self._right_classes = np.insert(classes, OTHER, ~classes.any(axis=1), axis=1)

    def fit(self, among: Flags) -> Fusion:
        alone, together = (
            self._weights(panel, right, among)
            for panel, right in zip(self._panels, self._right, strict=True)
        )
        doubt = self.doubt_within(self._split.budget, alone, among)
        return Fusion(alone, together, doubt, self._familiar, self._probing.probes)

    def verdicts(self, policy: Fusion) -> Verdicts:
        return policy.weigh(lambda passes: self._panels[passes - 1])

    def doubt_within(self, budget: Percent, alone: Weights, among: Flags) -> float:
        if len(self._split.passes) < 2:
            return NO_DOUBT_ENOUGH
        if budget >= 100:
            return -1.0
        values = doubts(self._panels[0].probabilities(alone))[among]
        cut = lowest_cut(values, among[among], self._split.speaker_numbers[among], budget)
        return NO_DOUBT_ENOUGH if cut is None else max(cut, LEAST_DOUBT)

    def _weights(self, panel: Panel, right: Flags, among: Flags) -> Weights:
        ballots, probes = panel.ballots, self._probing.probes
        passes = ballots.features.shape[-1] // len(DEFAULT_WEIGHTS)
        default = Weights.default(passes, len(probes[:passes]))
        general = fit_choice(
            ballots.features[among], ballots.filled[among], right[among], default.general, SPREAD
        )
        features = panel.class_features(panel.general(general))[among]
        classes = self._right_classes[among]
        pooling = fit_choice(features, np.ones_like(classes), classes, default.pooling, SPREAD)
        return Weights(general, pooling)

    def _right_columns(self, panel: Panel) -> Flags:
        right = np.zeros_like(panel.ballots.filled)
        for clip, truth in enumerate(self._split.truths):
            for column, candidate in enumerate(panel.ballots.candidates[clip], 1):
                right[clip, column] = truth.judge(candidate) is Outcome.CM
        right[:, NONE] = ~right.any(axis=1)
        return right


def _usual_phrases(keys: list[str], rankings: Sequence[Ranking]) -> list[Phrase]:
    """How each familiar meaning is most often said. One that the graph lacks is never given."""
    readings = [reading for ranking in rankings for reading in ranking.readings]
    counts = Counter(reading.words for reading in readings)
    usual = {each.key: each for each in sorted(readings, key=lambda each: counts[each.words])}
    return [Phrase(each.meaning, each.words) for each in (usual.get(key, NOTHING) for key in keys)]
