import pytest
from hypothesis import given
from hypothesis import strategies as st

from gramtune.errors import InputError
from gramtune.grammar.expansion import expand
from gramtune.grammar.formats import load_builtin
from gramtune.grammar.meaning import value_of
from gramtune.grammar.numbers import cardinals
from gramtune.grammar.parsing import best_path, parse


@pytest.mark.parametrize(
    ("name", "sentence", "meaning"),
    [
        ("boolean", "Yes, please", {"boolean": True}),
        ("boolean", "nope", {"boolean": False}),
        ("boolean", "maybe", None),
        ("digits", "oh one two", {"digits": "012"}),
        ("grammar/digits?length=4", "1984", {"digits": "1984"}),
        ("digits?minlength=2;maxlength=3", "1", None),
        ("digits?minlength=2;maxlength=3", "1234", None),
        ("number", "zero", {"number": 0}),
        ("number", "minus three point oh five", {"number": -3.05}),
        ("number", "point five", {"number": 0.5}),
        ("number", "fifteen hundred and six", {"number": 1506}),
        ("number", "twenty five hundred", {"number": 2500}),
        ("number", "1,250,000", {"number": 1250000}),
    ],
)
def test_builtins(name, sentence, meaning):
    assert parse(f"builtin:{name}", sentence) == meaning


@pytest.fixture(scope="module")
def number_arcs():
    return expand(load_builtin("number")).arcs_by_word()


@given(st.integers(0, 999_999_999))
def test_the_number_grammar_undoes_the_reading_of_numbers(number_arcs, number):
    for reading in cardinals(str(number)):
        assert value_of(best_path(number_arcs, reading)) == number


def test_a_builtin_inside_a_rule(abnf, value):
    path = abnf("$main = pin $<builtin:digits?length=2> {out.pin = rules.latest()};")
    assert value(path, "pin four two") == {"pin": "42"}


@pytest.mark.parametrize("name", ["date", "number?length=2", "digits?size=2", "digits?length=9999"])
def test_unknown_names_and_parameters(name):
    with pytest.raises(InputError, match="builtin:"):
        load_builtin(name)
