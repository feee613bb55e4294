"""Fits our own decision, `Fusion`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gramtune.evaluation.bounds import lowest_cut
from gramtune.evaluation.choice import fit_choice, fit_odds
from gramtune.evaluation.outcomes import Outcome, Percent
from gramtune.evaluation.probing import Probing
from gramtune.evaluation.tune_split import TuneSplit
from gramtune.recognition.ballots import DEFAULT_WEIGHTS, NONE, Ballots
from gramtune.recognition.fusion import (
    DEFAULT_MISSED,
    NO_DOUBT_ENOUGH,
    OTHER,
    Fusion,
    Gate,
    Panel,
    Phrase,
    Weights,
)
from gramtune.recognition.hypotheses import NOTHING, Flags, Ranking
from gramtune.recognition.verdicts import Verdicts

SPREAD = 0.3
LEAST_DOUBT = 0.05
"""Below it, pass II hardly ever changes the answer, so the budget is left unspent."""
ANY_DOUBT = -1.0
LEAST_PROBABILITY = 0.01
"""What a label counts for when no pass offers it."""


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
        gate = Gate(missed=self._missed(among))
        policy = Fusion(alone, together, gate, self._familiar, self._probing.probes)
        return self.within(self._split.budget, policy, among)

    def likelihood(self) -> float:
        """The log probability of the labels: a steadier guide to a choice than CA at an FA."""
        panel, right = self._panels[1], self._right[1].copy()
        general = panel.general(self._weights(panel, right, self._split.everything).general)
        right[:, NONE] &= ~self._split.meant
        return float(np.log((np.exp(general) * right).sum(axis=1) + LEAST_PROBABILITY).sum())

    def verdicts(self, policy: Fusion) -> Verdicts:
        return policy.weigh(lambda passes: self._panels[passes - 1])

    def within(self, budget: Percent, policy: Fusion, among: Flags) -> Fusion:
        """The policy, with its gate as wide as the budget for pass II safely allows."""
        panel, speakers = self._panels[0], self._split.speaker_numbers[among]
        doubts = policy.gate.doubts(panel, panel.probabilities(policy.alone))[among]
        cut = lowest_cut(doubts, among[among], speakers, budget)
        if len(self._split.passes) < 2 or (cut is None and budget < 100):
            doubt = NO_DOUBT_ENOUGH
        else:
            doubt = max(cut or 0, LEAST_DOUBT) if budget < 100 else ANY_DOUBT
        return replace(policy, gate=replace(policy.gate, doubt=doubt))

    def _missed(self, among: Flags) -> tuple[float, ...]:
        """Learned from the clips for which pass I has no right meaning to offer."""
        lost = among & self._right[0][:, NONE] & self._right_classes[:, OTHER]
        features = self._panels[0].ballots.features[lost, NONE]
        return tuple(fit_odds(features, self._split.meant[lost], DEFAULT_MISSED, SPREAD))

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
