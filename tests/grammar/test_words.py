import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gramtune.grammar.words import capitals_in, spoken_forms, spoken_words


@pytest.mark.parametrize(
    ("token", "usual", "other"),
    [
        ("66", "sixty six", "six six"),
        ("0", "zero", "oh"),
        ("007", "zero zero seven", "oh oh seven"),
        ("105", "one hundred five", "a hundred and five"),
        ("1984", "nineteen eighty four", "one thousand nine hundred eighty four"),
        ("2005", "two thousand five", "twenty oh five"),
        ("1,000", "one thousand", "a thousand"),
        ("0.5", "zero point five", "point five"),
        ("-5", "minus five", "negative five"),
        ("7:00", "seven o'clock", "seven"),
        ("$20", "twenty dollars", "twenty dollar"),
        ("$3.50", "three dollars and fifty cents", "three fifty"),
        ("1½", "one and one half", "one and a half"),
        ("St.", "saint", "street"),
        ("12oz", "twelve ounce", "twelve ounces"),
        ("#", "pound", "hash"),
    ],
)
def test_a_token_has_several_readings(token, usual, other):
    readings = [" ".join(form) for form in spoken_forms(token)]
    assert readings[0] == usual
    assert other in readings[1:]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Zürich, Łódź!", "zurich lodz"),
        ("DVD D.V.D. AT&T", "dvd dvd at&t"),
        ("St. John’s", "saint john's"),
        ("drive-through & go", "drive through and go"),
        ("1st 22nd 30th at 7:05pm", "first twenty second thirtieth at seven oh five pm"),
        ("the 1980s, 3.5%", "the nineteen eighties three point five percent"),
        ("Fizz® C# example.com", "fizz c sharp example dot com"),
        ("... ?", ""),
    ],
)
def test_the_usual_reading(text, said):
    assert spoken_words(text) == tuple(said.split())


@given(st.text() | st.text("0123456789$.,:/-#'&stndAZ"))
def test_any_text_gives_plain_words(text):
    for token in text.split():
        assert spoken_forms(token)
        assert all(re.fullmatch("[a-z'&]+", word) for form in spoken_forms(token) for word in form)


def test_capitals():
    assert capitals_in("a DVD, AT&T, U.S.A., MP3, Oak, I, McDonald") == {"dvd", "at&t", "usa", "mp"}
