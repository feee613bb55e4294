"""The meaning of a written sentence under one grammar."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from upath import UPath

from gramtune.files import locate
from gramtune.grammar.expansion import expand
from gramtune.grammar.formats import load_builtin, load_grammar
from gramtune.grammar.meaning import Meaning, value_of
from gramtune.grammar.network import FINAL, START, Arc
from gramtune.grammar.rules import VOID, Choice, Grammar, Node, Repeat, Series, Text
from gramtune.grammar.words import ANY_WORD, Reading, spoken_forms, spoken_tokens

# High enough that a grammar's own words, and a token's usual reading, win where they can.
_ANY_WORD_COST = 30.0
_OTHER_READING_COST = 15.0

_Position = tuple[int, Reading]
"""How many tokens of the sentence are begun, and the words that are left of the last."""


def parse(grammar: str, sentence: str) -> Meaning | None:
    """`grammar` is `file`, `file#rule` or `builtin:NAME`. None if it lacks the sentence."""
    concept, loaded = _load(grammar)
    words = {word for forms in spoken_tokens(sentence) for form in forms for word in form}
    rules = {name: _narrowed(body, words) for name, body in loaded.rules.items()}
    path = best_path(expand(replace(loaded, rules=rules)).arcs_by_word(), sentence)
    return None if path is None else {concept: value_of(path)}


def best_path(arcs: list[dict[str, list[Arc]]], sentence: str) -> list[str] | None:
    """The markup of the likeliest path that says the sentence, by Dijkstra's search."""
    tokens = spoken_tokens(sentence)
    start: tuple[int, _Position] = (START, (0, ()))
    goal = (FINAL, (len(tokens), ()))
    order = count()  # Of equal paths, the one through the earlier alternative wins.
    waiting = [(0.0, next(order), start, start, "")]
    came_from = {}
    while waiting and goal not in came_from:
        cost, _, here, previous, markup = heapq.heappop(waiting)
        if here in came_from:
            continue
        came_from[here] = previous, markup
        for word, position, extra in _steps(tokens, here[1]):
            for arc in arcs[here[0]].get(word, ()):
                there = (arc.target, position)
                entry = (cost + extra + arc.cost, next(order), there, here, arc.markup)
                heapq.heappush(waiting, entry)
    if goal not in came_from:
        return None
    path, here = [], goal
    while here != start:
        here, markup = came_from[here]
        path.append(markup)
    return [markup for markup in reversed(path) if markup]


def _steps(
    tokens: list[tuple[Reading, ...]], position: _Position
) -> Iterator[tuple[str, _Position, float]]:
    """What an arc may read here, with the position after it and the cost of reading it so."""
    yield "", position, 0.0
    begun, left = position
    if not left and begun == len(tokens):
        return
    for rank, reading in enumerate([left] if left else tokens[begun]):
        after = (begun if left else begun + 1, reading[1:])
        cost = _OTHER_READING_COST if rank else 0.0
        yield reading[0], after, cost
        yield ANY_WORD, after, cost + _ANY_WORD_COST


def _narrowed(node: Node, words: set[str]) -> Node:
    """Without the alternatives whose first token is not among the words. Lists shrink most."""
    match node:
        case Choice(items, weights):
            kept = [index for index, item in enumerate(items) if _may_be_said(item, words)]
            shares = [weights[index] for index in kept]
            narrowed = [_narrowed(items[index], words) for index in kept]
            return Choice((*narrowed, VOID), (*shares, max(sum(weights) - sum(shares), 0.0)))
        case Series(items):
            return Series(tuple(_narrowed(item, words) for item in items))
        case Repeat(item):
            return replace(node, item=_narrowed(item, words))
    return node


def _may_be_said(node: Node, words: set[str]) -> bool:
    first = node.items[0] if isinstance(node, Series) and node.items else node
    if not isinstance(first, Text):
        return True
    return any(map(words.issuperset, spoken_forms(first.text.partition(" ")[0])))


def _load(grammar: str) -> tuple[str, Grammar]:
    if grammar.startswith("builtin:"):
        loaded = load_builtin(grammar)
        return loaded.root, loaded
    has_rule = "#" in grammar and not locate(grammar).is_file()
    file, rule = grammar.rsplit("#", 1) if has_rule else (grammar, "")
    return UPath(file).stem, load_grammar(locate(file), rule or None)
