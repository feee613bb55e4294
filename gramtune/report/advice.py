"""What to do next, by plain rules. docs/reports.md lists them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gramtune.report.results import Results
from gramtune.report.tables import BEST, Tables
from gramtune.report.vocabulary import Vocabulary

MOST_STEPS = 6
SURE = 0.9
"""A confidence at which an error is as likely to be the label's as the recognizer's."""
TOO_ALIKE = 0.95
WORTHWHILE_GAIN, COSTLY_CAUTION = 1.0, 3.0
"""In points of CA."""
WEAK_CONCEPT_GAP, WEAK_CONCEPT_ERRORS = 10.0, 5
FREQUENT = 5


class Step(NamedTuple):
    action: str
    reason: str
    section: str
    """The part of the page that has the evidence."""


def next_steps(tables: Tables, results: Results | None, words: Vocabulary) -> list[Step]:
    """The most pressing first: what breaks a promise, then what is cheap to put right."""
    if results is None:
        reason = "Nothing here was measured on speech. “gramtune run” tunes τ, α and the threshold."
        return [Step("Label some recordings", reason, "release"), *_on_words(words)]
    steps = [
        *_on_promises(tables, results),
        *_on_errors(results),
        *_on_words(words),
        *_on_settings(tables, results),
    ]
    return steps[:MOST_STEPS]


def _on_promises(tables: Tables, results: Results) -> Iterator[Step]:
    fa, target = results.headline.fa, tables.parameters["target_fa"]
    if results.unreadable_count:
        reason = f"{_some(results.unreadable_count, 'recording')} could not be read or counted."
        yield Step("Repair the unreadable recordings", reason, "unreadable")
    if tables.split == "tune":
        reason = "Give some speakers the split “test”, to learn how it does on new callers."
        yield Step("Add a test split", reason, "systems")
    elif not any(row["split"] == "tune" for row in tables.summary):
        reason = "Nothing was tuned. Give some speakers the split “tune”."
        yield Step("Add a tune split", reason, "release")
    elif fa.low is not None and fa.low > target:
        reason = (
            f"FA is {fa.value:.1f}% on new speakers, clearly above the {target:g}% target. "
            "Add calls like theirs to the tune split, or lower target_fa."
        )
        yield Step("Bring FA down", reason, "threshold")
    elif (spare := _ca_within(results, target) - results.headline.ca.value) >= COSTLY_CAUTION:
        reason = (
            f"The threshold is cautious. A lower one has {spare:.0f} points "
            "more CA within the FA target, but that is not proven."
        )
        yield Step("Enlarge the tune split", reason, "threshold")


def _ca_within(results: Results, target_fa: float) -> float:
    best = results.points[BEST]
    return max(
        (ca for ca, fa in zip(best["ca"], best["fa"], strict=True) if fa <= target_fa), default=0
    )


def _on_errors(results: Results) -> Iterator[Step]:
    if uncovered := results.uncovered:
        count = _some(sum(each.meanings.total() for each in uncovered), "error")
        examples = _quoted(each.text for each in uncovered)
        reason = f"No grammar gives {examples} the labelled meaning. Such gaps cause {count}."
        yield Step("Add missing phrases to the grammars", reason, "phrases")
    if sure := sum(row["accepted"] and row["confidence"] >= SURE for row in results.errors):
        reason = (
            f"{_some(sure, 'false accept')} had a confidence of {SURE} or more. "
            "Rule out wrong labels first."
        )
        yield Step("Listen to the most confident errors", reason, "errors")


def _on_words(words: Vocabulary) -> Iterator[Step]:
    if alike := [pair for pair in words.sound_alikes if pair.similarity >= TOO_ALIKE]:
        one, other = (" ".join(entry.words) for entry in (alike[0].one, alike[0].other))
        reason = f"Sound alone hardly tells “{one}” from “{other}”. Reword one, or ask which."
        yield Step("Separate entries that sound the same", reason, "sound-alikes")
    if suspects := [row["word"] for row in words.guesses if row["errors"] and row["in_grammar"]]:
        reason = f"Errors involve words that no dictionary has, such as {_quoted(suspects)}."
        yield Step("Check the guessed pronunciations", reason, "guesses")


def _on_settings(tables: Tables, results: Results) -> Iterator[Step]:
    overall = results.headline.ca.value
    for row in results.concepts:
        is_weak = row["ca"] < overall - WEAK_CONCEPT_GAP
        if is_weak and row["wm"] + row["md"] >= WEAK_CONCEPT_ERRORS:
            reason = f"Its CA is {row['ca']:.0f}%, against {overall:.0f}% over all concepts."
            yield Step(f"Work on “{row['concept']}”", reason, "concepts")
            break
    yield from _on_budget(tables)
    if frequent := [each.text for each in results.unlabelled if each.meanings.total() >= FREQUENT]:
        reason = f"Callers often say {_quoted(frequent)}, to which no label gives a meaning."
        yield Step("Decide whether frequent phrases need a concept", reason, "phrases")
    if results.headline.doubts and tables.split == "test":
        reason = "The test split is too small, or too one-sided, to settle these figures."
        yield Step("Label more calls, from more speakers", reason, "headline")


def _on_budget(tables: Tables) -> Iterator[Step]:
    """From the tune split, since following this advice is tuning."""
    rows = tables.rows("reports/budgets", split="tune") if tables.has_second_pass else []
    merits = {row["budget"]: row["ca_at_fa_2_4"] for row in rows}
    if (now := merits.get(budget := tables.parameters["second_pass_budget"])) is None:
        return
    better = [each for each in merits if each > budget and merits[each] >= now + WORTHWHILE_GAIN]
    if better:
        reason = (
            f"With a second_pass_budget of {min(better):g}, CA at FA 2–4% on the tune split is "
            f"{merits[min(better)] - now:.1f} points higher."
        )
        yield Step("Allow pass II more often", reason, "second-pass")


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(texts: Iterable[str]) -> str:
    return " and ".join(f"“{text:.60}”" for text in list(texts)[:2])
