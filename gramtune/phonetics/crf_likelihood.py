"""The CRF's likelihood of aligned pairs and its gradient, by the forward-backward algorithm."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from gramtune.phonetics.alignment import align
from gramtune.phonetics.crf import (
    EMISSIONS_SHAPE,
    NOTHING,
    PhoneCrf,
    slot_features,
)
from gramtune.phonetics.phones import PHONE_INDEX, Pronunciation

Floats = NDArray[np.float32]

_LABELS = NOTHING + 1


@dataclass(frozen=True)
class Chains:
    """Labelled chains, longest first, interleaved: every first slot, then every second, ...

    The chains that reach a step are thus its first rows, and a step is one matrix product.
    """

    features: scipy.sparse.csr_array  # [slot, row of emissions]
    weights: Floats  # of each slot's chain
    steps: list[slice]
    observed: PhoneCrf  # for each parameter, the weight of the slots whose label uses it

    @classmethod
    def from_pairs(cls, pairs: Mapping[tuple[Pronunciation, Pronunciation], float]) -> Self:
        chains = [(_labelled_slots(*pair), weight) for pair, weight in pairs.items()]
        chains.sort(key=lambda chain: -len(chain[0]))
        step = np.concatenate([np.arange(len(slots)) for slots, _ in chains])
        order = np.argsort(step, kind="stable")
        table = np.concatenate([slots for slots, _ in chains])[order]
        weights = np.concatenate([np.full(len(slots), weight) for slots, weight in chains])[order]
        rows, previous, labels = table[:, :-2], table[:, -2], table[:, -1]

        emissions = np.zeros(EMISSIONS_SHAPE, np.float32)
        np.add.at(emissions.reshape(-1), rows * _LABELS + labels[:, None], weights[:, None])
        bigrams = np.bincount(previous * _LABELS + labels, weights, _LABELS**2)
        transitions = bigrams.reshape(_LABELS, _LABELS)[:, :NOTHING].astype(np.float32)
        features = scipy.sparse.csr_array(
            (
                np.ones(rows.size, np.float32),
                rows.ravel(),
                np.arange(0, rows.size + 1, rows.shape[1]),
            ),
            shape=(len(rows), emissions.size // _LABELS),
        )
        bounds = itertools.pairwise([0, *np.cumsum(np.bincount(step)).tolist()])
        steps = [slice(*bound) for bound in bounds]
        return cls(features, weights.astype(np.float32), steps, PhoneCrf(emissions, transitions))

    def loss(self, crf: PhoneCrf) -> tuple[float, PhoneCrf]:
        """The weighted sum of −ln P(labels | decoded phones), and its gradient."""
        log_partition, expected = self._expectations(crf)
        score = np.sum(self.observed.emissions * crf.emissions, dtype=np.float64)
        score += np.sum(self.observed.transitions * crf.transitions, dtype=np.float64)
        gradient = PhoneCrf(
            expected.emissions - self.observed.emissions,
            expected.transitions - self.observed.transitions,
        )
        return log_partition - float(score), gradient

    def _expectations(self, crf: PhoneCrf) -> tuple[float, PhoneCrf]:
        """A chain's state is its latest true phone, which a label of NOTHING leaves as it is."""
        emit = np.exp(self.features @ crf.emissions.reshape(-1, _LABELS))
        stay = emit[:, NOTHING:].copy()
        emit[:, NOTHING] = 0
        move = np.exp(np.pad(crf.transitions, ((0, 0), (0, 1))))

        # Forward. Each step is scaled to sum to 1, so the scales multiply up to the partition.
        before, moved, scales = np.empty_like(emit), np.empty_like(emit), np.empty_like(stay)
        forward = np.zeros_like(emit[self.steps[0]])
        forward[:, NOTHING] = 1
        for step in self.steps:
            before[step] = forward[: step.stop - step.start]
            moved[step] = before[step] @ move
            forward = moved[step] * emit[step] + before[step] * stay[step]
            scales[step] = forward.sum(axis=1, keepdims=True)
            forward /= scales[step]

        # Backward. It starts from each chain's weight, which so reaches all its expectations.
        labels, transitions = np.empty_like(emit), np.zeros_like(move)
        backward = np.repeat(self.weights[self.steps[0], None], _LABELS, axis=1)
        for step in reversed(self.steps):
            after = backward[: step.stop - step.start]
            after /= scales[step]
            moving, staying = after * emit[step], after * stay[step]
            labels[step] = moved[step] * moving
            labels[step, NOTHING] = np.einsum("ij,ij->i", before[step], staying)
            transitions += before[step].T @ moving
            after[:] = moving @ move.T + staying

        log_partition = np.sum(self.weights * np.log(scales[:, 0]), dtype=np.float64)
        emissions = (self.features.T @ labels).reshape(EMISSIONS_SHAPE)
        return float(log_partition), PhoneCrf(emissions, (transitions * move)[:, :NOTHING])


def _labelled_slots(decoded: Pronunciation, true: Pronunciation) -> NDArray[np.int64]:
    """A row for each slot: its features, the previous true phone, and its label."""
    labelled: list[tuple[int, int]] = []
    gap = 0

    def close_gap() -> None:
        if not labelled or labelled[-1][0] != gap:
            labelled.append((gap, NOTHING))

    for decoded_phone, true_phone in align(decoded, true).steps:
        label = NOTHING if true_phone is None else PHONE_INDEX[true_phone]
        if decoded_phone is None:
            labelled.append((gap, label))
        else:
            close_gap()
            labelled.append((gap + 1, label))
            gap += 2
    close_gap()

    slots, labels = zip(*labelled, strict=True)
    previous = itertools.accumulate(
        labels[:-1], lambda latest, label: latest if label == NOTHING else label, initial=NOTHING
    )
    features = slot_features(np.array([PHONE_INDEX[phone] for phone in decoded], np.int64))
    return np.column_stack([features[list(slots)], list(previous), labels])
