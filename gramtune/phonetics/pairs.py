"""The CRF's training data: which words a recognizer offered in place of those that were said."""

import difflib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gramtune.grammar.words import spoken_words
from gramtune.phonetics.alignment import align
from gramtune.phonetics.lexicon import Lexicon, readings
from gramtune.phonetics.phones import Pronunciation

Words = tuple[str, ...]
Pair = tuple[Pronunciation, Pronunciation]  # (decoded, true)

# Below 1, the runners-up weigh more than their posteriors: they hold most of the confusions.
_SCORE_SCALE = 0.5
_LEAST_SHARE = 0.002
# Past these a stretch was made up, not misheard, and its phones say nothing about the true ones.
_MOST_WORDS = 3
_MOST_COST_PER_PHONE = 0.55


def confusion_pairs(
    recognitions: Iterable[tuple[str, Mapping[str, float]]], lexicon: Lexicon
) -> dict[Pair, float]:
    """Weighted (decoded, true) pronunciations, from (true text, {n-best text: ln p}).

    Each word said weighs 1, shared among its alternatives; words heard rightly count too.
    The weights of several batches can be added.
    """
    stretches: dict[tuple[Words, Words], float] = defaultdict(float)
    for true_text, alternatives in recognitions:
        true = spoken_words(true_text)
        for decoded, share in _shares(alternatives).items():
            for stretch in _line_up(decoded, true):
                stretches[stretch] += share

    said = lexicon.pronounce(word for decoded, true in stretches for word in decoded + true)
    pairs: dict[Pair, float] = defaultdict(float)
    for (decoded, true), weight in stretches.items():
        candidates = itertools.product(readings(decoded, said), readings(true, said))
        costs = {pair: align(*pair).cost for pair in candidates}
        pair, cost = min(costs.items(), key=lambda item: item[1])
        if cost <= _MOST_COST_PER_PHONE * min(map(len, pair)) + _MOST_COST_PER_PHONE / 2:
            pairs[pair] += weight
    return dict(pairs)


def _shares(alternatives: Mapping[str, float]) -> dict[Words, float]:
    """The alternatives' shares of one observation. "Yes." and "yes" are one alternative."""
    possible = {text: score for text, score in alternatives.items() if math.isfinite(score)}
    best = max(possible.values(), default=0.0)
    odds: dict[Words, float] = defaultdict(float)
    for text, score in possible.items():
        odds[spoken_words(text)] += math.exp(score - best)
    scaled = {words: value**_SCORE_SCALE for words, value in odds.items() if words}
    total = sum(scaled.values())
    return {words: value / total for words, value in scaled.items() if value > _LEAST_SHARE * total}


def _line_up(decoded: Words, true: Words) -> Iterator[tuple[Words, Words]]:
    """Word against word where the counts agree; else a stretch, as "all ways" against "always"."""
    matcher = difflib.SequenceMatcher(None, decoded, true, autojunk=False)
    for _, start, end, true_start, true_end in matcher.get_opcodes():
        heard, said = decoded[start:end], true[true_start:true_end]
        if len(heard) == len(said):
            yield from (((one,), (other,)) for one, other in zip(heard, said, strict=True))
        elif 0 < len(heard) <= _MOST_WORDS and 0 < len(said) <= _MOST_WORDS:
            yield heard, said
