"""Which rules come back to themselves, and at which end."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from gramtune.grammar.cycles import cycles
from gramtune.grammar.rules import Choice, Node, Reference, Repeat, Series, Tag, walk

LEFT, RIGHT = 0, -1


def recursive_rules(rules: Mapping[str, Node], end: int | None = None) -> set[str]:
    """The rules that refer to themselves at any remove: anywhere, or at their LEFT or RIGHT end."""
    find: Callable[[Node], Iterable[Node]] = walk if end is None else partial(_at_end, end=end)
    calls = {
        name: {node.rule for node in find(body) if isinstance(node, Reference)}
        for name, body in rules.items()
    }
    return {name for group in cycles(calls) for name in group}


def _at_end(node: Node, end: int) -> Iterator[Node]:
    match node:
        case Choice(items):
            for item in items:
                yield from _at_end(item, end)
        case Series(items) if spoken := [item for item in items if not isinstance(item, Tag)]:
            yield from _at_end(spoken[end], end)
        case Repeat(item, _, 1):
            yield from _at_end(item, end)
        case _:
            yield node
