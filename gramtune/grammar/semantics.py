"""What tags do to a rule's value, as in W3C's Semantic Interpretation (SISR).

A tag's program is JSON, never code: a list of `[fields, expression]`, each of which sets
`out.field...` to the expression's value. An expression is one of

    ["value", 7]                    ["out"]             ["rule", name or null for the latest]
    ["field", expression, name]     ["object", {...}]   ["text", name, null, or "" for this rule]
    ["+" | "-" | "*" | "/", expression, expression]     ["number", expression]
"""

import json
import math
import operator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"
Expression = list[Any]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def literal_program(value: Value) -> str:
    return json.dumps([[[], ["value", value]]], separators=(",", ":"))


@dataclass
class Match:
    """One use of a rule: its words, the rules it referred to, and what its tags made of them."""

    name: str = ""
    written: list[str] = field(default_factory=list)
    parts: list["Match"] = field(default_factory=list)
    out: Value = None

    @property
    def text(self) -> str:
        return " ".join(self.written)

    @property
    def tagged_value(self) -> Value:
        """What its own tags gave, else the last value that tags gave to a part."""
        values = [part.tagged_value for part in self.parts] if self.out is None else [self.out]
        return next((value for value in reversed(values) if value is not None), None)

    @property
    def value(self) -> Value:
        value = self.tagged_value
        if isinstance(value, dict) and "SWI_meaning" in value:
            return value["SWI_meaning"]
        return self.text if value is None else value

    def add(self, part: "Match") -> None:
        self.parts.append(part)
        self.written += part.written

    def run(self, program: str) -> None:
        for fields, expression in json.loads(program):
            self.out = _with_field(self.out, fields, self._evaluate(expression))

    def _evaluate(self, expression: Expression) -> Value:
        match expression:
            case ["value", value]:
                return value
            case ["out"]:
                return self.out
            case ["rule", name]:
                part = self._part(name)
                return part and (part.text if part.tagged_value is None else part.tagged_value)
            case ["text", name]:
                part = self if name == "" else self._part(name)
                return part and part.text
            case ["field", owner, name]:
                fields = self._evaluate(owner)
                return fields.get(name) if isinstance(fields, dict) else None
            case ["object", fields]:
                values = {name: self._evaluate(part) for name, part in fields.items()}
                return {name: value for name, value in values.items() if value is not None}
            case ["number", operand]:
                return _calculate("+", 0, self._evaluate(operand))
        sign, left, right = expression[0], *map(self._evaluate, expression[1:])
        if sign != "+":
            return _calculate(sign, left, right)
        if left is None or right is None:
            return right if left is None else left
        if isinstance(left, str) or isinstance(right, str):
            return _to_text(left) + _to_text(right)
        return _calculate(sign, left, right)

    def _part(self, name: str | None) -> "Match | None":
        return next((part for part in reversed(self.parts) if name in (None, part.name)), None)


def _with_field(owner: Value, path: list[str], value: Value) -> Value:
    """A copy of `owner` with `value` at `path`. What is undefined is left out."""
    if not path:
        return value
    fields = dict(owner) if isinstance(owner, dict) else {}
    fields[path[0]] = _with_field(fields.get(path[0]), path[1:], value)
    return {name: value for name, value in fields.items() if value is not None}


def _to_text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _calculate(sign: str, left: Value, right: Value) -> Value:
    """Undefined where ECMAScript has NaN or Infinity, which JSON cannot hold."""
    try:
        result: float = _ARITHMETIC[sign](float(_to_text(left)), float(_to_text(right)))
    except (ValueError, ZeroDivisionError):
        return None
    if not math.isfinite(result):
        return None
    return int(result) if result.is_integer() else result
