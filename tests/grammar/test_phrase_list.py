import pytest

from gramtune.errors import InputError
from gramtune.grammar.formats import load_grammar
from gramtune.grammar.phrase_list import Phrase, read_phrases

PLACES = [Phrase("Portland, Oregon", "PDX", 2.5), Phrase("Zürich")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Portland, Oregon\tPDX\t2.5\nZu\u0308rich"),
        ("a.txt", "\ufeff# Places\r\n#\r\n\r\n Portland,  Oregon\tPDX\t2.5\r\nZürich  # new\r\n"),
        ("a.txt", '"Portland, Oregon"\tPDX\t2,5\r\n\t\t\r\nZürich\t\t\r\n'.encode("utf-16")),
        (
            "a.tsv",
            "Places\n\nWeight\tPhrase\tMeaning\tNote\n2.5\tPortland, Oregon\tPDX\tx\n\tZürich",
        ),
        ("a.csv", 'phrase,meaning,weight\n"Portland, Oregon", PDX, 2.5\nZürich,,\n,,\n'),
        ("a.CSV", "Portland, Oregon;PDX;2,5\nZürich;;"),
        ("a.csv", "sep=;\nPortland, Oregon;PDX;2,5\nZürich"),
    ],
)
def test_a_list_as_people_save_it(save, name, content):
    assert read_phrases(save(name, content)) == PLACES


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.txt", "yes,Y\nno,N\n", "columns parted by commas"),
        ("a.tsv", "yes;Y\nno;N\n", "columns parted by commas"),
        ("a.csv", "yes;Y;0,5\nno;N;1.200\n", "two ways"),
        ("a.txt", "# nothing yet\n", "no entries"),
    ],
)
def test_a_doubtful_file_is_refused(save, name, content, problem):
    with pytest.raises(InputError, match=problem):
        read_phrases(save(name, content))


def test_number_signs_that_are_no_comments(save):
    phrases = read_phrases(save("a.txt", "#1 combo\n#\nApt # 5\n"))
    assert [phrase.text for phrase in phrases] == ["#1 combo", "#", "Apt # 5"]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("???", "nothing to say"),
        ("\tYES", "nothing to say"),
        ("yes\tY\tmany", "weight 'many'"),
        ("yes\tY\t-1", "weight '-1'"),
        ("yes\tY\t1,000", "weight '1,000'"),
        ("yes\tY\t1\tmore", "no known column"),
        ('"yes\nno', "quoted cell"),
        ("yes\tY\0", "control character"),
        ("meaning\tweight", "no column of phrases"),
        ("lamp | fan", "means nothing"),
        ("phrase\tmeaning\twieght", "'wieght'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(save, row, problem):
    with pytest.raises(InputError, match=problem) as caught:
        read_phrases(save("a.txt", f"fine\n\n{row}\n"))
    assert caught.value.line == 3


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("Oak", "oak"),
        ("DVD", "dvd"),
        ("St. John's", "saint john's"),
        ("Route 66", "route sixty six"),
        ("Zürich", "zurich"),
        ("AT&T", "at&t"),
        ("{50% off}", "fifty percent off"),
    ],
)
def test_an_entry_means_itself_as_written(save, value, entry, said):
    path = save("a.txt", f"Route 6\n{entry}\n")
    assert value(path, said) == value(path, entry) == entry
    assert value(path, "window") is None


def test_a_meaning_replaces_the_entry(save, value):
    path = save("a.txt", "a DVD\tdisc\n")
    assert value(path, "A dvd.") == "disc"
    assert load_grammar(path).capitals == {"dvd"}
