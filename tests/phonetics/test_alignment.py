import pytest
from hypothesis import given
from hypothesis import strategies as st

from gramtune.phonetics.alignment import align
from gramtune.phonetics.phones import PHONES
from tests.phonetics.reference import said

pronunciations = st.lists(st.sampled_from(PHONES), max_size=7).map(tuple)


@given(pronunciations, pronunciations)
def test_uses_every_phone_once_at_a_symmetric_cost(decoded, true):
    cost, steps = align(decoded, true)
    assert tuple(phone for phone, _ in steps if phone) == decoded
    assert tuple(phone for _, phone in steps if phone) == true
    assert cost == pytest.approx(align(true, decoded).cost)


def test_pairs_vowels_with_vowels():
    assert align(said("EH S"), said("B AE")).steps == ((None, "B"), ("EH", "AE"), ("S", None))
