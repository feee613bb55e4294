"""Questions about all of a grammar's sentences, answered without listing them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gramtune.grammar.expansion import expand
from gramtune.grammar.markup import Kind, markup, read_markup
from gramtune.grammar.meaning import Meaning, Value, meaning_key, value_key, value_of
from gramtune.grammar.network import FINAL, START, Arc
from gramtune.grammar.parsing import best_path
from gramtune.grammar.rules import Grammar, Tag, Text

SPARE_STEPS = 200_000
"""Each search may follow every arc a few times, and then this many more."""

_PASSES = 3
_WAYS_KEPT = 4  # of reaching one state by the same words
_ENDINGS_KEPT = 100
_LONGEST_PATH = 300  # in markup symbols
_BLANK = markup(Kind.TEXT)

_Path = tuple[str, ...]  # of markup
_State = tuple[str, int]  # a concept and a state of its network
_Ways = dict[_State, list[_Path]]


class Ambiguity(NamedTuple):
    phrase: str
    meanings: list[Meaning]


def find_ambiguities(grammars: Mapping[str, Grammar], limit: int = 100) -> list[Ambiguity]:
    """Phrases with two meanings, in one grammar or across several, the shortest first.

    All that it reports are real. For phrase lists it misses none. Where many phrases are ambiguous
    for one reason it gives one of them, and in a vast grammar it may stop before the long ones.
    """
    return list(islice(_AmbiguitySearch(grammars).ambiguities(), limit))


class _AmbiguitySearch:
    """The subset construction, breadth first, remembering a few ways into each state."""

    def __init__(self, grammars: Mapping[str, Grammar]) -> None:
        networks = {concept: expand(grammar) for concept, grammar in grammars.items()}
        self.arcs = {concept: network.arcs_by_word() for concept, network in networks.items()}
        self.steps = SPARE_STEPS + _PASSES * sum(len(each.arcs) for each in networks.values())

    def ambiguities(self) -> Iterator[Ambiguity]:
        start = self._closure([((concept, START), ()) for concept in self.arcs])
        waiting: deque[tuple[tuple[str, ...], _Ways]] = deque([((), start)])
        seen = set()
        while waiting and self.steps > 0:
            words, ways = waiting.popleft()
            for word, arrivals in self._moves(ways).items():
                if self.steps <= 0:
                    return
                onward = self._closure(arrivals)
                if len(meanings := _meanings(onward)) > 1:
                    yield Ambiguity(" ".join((*words, word)), meanings)
                key = frozenset((state, _differences(paths)) for state, paths in onward.items())
                if key not in seen:
                    seen.add(key)
                    waiting.append(((*words, word), onward))

    def _moves(self, ways: _Ways) -> dict[str, list[tuple[_State, _Path]]]:
        moves: dict[str, list[tuple[_State, _Path]]] = defaultdict(list)
        for (concept, state), paths in ways.items():
            for word, arcs in self.arcs[concept][state].items():
                if word:
                    moves[word] += [_follow(concept, arc, path) for arc in arcs for path in paths]
        return moves

    def _closure(self, arrivals: list[tuple[_State, _Path]]) -> _Ways:
        ways: _Ways = defaultdict(list)
        for state, path in arrivals:  # which grows as silent arcs are followed
            self.steps -= 1
            paths = ways[state]
            has_room = len(paths) < (_ENDINGS_KEPT if state[1] == FINAL else _WAYS_KEPT)
            if has_room and path not in paths and len(path) <= _LONGEST_PATH:
                paths.append(path)
                silent = self.arcs[state[0]][state[1]].get("", ())
                arrivals += [_follow(state[0], arc, path) for arc in silent]
        return ways


def _follow(concept: str, arc: Arc, path: _Path) -> tuple[_State, _Path]:
    return (concept, arc.target), (*path, arc.markup) if arc.markup else path


def _meanings(ways: _Ways) -> list[Meaning]:
    """The different meanings of the paths that end here, if there are several paths."""
    ended = [(name, path) for name, state in ways if state == FINAL for path in ways[name, state]]
    meanings: dict[str, Meaning] = {}
    for concept, path in ended if len(ended) > 1 else ():
        meaning = {concept: value_of(path)}
        meanings.setdefault(meaning_key(meaning), meaning)
    return list(meanings.values())


def _differences(paths: Sequence[_Path]) -> frozenset[str]:
    """The markup that only some of the paths have. The search forgets the rest of their past."""
    if len(paths) < 2:
        return frozenset()
    return frozenset().union(*paths) - frozenset(paths[0]).intersection(*paths)


class Values:
    """What one grammar can mean. Make one of these to ask about many values."""

    def __init__(self, grammar: Grammar) -> None:
        network = expand(grammar)
        self._arcs = network.arcs_by_word()
        self._steps = SPARE_STEPS + _PASSES * len(network.arcs)
        self._means_its_words = not any(
            isinstance(node, Tag) or (isinstance(node, Text) and node.value is not None)
            for node in grammar.nodes()
        )

    def holds(self, value: Value) -> bool | None:
        """A list stands for several phrases of the concept, so each of its values must hold."""
        if isinstance(value, list):
            answers = {self.holds(part) for part in value}
            return False if False in answers else None if None in answers else True
        key = value_key(value)
        path = None if isinstance(value, dict) else best_path(self._arcs, str(value))
        if path is not None and value_key(value_of(path)) == key:
            return True
        if path is None and self._means_its_words:
            return False
        keys, is_complete = self._known
        return key in keys or (False if is_complete else None)

    @cached_property
    def _known(self) -> tuple[set[str], bool]:
        """Keys of values, and whether they are all."""
        # Tags seldom depend on the wording round them, and without it there are far fewer paths.
        paths, is_complete = self._paths(blank_text=True)
        keys = [value_key(value_of(_reworded(path, "1"))) for path in paths]
        reworded = (value_key(value_of(_reworded(path, "23"))) for path in paths)
        if all(key == other for key, other in zip(keys, reworded, strict=True)):
            return set(keys), is_complete
        paths, is_complete = self._paths(blank_text=False)
        return {value_key(value_of(path)) for path in paths}, is_complete

    def _paths(self, blank_text: bool) -> tuple[list[_Path], bool]:
        """Different sequences of markup, breadth first, and whether they are all."""
        reached: list[tuple[int, _Path]] = [(START, ())]
        seen, steps = set(reached), self._steps
        for state, path in reached:  # which grows
            if steps <= 0 or len(path) > _LONGEST_PATH:
                steps = 0
                break
            for arc in (arc for arcs in self._arcs[state].values() for arc in arcs):
                steps -= 1
                symbol = arc.markup
                if blank_text and read_markup(symbol)[0] is Kind.TEXT:
                    symbol = "" if path[-1:] == (_BLANK,) else _BLANK
                if (step := (arc.target, (*path, symbol) if symbol else path)) not in seen:
                    seen.add(step)
                    reached.append(step)
        return [path for state, path in reached if state == FINAL], steps > 0


def _reworded(path: _Path, text: str) -> Iterable[str]:
    return (markup(Kind.TEXT, text) if symbol == _BLANK else symbol for symbol in path)
