"""The tree of texts that a graph allows, token by token, with look-ahead costs.

Nothing here depends on audio, so one tree serves every clip.
"""

from bisect import bisect_left
from functools import cache, cached_property, lru_cache
from math import inf
from string import digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramtune.recognition.pieces import PAUSES, Pieces, Tokens, spelling_of
from gramtune.recognition.spellings import is_number
from gramtune.recognition.walker import REMEMBERED_TEXTS, WORD_CREDIT, Walker, net_cost

IN_NUMBER = (*digits, "%", "st", "nd", "rd", "th", ".", ",", ":")


class Menu(NamedTuple):
    """Tokens that may come next, each with the cost of the cheapest word that it leads to."""

    tokens: Tokens
    costs: NDArray[np.float32]
    least: float


class Outlook(NamedTuple):
    """All that may follow a text. Costs count from the start of the graph."""

    menus: list[tuple[Menu, float]]
    unknown_continues: float
    """The cost if any letters at all are added to the last word."""
    unknown_starts: float
    """The cost if any new word at all begins."""
    final: float


class PrefixTree:
    """A text has a space before each word, as pieces do. Its last word may be unfinished."""

    def __init__(self, walker: Walker, pieces: Pieces) -> None:
        self._walker = walker
        self._pieces = pieces
        self._spellings = cache(lambda state: sorted(walker.exits(state).by_spelling))
        self._menu = lru_cache(10 * REMEMBERED_TEXTS)(self._make_menu)
        self._boundary = lru_cache(REMEMBERED_TEXTS)(self._make_boundary)
        self.outlook = lru_cache(REMEMBERED_TEXTS)(self._outlook)

    def _outlook(self, text: str) -> Outlook:
        before, space, word = text.rpartition(" ")
        menus: list[tuple[Menu, float]] = []
        continues = starts = final = inf
        if space:
            states, continues, _ = self._boundary(before)
            if is_number(word):
                menus = [(self._number_menu, self._least_number(states))]
            else:
                menus = self._menus(states, f" {spelling_of(word)}")
                menus.append((self._apostrophe_menu, _least(menus)))
        if word or not space:
            states, starts, final = self._boundary(text)
            words = self._menus(states, "")
            menus += [*words, (self._pause_menu, min(starts, final, _least(words)))]
        return Outlook(menus, continues, starts, final)

    def _make_boundary(self, text: str) -> tuple[list[tuple[int, float]], float, float]:
        """After these whole words: the states, the cost of an unknown word, the cost to end."""
        states, unknown, final = [], inf, inf
        for state, paths in self._walker.frontier(text[1:]).items():
            exits, cost = self._walker.exits(state), min(map(net_cost, paths.values()))
            if exits.by_spelling:
                states.append((state, cost - WORD_CREDIT))
            unknown = min([unknown, *(cost + arc.cost - WORD_CREDIT for arc in exits.any_word)])
            final = min(final, cost + exits.final_cost)
        return states, unknown, final

    def _least_number(self, states: list[tuple[int, float]]) -> float:
        """A number's words are known only when it ends. Until then it costs the least it can."""
        return min(_least(self._menus(states, f" {digit}")) for digit in digits)

    def _menus(self, states: list[tuple[int, float]], typed: str) -> list[tuple[Menu, float]]:
        return [(menu, cost) for state, cost in states if (menu := self._menu(state, typed))]

    def _make_menu(self, state: int, typed: str) -> Menu | None:
        """The tokens that carry `typed` on toward a word that leaves the state."""
        arcs, spellings = self._walker.exits(state).by_spelling, self._spellings(state)
        stem, tokens_of = typed[1:], self._pieces.tokens
        matches = spellings[bisect_left(spellings, stem) : bisect_left(spellings, f"{stem}~")]
        if not matches:
            return None
        costed = sorted((min(arcs[spelling]).cost, f" {spelling}") for spelling in matches)
        costs: dict[int, float] = {}
        seen = set()
        for cost, spelling in costed:
            for end in range(len(spelling), len(typed), -1):
                piece = spelling[len(typed) : end]
                if piece in seen:
                    break  # So were its own prefixes, at no greater cost.
                seen.add(piece)
                costs.update(dict.fromkeys(tokens_of.get(piece, ()), cost))
        tokens, charges = np.array([*costs], np.int64), np.array([*costs.values()], np.float32)
        return Menu(tokens, charges, costed[0][0])

    @cached_property
    def _pause_menu(self) -> Menu:
        return self._free_menu(PAUSES)

    @cached_property
    def _apostrophe_menu(self) -> Menu:
        return self._free_menu(("'",))

    @cached_property
    def _number_menu(self) -> Menu:
        return self._free_menu(IN_NUMBER)

    def _free_menu(self, pieces: tuple[str, ...]) -> Menu:
        tokens = self._pieces.among(pieces)
        return Menu(tokens, np.zeros(len(tokens), np.float32), 0.0)


def _least(menus: list[tuple[Menu, float]]) -> float:
    return min((cost + menu.least for menu, cost in menus), default=inf)


@lru_cache(maxsize=16)
def tree_of(walker: Walker, pieces: Pieces) -> PrefixTree:
    """Models with the same tokens share a tree."""
    return PrefixTree(walker, pieces)


class AnyText:
    """Stands in for a tree where no graph holds the search."""

    _OUTLOOK = Outlook([], 0.0, 0.0, 0.0)

    def outlook(self, text: str) -> Outlook:
        return self._OUTLOOK
