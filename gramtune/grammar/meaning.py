"""The meaning of a path through G, from its words and markup alone."""

import json
from collections import deque
from collections.abc import Iterable, Sequence

from gramtune.grammar.markup import Kind, markup, read_markup
from gramtune.grammar.semantics import Match
from gramtune.grammar.semantics import Value as Value
from gramtune.grammar.words import ANY_WORD, spoken_words

Meaning = dict[str, Value]
_Step = tuple[Kind | None, str]

CLOSING = markup(Kind.END_CONCEPT)
_OPENING_PREFIX = markup(Kind.CONCEPT).removesuffix("}")
_END: _Step = (Kind.END_RULE, "")


def opening(concept: str) -> str:
    return markup(Kind.CONCEPT, concept)


def meaning_of(symbols: Sequence[str]) -> Meaning | None:
    """Each concept's value, or the list of its different values. None if there is no concept."""
    found: dict[str, list[Value]] = {}
    start = 0
    for index, symbol in enumerate(symbols):
        if symbol.startswith(_OPENING_PREFIX):
            start = index
        elif symbol == CLOSING:
            values = found.setdefault(read_markup(symbols[start])[1], [])
            value = value_of(symbols[start + 1 : index])
            if all(value_key(value) != value_key(earlier) for earlier in values):
                values.append(value)
    return {name: values if values[1:] else values[0] for name, values in found.items()} or None


def value_of(symbols: Iterable[str]) -> Value:
    """The value of one grammar's path."""
    matches = [Match()]
    said: list[str] = []
    for kind, text in unfold_recursion(symbols):
        if kind is None and text != ANY_WORD:
            said.append(text)
        elif kind is Kind.TEXT:
            matches[-1].written.append(text)
            said.clear()
        elif kind is Kind.TAG:
            matches[-1].run(text)
        elif kind is Kind.RULE:
            matches.append(Match(text))
        elif kind is Kind.END_RULE:
            part = matches.pop()
            matches[-1].add(part)
    # With no written form at all, the words stand for themselves.
    matches[0].written = matches[0].written or said
    return matches[0].meaning


def meaning_key(meaning: Meaning | str | None) -> str:
    """Equal for meanings that differ only in letter case, key order or how they are written."""
    return json.dumps(meaning.casefold()) if isinstance(meaning, str) else value_key(meaning)


def value_key(value: Value) -> str:
    return json.dumps(_canonical(value), sort_keys=True)


def _canonical(value: Value) -> Value:
    match value:
        case None:
            return None
        case dict():
            return {name.casefold(): _canonical(part) for name, part in value.items()}
        case list():
            return [_canonical(part) for part in value]
        case float() if value.is_integer():
            value = int(value)
    return " ".join(spoken_words(str(value))) or str(value).strip()


def unfold_recursion(symbols: Iterable[str]) -> list[_Step]:
    """The steps of a path, with its RIGHT and LEFT markup turned back into nested rules."""
    waiting = deque(map(read_markup, symbols))
    steps: list[_Step] = []
    open_rules: list[tuple[int, list[_Step]]] = []  # where each starts, and what follows its end
    while waiting:
        kind, text = step = waiting.popleft()
        if kind is Kind.RIGHT:
            rule, *passed = map(read_markup, text.split())
            open_rules.append((len(steps), passed))
            steps.append(rule)
        elif kind is Kind.LEFT:
            start = open_rules[-1][0]
            waiting.extendleft(reversed([*map(read_markup, text.split()), *steps[start:], _END]))
            del steps[start + 1 :]
        else:
            if kind is Kind.RULE:
                open_rules.append((len(steps), []))
            elif kind is Kind.END_RULE:
                waiting.extendleft(reversed(open_rules.pop()[1]))
            steps.append(step)
    return steps
