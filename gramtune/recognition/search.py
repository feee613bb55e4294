"""A token beam search that walks G.

Each clip has one beam for each graph and a free one. They advance together, and a prefix that
several of them hold is scored once. A graph's beam looks only at its clip's free one, so what it
finds does not depend on the other graphs or clips.
"""

from collections.abc import Sequence
from math import exp, inf, log1p
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gramtune.recognition.audio import SAMPLE_RATE
from gramtune.recognition.pieces import END, PAUSES, Pieces, Tokens
from gramtune.recognition.prefixes import AnyText, PrefixTree
from gramtune.recognition.transcripts import Search, Transcripts

Floats = NDArray[np.float32]
Ranked = list[tuple[float, int]]
"""Tokens with their scores, best first."""

# Quick speech has 6 tokens a second, and each digit is one. This only stops a model that loops.
TOKENS_PER_SECOND = 10
SPARE_TOKENS = 8
# The models give no token less than about e⁻¹², so stopping in mid-sentence would be a cheap way
# to skip the graph cost of the rest. An ending below this log probability is charged steeply.
ABRUPT_ENDING = -5.0
ABRUPTNESS_COST = 10.0
# A prefix so many nats behind the free search, and one more for each token, would be rejected.
HOPELESS = 12.0
LIKE_PAUSES = {"?": ".", "!": ".", ";": ","}
RARE_PAUSE = -2.5
"""A pause of a lower log probability would add too little to be worth a row."""
CONTRACTIONS = frozenset({"s", "t", "d", "m", "ll", "re", "ve"})


class Decoding(Protocol):
    """Rows of next-token log probabilities, for a tree of prefixes that grows level by level."""

    def begin(self) -> tuple[Floats, Floats]: ...

    def extend(self, parents: Tokens, tokens: Tokens) -> Floats: ...


class TokenModel(Protocol):
    pieces: Pieces

    def listen(self, clips: Sequence[Floats]) -> Decoding: ...


class Prefix(NamedTuple):
    text: str
    pause: str
    """The mark written after the text, if any."""
    score: float
    """The log probability of all the ways to write both."""
    row: int
    paused: float = 0.0
    """The part of the score that went on pauses since the last word."""


class Level:
    """The model's rows at one length of prefix, and the rows asked for at the next."""

    def __init__(self, log_probabilities: Floats, pieces: Pieces, likeliest: int) -> None:
        self.rows = list(log_probabilities)
        self.pieces = pieces.of_token
        self.ends: list[float] = log_probabilities[:, END].tolist()
        self.likeliest = [_likeliest(row, likeliest) for row in self.rows]
        self.children: dict[tuple[int, int], int] = {}

    def child(self, row: int, token: int) -> int:
        return self.children.setdefault((row, token), len(self.children))


class Beam:
    """One clip's search of one graph."""

    def __init__(self, tree: PrefixTree | AnyText, clip: int, search: Search) -> None:
        self.clip = clip
        self.prefixes = [Prefix("", "", 0.0, clip)]
        self.finished: dict[str, float] = {}
        self._outlook = tree.outlook
        self._width, self._beam, self._weight = search.width, search.beam, search.lm_weight
        self._best_finished = (-inf, -inf)  # Its rank, and its score.

    @property
    def best_score(self) -> float:
        return max([self._best_finished[1], *(prefix.score for prefix in self.prefixes)])

    def advance(self, level: Level, least_score: float) -> None:
        """Keep the best children. They rank by log probability less weighted graph cost."""
        self._finish(level)
        # A longer text has paid for more words, so a finished one beats it only on both counts.
        beaten_rank, beaten_score = (each - self._beam for each in self._best_finished)
        floor, candidates = -inf, []
        for prefix in self.prefixes:
            options = self._options(prefix, level, floor - prefix.score)
            candidates += [(prefix.score + gain, token, prefix) for token, gain in options.items()]
            floor = max(floor, prefix.score + max(options.values(), default=-inf) - self._beam)
        candidates.sort(reverse=True)

        kept: dict[tuple[str, str], Prefix] = {}
        for rank, token, parent in candidates:
            if rank <= floor:
                break
            text, pause = _write(parent, level.pieces[token])
            step = level.rows[parent.row].item(token)
            score, twins = parent.score + step, (text, LIKE_PAUSES.get(pause, pause))
            beaten = score <= least_score or (rank <= beaten_rank and score <= beaten_score)
            if twin := kept.get(twins):
                # Twins differ only in letter case, tokens or stops. The likelier predicts for both.
                kept[twins] = twin._replace(score=_log_add(twin.score, score))
            elif len(kept) < self._width and not beaten and not (pause and step < RARE_PAUSE):
                paused = parent.paused + step if text.rstrip() == parent.text.rstrip() else 0
                kept[twins] = Prefix(text, pause, score, level.child(parent.row, token), paused)
        self.prefixes = list(kept.values())

    def _finish(self, level: Level) -> None:
        for text, _, score, row, paused in self.prefixes:
            final = self._outlook(text).final
            if final < inf and (words := text.strip()):
                abruptness = max(0, ABRUPT_ENDING - paused - level.ends[row])
                score += level.ends[row] - ABRUPTNESS_COST * abruptness
                total = _log_add(self.finished.get(words, -inf), score)
                self.finished[words] = total
                self._best_finished = max(
                    self._best_finished, (total - self._weight * final, total)
                )

    def _options(self, prefix: Prefix, level: Level, floor: float) -> dict[int, float]:
        """Tokens that may follow, each with its log probability less weighted graph cost."""
        menus, continues, starts, _ = self._outlook(prefix.text)
        row, weight, count = level.rows[prefix.row], self._weight, 2 * self._width
        likeliest = level.likeliest[prefix.row]
        options: dict[int, float] = {}
        for menu, cost in menus:
            if likeliest[0][0] - weight * (cost + menu.least) <= floor:
                continue
            charge = weight * cost
            for gain, token in _best(row, menu.tokens, menu.costs, weight, floor + charge, count):
                options[token] = max(gain - charge, options.get(token, -inf))
                floor = max(floor, gain - charge - self._beam)
        for score, token in likeliest:
            gain = score - weight * (starts if level.pieces[token][0] == " " else continues)
            if gain > floor:
                options[token] = max(gain, options.get(token, -inf))
        return options


