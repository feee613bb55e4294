"""Any system's decisions, from texts that were scored once."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, lru_cache

from gramtune.recognition.hypotheses import Hypotheses, Ranking
from gramtune.recognition.systems import Lambdas, System, Weighting
from gramtune.recognition.transcripts import Transcripts
from gramtune.recognition.verdicts import Verdicts
from gramtune.recognition.walker import Walker


class Rescorer:
    def __init__(
        self,
        passes: Sequence[Sequence[Transcripts]],
        graphs: Mapping[bool, Walker],
        lambdas: Lambdas,
    ) -> None:
        """`graphs` has one fanout's G, unpenalized: with the LM under True, without under False."""
        self._lambdas = lambdas
        self._hypotheses = cache(lambda with_lm, n: Hypotheses(passes[n], graphs[with_lm]))
        self.rank = lru_cache(maxsize=8)(self._rank)

    def decide(self, system: System) -> Verdicts:
        first = self.rank(system.weighting, 0)
        second = self.rank(system.weighting, -1) if system.policy.has_second_pass else first
        return system.policy.decide(first, second)

    def effect(self, weighting: Weighting) -> Hashable:
        """Equal for weightings that rank pass I's texts alike."""
        words = self._hypotheses(weighting.with_lm, 0).lm_words
        penalties = weighting.penalties(words, self._lambdas)
        return weighting.with_lm, weighting.lm_weight, penalties.tobytes()

    def _rank(self, weighting: Weighting, which_pass: int) -> Ranking:
        """As if the texts had been read through the graph with these penalties in it."""
        hypotheses = self._hypotheses(weighting.with_lm, which_pass)
        penalties = weighting.penalties(hypotheses.lm_words, self._lambdas)
        return hypotheses.rank(weighting.lm_weight, penalties)
