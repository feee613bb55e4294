"""The CRF and the similarity written the slow, plain way, to check the quick code against."""

import functools
import math
from fractions import Fraction

import numpy as np

from gramtune.phonetics.crf import EMISSIONS_SHAPE, NOTHING, TRANSITIONS_SHAPE, PhoneCrf
from gramtune.phonetics.phones import PHONE_INDEX, PHONES
from gramtune.phonetics.profiles import STEPS_PER_NAT
from gramtune.phonetics.sums import MOST_DRIFT


def said(text):
    return tuple(text.split())


def random_crf(seed, spread=0.5, around=None):
    """Weights in whole steps, so that the reference and the search round nothing."""
    rng = np.random.default_rng(seed)
    centres = (around.emissions, around.transitions) if around else (0, 0)
    return PhoneCrf(
        *(
            (np.rint(rng.normal(centre, spread, shape) * STEPS_PER_NAT) / STEPS_PER_NAT).astype("f")
            for centre, shape in zip(centres, (EMISSIONS_SHAPE, TRANSITIONS_SHAPE), strict=True)
        )
    )


def slot_scores(crf, decoded):
    """[slot][label], the slots being gap, phone, gap, ..., gap."""
    padded = [NOTHING] * 3 + [PHONE_INDEX[phone] for phone in decoded] + [NOTHING] * 3
    scores = []
    for slot in range(2 * len(decoded) + 1):
        i, is_phone = divmod(slot, 2)
        seen = (
            padded[i : i + 7] if is_phone else [*padded[i : i + 3], NOTHING, *padded[i + 3 : i + 6]]
        )
        scores.append(sum(crf.emissions[is_phone, at, phone] for at, phone in enumerate(seen)))
    return [row.tolist() for row in scores]


class SlowSimilarity:
    def __init__(self, crf):
        self.crf = PhoneCrf(*(np.rint(w * STEPS_PER_NAT) for w in (crf.emissions, crf.transitions)))
        self.slots = functools.cache(functools.partial(slot_scores, self.crf))
        self.score = functools.cache(self._score)

    def _score(self, decoded, true, drift=MOST_DRIFT):
        """The best alignment's score. A gap counts from its score with nothing inserted."""
        slots, labels = self.slots(decoded), [PHONE_INDEX[phone] for phone in true]
        surplus = len(decoded) - len(true)

        @functools.cache
        def best(i, j):
            if not min(surplus, 0) - drift <= i - j <= max(surplus, 0) + drift:
                return -math.inf
            ways = []
            if i < len(decoded):
                ways.append(slots[2 * i + 1][NOTHING] + best(i + 1, j))
            if j < len(true):
                label = labels[j]
                move = float(self.crf.transitions[labels[j - 1] if j else NOTHING, label])
                ways.append(move + slots[2 * i][label] - slots[2 * i][NOTHING] + best(i, j + 1))
                if i < len(decoded):
                    ways.append(move + slots[2 * i + 1][label] + best(i + 1, j + 1))
            return max(ways, default=0)

        chance = sum(sum(slot[:NOTHING]) for slot in slots[1::2]) / len(PHONES)
        chance += len(decoded) * self.crf.transitions.mean(dtype=float)
        return int(best(0, 0)) - round(chance)

    def ratio(self, x, y):
        lift = max(0, 2 * STEPS_PER_NAT - self.score(x, x, drift=0))
        own = self.score(x, x, drift=0) + lift
        return Fraction(min(self.score(x, y) + lift, own - STEPS_PER_NAT), own)

    def between(self, word, entry):
        return max(
            1 if x == y else max(0, (self.ratio(x, y) + self.ratio(y, x)) / 2)
            for x in word
            for y in entry
        )

    def nearest(self, word, entries, n):
        ranked = sorted((-self.between(word, entry), index) for index, entry in enumerate(entries))
        return ([(index, float(-value)) for value, index in ranked] + [(-1, 0.0)] * n)[:n]
