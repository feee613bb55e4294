import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gramtune.storage.cache import Cache, key
from tests.storage.jobs import put


@given(st.lists(st.binary(max_size=2), max_size=3), st.lists(st.binary(max_size=2), max_size=3))
def test_keys_are_equal_only_for_equal_parts(first, second):
    assert (key(*first) == key(*second)) == (first == second)


def test_a_worker_gets_what_another_put(any_folder):
    cache = Cache(any_folder)
    assert cache.get("scores", key("a")) is None
    assert cache.keys("scores") == set()
    for _ in range(2):
        pickle.loads(pickle.dumps(cache)).put("scores", key("a"), b"")
    put(any_folder / "cache" / "scores" / "notes.txt", b"not an entry")
    assert cache.get("scores", key("a")) == b""
    assert cache.keys("scores") == {key("a")}
    assert cache.keys("score") == set()


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?"]
)
def test_a_corrupt_entry_is_a_miss_and_can_be_replaced(any_folder, spoil):
    cache = Cache(any_folder)
    cache.put("scores", "a", b"figures")
    entry = any_folder / "cache" / "scores" / "a.gramtune"
    entry.write_bytes(spoil(entry.read_bytes()))
    assert cache.get("scores", "a") is None
    cache.put("scores", "a", b"figures")
    assert cache.get("scores", "a") == b"figures"


def test_an_entry_under_another_name_is_a_miss(tmp_path):
    Cache(tmp_path).put("scores", "a", b"figures")
    (tmp_path / "cache/scores/a.gramtune").rename(tmp_path / "cache/scores/b.gramtune")
    assert Cache(tmp_path).get("scores", "b") is None
