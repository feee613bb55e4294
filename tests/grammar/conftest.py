import pytest

from gramtune.files import locate
from gramtune.grammar.parsing import parse


@pytest.fixture
def save(tmp_path):
    """Writes a file and gives its path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return locate(path)

    return save


@pytest.fixture
def abnf(save):
    """Writes rules, which start on line 2, under a header whose root is $main."""
    return lambda rules, name="g.gram": save(name, f"#ABNF 1.0;\nroot $main; {rules}")


@pytest.fixture
def value():
    """The value of a sentence, or None if the grammar lacks it."""

    def value(grammar, sentence):
        meaning = parse(str(grammar), sentence)
        return meaning and next(iter(meaning.values()))

    return value
