"""Lining up decoded phones with true ones, by articulatory edit distance."""

from typing import NamedTuple

from gramtune.phonetics.phones import Pronunciation, articulatory_distance

# Dearer than most substitutions, but two of them cost more than any.
_GAP_COST = 0.7


class Alignment(NamedTuple):
    cost: float
    steps: tuple[tuple[str | None, str | None], ...]  # (decoded, true); None for no phone


def align(decoded: Pronunciation, true: Pronunciation) -> Alignment:
    if decoded == true:
        return Alignment(0.0, tuple(zip(decoded, true, strict=True)))
    # costs[i][j] is for decoded[i:] against true[j:], so that the steps can be read forwards.
    rows, columns = len(decoded), len(true)
    costs = [
        [_GAP_COST * (rows - i + columns - j) for j in range(columns + 1)] for i in range(rows + 1)
    ]
    for i in reversed(range(rows)):
        row, below = costs[i], costs[i + 1]
        for j in reversed(range(columns)):
            substitution = below[j + 1] + articulatory_distance(decoded[i], true[j])
            row[j] = min(substitution, below[j] + _GAP_COST, row[j + 1] + _GAP_COST)

    steps: list[tuple[str | None, str | None]] = []
    i = j = 0
    while i < rows and j < columns:
        if costs[i][j] == costs[i + 1][j + 1] + articulatory_distance(decoded[i], true[j]):
            steps.append((decoded[i], true[j]))
            i, j = i + 1, j + 1
        elif costs[i][j] == costs[i + 1][j] + _GAP_COST:
            steps.append((decoded[i], None))
            i += 1
        else:
            steps.append((None, true[j]))
            j += 1
    steps += [(phone, None) for phone in decoded[i:]]
    steps += [(None, phone) for phone in true[j:]]
    return Alignment(costs[0][0], tuple(steps))
