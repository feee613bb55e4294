"""Phrase lists: one entry a line, in the columns `phrase`, `meaning` and `weight`.

Only the first is needed. Tabs part the columns, so that an entry may hold commas; in a file named
`.csv`, commas or semicolons do. A header row may name the columns in another order.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from upath import UPath

from gramtune.errors import InputError
from gramtune.files import decode_text
from gramtune.grammar import limits
from gramtune.grammar.document import read_weight
from gramtune.grammar.recursion import callees, recursive_rules
from gramtune.grammar.rules import Choice, Grammar, Text
from gramtune.grammar.words import spoken_words

_COLUMNS = {
    **dict.fromkeys(["phrase", "phrases", "entry", "text", "name", "utterance"], "phrase"),
    **dict.fromkeys(["meaning", "value", "tag"], "meaning"),
    **dict.fromkeys(["weight", "count", "frequency"], "weight"),
    **dict.fromkeys(["note", "notes", "comment", "comments"], "note"),
}
_TITLE_ROWS = 5
_COMMENT = re.compile(r"^ *#(?![\d\t,;]|$).*|(?:\t| {2})# \D.*", re.MULTILINE)
_GRAMMAR_SYNTAX = re.compile(r"\||[-=]>|<\w+>|\$[A-Za-z]\w* *=")
_DECIMAL_COMMA = re.compile(r"^(0|\d+(?!,\d{3}$)),(\d+)$")

_Row = tuple[int, list[str]]


class Phrase(NamedTuple):
    text: str
    meaning: str | None = None
    weight: float = 1.0


def read_phrases(path: UPath) -> list[Phrase]:
    return parse_phrases(decode_text(limits.read_limited(path), str(path)), path)


def parse_phrases(text: str, path: UPath) -> list[Phrase]:
    file, suffix = str(path), path.suffix.lower()
    lines = _without_comments(text).split("\n")
    limits.check_entries(sum(map(bool, lines)), file)
    separator = _separator(lines) if suffix == ".csv" else "\t"
    rows = list(_rows(lines, separator, file))
    columns, rows = _split_header(rows, suffix in (".csv", ".tsv"), file)
    if not rows:
        raise InputError("has no entries", "Write one phrase a line", file)
    return [_phrase(cells, columns, file, line) for line, cells in rows]


def phrase_choice(phrases: Sequence[Phrase]) -> Choice:
    texts = tuple(Text(phrase.text, phrase.meaning) for phrase in phrases)
    return Choice(texts, tuple(phrase.weight for phrase in phrases))


def phrase_grammar(phrases: Sequence[Phrase], files: tuple[UPath, ...] = ()) -> Grammar:
    return Grammar({"entry": phrase_choice(phrases)}, "entry", files)


def with_phrases(grammar: Grammar, phrases: Sequence[Phrase]) -> Grammar:
    """The grammar with each phrase as one more top-level alternative."""
    body, added = grammar.rules[grammar.root], phrase_choice(phrases)
    old = body if isinstance(body, Choice) else Choice((body,), (1.0,))
    wider = Choice(old.items + added.items, old.weights + added.weights)
    # Where the root refers to itself, that must not come to mean the new entries too.
    is_recursive = grammar.root in recursive_rules(callees(grammar.rules))
    root = grammar.root + "@wider" if is_recursive else grammar.root
    return replace(grammar, rules={**grammar.rules, root: wider}, root=root)


def _without_comments(text: str) -> str:
    """A lone # is the telephone's key, unless the file has comments that it may belong to."""
    text, comments = _COMMENT.subn("", text) if "#" in text else (text, 0)
    return re.sub(r"(?m)^ *#$", "", text) if comments else text


def _separator(lines: list[str]) -> str:
    """The one that most lines hold. A semicolon wins a tie, as commas then belong to the cells."""
    if lines[0].startswith("sep=") and len(lines[0]) == 5:  # Excel's way to say it
        separator, lines[0] = lines[0][4], ""
        return separator
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines[:1000]]
    counts = {sign: sum(sign in line for line in unquoted) for sign in "\t;,"}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def _rows(lines: list[str], separator: str, file: str) -> Iterator[_Row]:
    """The rows that hold something, each with its line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for line, row in enumerate(reader, 1):
            if reader.line_num != line:
                remedy = "Close the quote, and keep each entry on one line"
                raise InputError("a quoted cell runs past the end of its line", remedy, file, line)
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield line, cells
    except csv.Error as error:
        remedy = "Write one phrase a line, and close every quote"
        raise InputError(f"is not a list ({error})", remedy, file, reader.line_num) from None


def _split_header(rows: list[_Row], is_table: bool, file: str) -> tuple[list[str], list[_Row]]:
    """What each column holds, and the rows below the header, if there is one."""
    for index, (line, cells) in enumerate(rows[: _TITLE_ROWS + 1]):
        names = [_COLUMNS.get(cell.lower(), cell and "?") for cell in cells]
        is_sole = is_table and index == 0 and cells[0].lower() in ("phrase", "phrases", "entry")
        if not is_sole and not ("phrase" in names and {"meaning", "weight"} & set(names)):
            continue
        for cell, name in zip(cells, names, strict=True):
            if name == "?" or (name not in ("", "note") and names.count(name) > 1):
                remedy = "Name the columns phrase, meaning and weight, once each, and others note"
                raise InputError(f"cannot tell what the column {cell!r} is for", remedy, file, line)
        if any(sum(map(bool, title)) > 1 for _, title in rows[:index]):
            remedy = "Move the header to the top, or start the lines above it with #"
            raise InputError("there are entries above the header", remedy, file, line)
        return names, rows[index + 1 :]
    return ["phrase", "meaning", "weight"], rows


def _phrase(cells: list[str], columns: list[str], file: str, line: int) -> Phrase:
    row = {name: cell for name, cell in zip_longest(columns, cells) if cell}
    if extra := row.get(None) or row.get(""):
        remedy = "Give a phrase, a meaning and a weight at most, and quote a cell with a separator"
        raise InputError(f"{extra!r} is in no known column", remedy, file, line)
    text = row.get("phrase", "")
    if "\0" in text:
        raise InputError("is not UTF-8 text", "Save it as UTF-8", file, line)
    if not text.isalpha() or not text.isascii():
        if not spoken_words(text):
            remedy = "Write the phrase in words, in the first column"
            raise InputError(f"the entry {text!r} has nothing to say", remedy, file, line)
        if sign := _GRAMMAR_SYNTAX.search(text):
            remedy = "Write one phrase a line with a tab before its meaning, or use SRGS or JSGF"
            raise InputError(f"{sign[0]!r} means nothing in a phrase list", remedy, file, line)
    weight = row.get("weight") and _DECIMAL_COMMA.sub(r"\1.\2", row["weight"])
    return Phrase(text, row.get("meaning"), read_weight(weight, file, line))
