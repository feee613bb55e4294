"""What the published system got wrong, one by one and in groups."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from gramtune.grammar.words import spoken_words
from gramtune.report.tables import Row, Tables

ERRORS = ("WM", "MI", "MD")
MOST_OF_A_KIND = 1000
"""Each kind has its own limit, or the rejections, being least confident, would never be listed."""
NO_MEANING = "null"
_DETAILS = "reports/details"
_HEARD = ("text", "first_text", "second_text")


class Mistakes:
    """Of both splits: the more examples, the better the diagnosis."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._errors = tables.table(_DETAILS, ("outcome", "in", ERRORS)).sort_by(
            [("confidence", "descending"), ("line", "ascending")]
        )

    def __len__(self) -> int:
        return len(self._errors)

    def most_confident(self) -> list[Row]:
        kinds = (self._errors.filter(pc.field("outcome") == kind) for kind in ERRORS)
        rows = [row for kind in kinds for row in kind.slice(0, MOST_OF_A_KIND).to_pylist()]
        return sorted(rows, key=lambda row: (-row["confidence"], row["line"]))

    def confusions(self) -> list[Row]:
        """Each label with a wrong meaning that was accepted for it, the commonest first."""
        return _counted(self._errors.filter(pc.field("accepted")), ["true_meaning", "meaning"])

    def unlabelled_phrases(self) -> list["Phrase"]:
        """What was said more than once with no meaning, and what it was taken for."""
        rows = self._tables.table(_DETAILS, true_meaning=NO_MEANING)
        said = pc.coalesce(*(rows[name] for name in ("true_text", "second_text", "first_text")))
        taken_for = pc.if_else(rows["accepted"], rows["meaning"], NO_MEANING)
        phrases: dict[str, Phrase] = defaultdict(Phrase)
        for row in _counted(pa.table({"said": said, "meaning": taken_for}), ["said", "meaning"]):
            if text := _spoken(row["said"]):
                phrases[text].add(text, row["meaning"], row["count"])
        return _commonest([phrase for phrase in phrases.values() if phrase.count > 1])

    def uncovered_phrases(self) -> list["Phrase"]:
        """Those with a meaning that a pass heard word for word, yet that never got the meaning."""
        right = self._tables.table(_DETAILS, outcome="CM")["true_text"].unique()
        understood = set(map(_spoken, right.to_pylist()))
        missed = self._errors.filter(
            (pc.field("true_meaning") != NO_MEANING)
            & (pc.field("true_meaning") != pc.field("meaning"))
        )
        phrases: dict[str, Phrase] = defaultdict(Phrase)
        for row in _counted(missed, ["true_text", "true_meaning", "meaning", *_HEARD]):
            text, label = _spoken(row["true_text"]), json.loads(row["true_meaning"])
            # A label may be only a concept's name, and then any value of that concept is right.
            was_only_shy = [label] == list(json.loads(row["meaning"]) or ())
            was_heard = text in (_spoken(row[name]) for name in _HEARD)
            if text and was_heard and not was_only_shy and text not in understood:
                phrases[text].add(text, row["true_meaning"], row["count"])
        return _commonest(list(phrases.values()))


@dataclass
class Phrase:
    text: str = ""
    count: int = 0
    meanings: Counter[str] = field(default_factory=Counter)
    """As JSON, with how often each went with the phrase."""

    def add(self, text: str, meaning: str, count: int) -> None:
        self.text, self.count = text, self.count + count
        if meaning != NO_MEANING:
            self.meanings[meaning] += count


def _commonest(phrases: list[Phrase]) -> list[Phrase]:
    return sorted(phrases, key=lambda each: (-each.count, -each.meanings.total(), each.text))


def _counted(table: pa.Table, columns: list[str], most: int = 20_000) -> list[Row]:
    """The commonest combinations of the columns' values, each with its `count`."""
    counts = table.group_by(columns).aggregate([([], "count_all")])
    order = [("count", "descending"), *((name, "ascending") for name in columns)]
    ranked = counts.rename_columns({"count_all": "count"}).sort_by(order)
    return list(ranked.slice(0, most).to_pylist())


def _spoken(text: str | None) -> str:
    return " ".join(spoken_words(text or ""))
