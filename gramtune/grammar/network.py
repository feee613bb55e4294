"""A rule tree expanded into states and arcs, without listing its sentences.

Every node is laid between a source and a target state, and adds no arc into its source or out of
its target. So alternatives can share both, and a loop in one cannot leak into another.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from gramtune.errors import InputError
from gramtune.grammar import limits
from gramtune.grammar.cycles import cycles
from gramtune.grammar.markup import Kind, markup
from gramtune.grammar.recursion import LEFT, RIGHT, recursive_rules
from gramtune.grammar.rules import (
    AnyWord,
    Choice,
    Grammar,
    Node,
    Reference,
    Repeat,
    Series,
    Tag,
    Text,
)
from gramtune.grammar.words import ANY_WORD, spoken_tokens

START, FINAL = 0, 1
_DEEPEST_EXPANSION = 2 * limits.MAX_NESTING


class Arc(NamedTuple):
    """An empty `word` or `markup` is epsilon. The cost is -ln p."""

    source: int
    target: int
    word: str
    markup: str
    cost: float


@dataclass
class Network:
    """Paths run from START to FINAL, and every cycle holds a word."""

    arcs: list[Arc] = field(default_factory=list)
    states: int = 2


def expand(grammar: Grammar) -> Network:
    builder = _Builder(grammar)
    builder.lay(Reference(grammar.root), START, FINAL, 0.0, _Place())
    builder.open_silent_cycles()
    return builder.network


class _Call(NamedTuple):
    """One rule being laid out, with the states just inside its brackets."""

    rule: str
    first: int
    last: int


class _Silent(NamedTuple):
    """A step that says nothing: the bracket of `rule`, a tag, or the cost of a choice."""

    markup: str = ""
    cost: float = 0.0
    rule: str | None = None


class _Place(NamedTuple):
    """Where a node stands: in which rules, and the silent steps on each side, nearest first."""

    calls: tuple[_Call, ...] = ()
    before: tuple[_Silent, ...] = ()
    after: tuple[_Silent, ...] = ()
    depth: int = 0

    def chosen_at(self, cost: float) -> "_Place":
        return self._replace(before=(_Silent(cost=cost), *self.before)) if self.before else self


class _Builder:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.network = Network()
        self.has_tags = any(isinstance(node, Tag) for node in grammar.nodes())
        self.recursive = recursive_rules(grammar.rules)
        self.left_recursive = self.recursive and recursive_rules(grammar.rules, LEFT)
        self.right_recursive = self.recursive and recursive_rules(grammar.rules, RIGHT)
        self.prefixes: dict[tuple[int, str], int] = {}
        self.size = 0

    def lay(self, node: Node, source: int, target: int, cost: float, place: _Place) -> None:
        """Join `source` to `target` by the node's sentences, each at `cost` more than its own."""
        if isinstance(node, Text):
            return self._text(node, source, target, cost)
        self._grow()
        if place.depth > _DEEPEST_EXPANSION:
            problem = f"rules and groups nest more than {_DEEPEST_EXPANSION} deep"
            raise InputError(problem, "Flatten them", self.grammar.file)
        place = place._replace(depth=place.depth + 1)
        match node:
            case AnyWord():
                self._arc(source, target, ANY_WORD, cost=cost)
            case Tag(program):
                self._arc(source, target, "", markup(Kind.TAG, program), cost)
            case Series(items):
                self._series(items, source, target, cost, place)
            case Choice(items, weights):
                total = sum(weights)
                for item, weight in zip(items, weights, strict=True):
                    if weight > 0:
                        own = math.log(total) - math.log(weight)
                        self.lay(item, source, target, cost + own, place.chosen_at(own))
            case Repeat():
                self._repeat(node, source, target, cost, place)
            case Reference(rule):
                self._reference(rule, source, target, cost, place)
        return None

    def _text(self, node: Text, source: int, target: int, cost: float) -> None:
        tokens = spoken_tokens(node.text)
        written = markup(Kind.TEXT, node.value or node.text)
        if not tokens:
            self._arc(source, target, "", written, cost)
        for index, readings in enumerate(tokens, 1):
            if index == len(tokens):
                for *words, last in readings:
                    self._arc(self._prefix(source, words), target, last, written, cost)
            elif len(readings) == 1:
                source = self._prefix(source, list(readings[0]))
            else:
                joint = self._state()
                for *words, last in readings:
                    self._arc(self._prefix(source, words), joint, last)
                source = joint

    def _prefix(self, state: int, words: list[str]) -> int:
        """Entries that start with the same words share those arcs."""
        for word in words:
            if (state, word) not in self.prefixes:
                self.prefixes[state, word] = self._state()
                self._arc(state, self.prefixes[state, word], word)
            state = self.prefixes[state, word]
        return state

    def _series(
        self, items: tuple[Node, ...], source: int, target: int, cost: float, place: _Place
    ) -> None:
        if not items:
            return self._arc(source, target, cost=cost)
        spoken = [index for index, item in enumerate(items) if not isinstance(item, Tag)]
        for index, item in enumerate(items):
            before = after = _NO_STEPS
            if place.before and spoken[:1] == [index]:
                before = (*_tags(items[:index][::-1]), *place.before)
            if place.after and spoken[-1:] == [index]:
                after = (*_tags(items[index + 1 :]), *place.after)
            end = target if index == len(items) - 1 else self._state()
            self.lay(item, source, end, cost, place._replace(before=before, after=after))
            source, cost = end, 0.0
        return None

    def _repeat(self, node: Repeat, source: int, target: int, cost: float, place: _Place) -> None:
        if node.most != 1:
            place = place._replace(before=(), after=())
        copies = max(node.least, 1) if node.most is None else node.most
        for count in range(copies):
            stop, more = _repeat_costs(node, count)
            self._arc(source, target, cost=cost + stop)
            end = self._state()
            if node.most is None and count == copies - 1:
                loop = self._state()
                self._arc(source, loop, cost=cost + more)
                self._arc(end, loop, cost=_repeat_costs(node, copies)[1])
                self.lay(node.item, loop, end, 0.0, place)
            elif more < math.inf:
                self.lay(node.item, source, end, cost + more, place.chosen_at(more))
            source, cost = end, 0.0
        self._arc(source, target, cost=cost + _repeat_costs(node, copies)[0])

    def _reference(self, rule: str, source: int, target: int, cost: float, place: _Place) -> None:
        body = self.grammar.rules[rule]
        if not self.has_tags and rule not in self.recursive:
            return self.lay(body, source, target, cost, place)
        start, end = self._markup(Kind.RULE, rule.partition("@")[0]), self._markup(Kind.END_RULE)
        calls = [call for call in place.calls if call.rule == rule]
        before = _steps_to(rule, place.before, self.right_recursive)
        after = _steps_to(rule, place.after, self.left_recursive)
        if before and after:
            pass  # A rule that is only itself adds no sentence.
        elif before:
            passed = " ".join(step.markup for step in reversed(before[:-1]))
            cost = sum(step.cost for step in before)
            self._arc(calls[-1].last, target, "", self._markup(Kind.LEFT, passed), cost)
        elif after:
            passed = " ".join([start, *(step.markup for step in after)])
            self._arc(source, calls[-1].first, "", self._markup(Kind.RIGHT, passed), cost)
        elif len(calls) <= limits.CENTRE_RECURSION_DEPTH:
            call = _Call(rule, self._state(), self._state())
            self._arc(source, call.first, "", start, cost)
            self._arc(call.last, target, "", end)
            if rule in self.recursive:
                before = (_Silent(start, rule=rule), *place.before)
                after = (_Silent(end, rule=rule), *place.after)
            inside = _Place((*place.calls, call), before, after, place.depth)
            self.lay(body, call.first, call.last, 0.0, inside)
        return None

    def open_silent_cycles(self) -> None:
        """Replace each tangle of wordless cycles, as in `[a]*`, by the cheapest ways through it."""
        silent: dict[int, list[Arc]] = defaultdict(list)
        for arc in self.network.arcs:
            if not arc.word:
                silent[arc.source].append(arc)
        successors = {state: [arc.target for arc in arcs] for state, arcs in silent.items()}
        tangle = {state: group[0] for group in cycles(successors) for state in group}
        if not tangle:
            return
        inner: dict[int, list[Arc]] = defaultdict(list)
        exits = {state: self._state() for state in tangle}
        arcs, self.network.arcs = self.network.arcs, []
        for arc in arcs:
            if arc.source not in tangle:
                self.network.arcs.append(arc)
            elif not arc.word and tangle.get(arc.target) == tangle[arc.source]:
                inner[arc.source].append(arc)
            else:
                self.network.arcs.append(arc._replace(source=exits[arc.source]))
        for entry in sorted({arc.target for arc in self.network.arcs} & tangle.keys()):
            self._cheapest_ways(entry, inner, exits)

    def _cheapest_ways(
        self, entry: int, inner: dict[int, list[Arc]], exits: dict[int, int]
    ) -> None:
        copies = {entry: entry}
        self._arc(entry, exits[entry])
        waiting = sorted((arc.cost, arc) for arc in inner[entry])
        while waiting:
            cost, arc = heapq.heappop(waiting)
            if arc.target not in copies:
                copy = copies[arc.target] = self._state()
                self._arc(copies[arc.source], copy, "", arc.markup, arc.cost)
                self._arc(copy, exits[arc.target])
                for following in inner[arc.target]:
                    heapq.heappush(waiting, (cost + following.cost, following))

    def _markup(self, kind: Kind, text: str = "") -> str:
        """Only tags need to know where rules start and end."""
        return markup(kind, text) if self.has_tags else ""

    def _state(self) -> int:
        self.network.states += 1
        return self.network.states - 1

    def _arc(
        self, source: int, target: int, word: str = "", markup: str = "", cost: float = 0.0
    ) -> None:
        if cost < math.inf:
            self._grow()
            self.network.arcs.append(Arc(source, target, word, markup, cost))

    def _grow(self) -> None:
        self.size += 1
        if self.size > limits.MAX_ARCS:
            problem = f"the grammar expands to more than {limits.MAX_ARCS:,} arcs"
            remedy = "Lower its repeat counts, or refer to its large rules in fewer places"
            raise InputError(problem, remedy, self.grammar.file)


_NO_STEPS: tuple[_Silent, ...] = ()


def _tags(items: tuple[Node, ...]) -> list[_Silent]:
    return [_Silent(markup(Kind.TAG, item.program)) for item in items if isinstance(item, Tag)]


def _steps_to(rule: str, steps: tuple[_Silent, ...], looping: set[str]) -> tuple[_Silent, ...]:
    """The steps up to the rule's bracket, or none if words may come between, as in a loop."""
    for count, step in enumerate(steps, 1):
        if step.rule == rule:
            return steps[:count]
        if step.rule in looping:
            break
    return ()


def _repeat_costs(node: Repeat, count: int) -> tuple[float, float]:
    """The costs of stopping and of going on, after `count` times."""
    if count < node.least:
        more = 1.0
    elif count == node.most:
        more = 0.0
    elif node.probability is not None:
        more = node.probability
    else:  # Every allowed count is as likely as another; with no bound, half as likely as the last.
        more = 0.5 if node.most is None else 1 - 1 / (node.most - count + 1)
    return _cost(1 - more), _cost(more)


def _cost(probability: float) -> float:
    return -math.log(probability) + 0.0 if probability > 0 else math.inf
