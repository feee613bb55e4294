import pytest

from gramtune.grammar.meaning import CLOSING, meaning_key, meaning_of, opening


def said(concept, words):
    return [opening(concept), *words.split(), CLOSING]


def test_only_words_inside_a_concept_count():
    assert meaning_of(["a", "large", "one"]) is None
    assert meaning_of(["a", *said("cup size", "large"), "one"]) == {"cup size": "large"}


def test_a_repeated_value_counts_once_and_different_ones_make_a_list():
    assert meaning_of(said("c", "up") + said("c", "up")) == {"c": "up"}
    assert meaning_of(said("c", "up") + said("c", "go") + said("c", "up")) == {"c": ["up", "go"]}


def test_a_concept_may_have_any_name():
    assert meaning_of(said("größe {x}", "up")) == {"größe {x}": "up"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (7, "7"),
        (7.0, "seven"),
        ("Route 66", "route sixty six"),
        (True, "TRUE"),
        ({"a": 1, "b": 2}, {"B": 2, "a": 1}),
    ],
)
def test_values_that_count_as_the_same(one, other):
    assert meaning_key({"c": one}) == meaning_key({"c": other})


def test_meanings_that_differ():
    values = [5, -5, 0.5, "05", "$5", "", None, "<", ">", "C", "C#", "C++", [5, 6], "5 6"]
    meanings = [None, "c", {"d": 5}, *({"c": value} for value in values)]
    assert len(set(map(meaning_key, meanings))) == len(meanings)