def search_clips(
    model: TokenModel, clips: Sequence[Floats], trees: Sequence[PrefixTree], search: Search
) -> list[Transcripts]:
    decoding = model.listen(clips)
    rows, embeddings = decoding.begin()
    # The models often end a short clip before its first word. So scores are given that
    # something was said, and the doubt is handed on apart.
    silences = np.exp(rows[:, END]).tolist()
    rows[:, END] = -inf
    rows -= np.log(np.exp(rows).sum(axis=1, keepdims=True))

    free = [Beam(AnyText(), clip, search.free) for clip in range(len(clips))]
    beams = free + [Beam(tree, clip, search) for clip in range(len(clips)) for tree in trees]
    limits = [SPARE_TOKENS + TOKENS_PER_SECOND * len(clip) // SAMPLE_RATE for clip in clips]
    live, length = beams, 0
    while live:
        level = Level(rows, model.pieces, 2 * search.width)
        for beam in live:
            leader = free[beam.clip]
            beam.advance(level, -inf if beam is leader else leader.best_score - HOPELESS - length)
        length += 1
        live = [beam for beam in live if beam.prefixes and length <= limits[beam.clip]]
        if live:
            rows = decoding.extend(*np.array(list(level.children)).T)

    results = [
        Transcripts({}, silence, embedding.astype("<f2").tobytes())
        for silence, embedding in zip(silences, embeddings, strict=True)
    ]
    for beam in beams:
        scores = results[beam.clip].scores
        least = max(beam.finished.values(), default=0) - 2 * HOPELESS
        for text, score in beam.finished.items():
            if score > scores.get(text, least):
                scores[text] = score
    return results


def _write(prefix: Prefix, piece: str) -> tuple[str, str]:
    """The text and pause after one more piece."""
    text, pause = prefix.text, prefix.pause
    if piece in PAUSES:
        return text, piece
    if piece[0] == " ":
        return text.rstrip() + piece, ""
    # A mark inside a word stays where it tells how the word is said: "we'll", "7:30".
    inside = piece.isdigit() if text[-1:].isdigit() else pause == "'" and piece in CONTRACTIONS
    return (text or " ") + pause * inside + piece, ""


def _log_add(a: float, b: float) -> float:
    return max(a, b) + log1p(exp(-abs(a - b)))


@njit(cache=True, nogil=True)
def _best(
    row: Floats, tokens: Tokens, costs: Floats, weight: float, floor: float, count: int
) -> Ranked:
    """The `count` tokens that gain most, of those that gain more than `floor`."""
    best = [(0.0, 0) for _ in range(0)]
    for index in range(len(tokens)):
        gain = row[tokens[index]] - weight * costs[index]
        if gain > floor:
            floor = _rank(best, gain, tokens[index], count, floor)
    return best


@njit(cache=True, nogil=True)
def _likeliest(row: Floats, count: int) -> Ranked:
    best, floor = [(0.0, 0) for _ in range(0)], -inf
    for token in range(END + 1, len(row)):
        if row[token] > floor:
            floor = _rank(best, np.float64(row[token]), token, count, floor)
    return best


@njit(cache=True, nogil=True)
def _rank(best: Ranked, gain: float, token: int, count: int, floor: float) -> float:
    """Insert a token, and return the gain that the next must beat."""
    place = len(best)
    while place and best[place - 1][0] < gain:
        place -= 1
    best.insert(place, (gain, token))
    return best.pop()[0] if len(best) > count else floor
