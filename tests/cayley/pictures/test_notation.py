import pytest

import cayley
from cayley.pictures.notation import numerals, typeset_word
from cayley.words import Alphabet
from tests.drawn import texts


@pytest.mark.parametrize(
    ("names", "word", "shown"),
    [
        (("s1", "t"), "s1^-12t", "s₁⁻¹²t"),
        (("u", "t"), "ut" * 7 + "u", "(ut)⁷u"),
        (("S0_1", "turn"), "S0_1 turn^2", "S0_1 turn²"),
    ],
)
def test_words_are_typeset(names, word, shown):
    alphabet = Alphabet(names)
    assert typeset_word(alphabet.read(word), alphabet) == shown


def test_a_products_labels_are_those_of_its_factors():
    assert "a, r⁻¹" in texts(cayley.draw(cayley.Task("C2 x D3").expand(), labels=True).axes[0])


def test_close_values_get_enough_figures():
    assert numerals([100.25, 100.75]) == ["100.25", "100.75"]
