import pytest

from gramtune.errors import InputError
from gramtune.grammar.formats import load_grammar

RULES = "$main = $size $drink {!{%s}!}; $size = big {out = 12}; $drink = Iced Tea;"


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("ORDER-1", "ORDER-1"),
        ("007", "007"),
        ("'a;b'", "a;b"),
        ("out = 'caf\\u00e9'; // why", "café"),
        ("out = rules.size * 2 + 1", 25),
        ("out = rules.size + ' oz ' + rules.latest()", "12 oz Iced Tea"),
        ("out.a.b = true\n out['c'] = -1.5", {"a": {"b": True}, "c": -1.5}),
        ("out = new Object(); out.size = rules.size; out.x = rules.absent;", {"size": 12}),
        (
            "out = {size: meta.size.text, 'all': meta.current().text}",
            {"size": "big", "all": "big Iced Tea"},
        ),
        ("out = 'a'; out += parseInt('7.5', 10)", "a7"),
        ("SWI_meaning = 'tea'; OTHER = 1", "tea"),
        ("OZ = size; SWI_meaning = OZ + ' ' + drink.SWI_literal", "12 Iced Tea"),
        ("$.size = $size", {"size": 12}),
        ("", 12),
    ],
)
def test_tags(abnf, value, tag, expected):
    assert value(abnf(RULES % tag), "big iced tea") == expected


@pytest.mark.parametrize(
    "tag",
    [
        "var x = 1; out = x",
        "if (rules.size) out = 1",
        "out = rules.size > 3 ? 1 : 2",
        "out = eval('1')",
        "out = rules.drink.toUpperCase()",
        "out = rules.drink.length",
        "out = meta.size.score",
        "out = tea",
        "rules.size = 3",
        "out = " + "1 + " * 2000 + "1",
    ],
    ids=lambda tag: tag[:30],
)
def test_other_scripts_are_refused_with_their_line(abnf, tag):
    with pytest.raises(InputError) as caught:
        load_grammar(abnf("\n\n" + RULES % tag))
    assert caught.value.line == 4


def test_the_literal_format_has_no_scripts(abnf, value):
    assert value(abnf("tag-format <semantics/1.0-literals>; $main = a {x=1};"), "a") == "x=1"


def test_without_tags_the_value_is_all_the_words(abnf, value):
    path = abnf("$main = $GARBAGE to $city; $city = Zürich;")
    assert value(path, "um well to zurich") == "to Zürich"


def test_nuance_slots_pass_up(abnf, value):
    path = abnf("$main = $d {SWI_meaning = d.SWI_meaning + '!'}; $d = a {SWI_meaning = 'A'};")
    assert value(path, "a") == "A!"


def test_a_value_cannot_grow_without_bound(abnf, value):
    with pytest.raises(InputError, match="tags build a value"):
        value(abnf("$main = a {out = 'x'} {out += out} <100>;"), "a")
