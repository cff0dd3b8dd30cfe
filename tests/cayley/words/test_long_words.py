import random
import tracemalloc

import pytest

from cayley.words import tokens
from cayley.words.grammar import read_presentation
from solvers import InputError, LimitError


def outcome(text, invertible):
    try:
        return read_presentation(text, invertible)
    except InputError as error:
        return str(error)[:17]


@pytest.mark.parametrize("names", ["a b", "x1 x2 x12", "rot flip", "F.1 F.2", "a n d", "σ_1 σ_2"])
def test_reading_a_stretch_in_one_go_changes_nothing(names, monkeypatch):
    rng, names = random.Random(0), names.split()
    rare = ["^", "/", "(", "'", "e", "2", "^0", "\n", " and ", "-", "^{-", "A", "=", ","]
    texts = []
    for _ in range(40):
        powers = rng.choice([[""], ["", "^2"], ["", "^-1", "^{12}"]])
        parts = [rng.choice(names) + rng.choice(powers) for _ in range(150)]
        parts.insert(rng.randrange(150), rng.choice(rare))
        texts.append(f"<{', '.join(names)} | {rng.choice(['', ' ', '*']).join(parts)}>")
    quick = [outcome(text, invertible) for text in texts for invertible in (True, False)]
    monkeypatch.setattr(tokens.Lexicon, "_stretches", lambda *_: [])
    assert quick == [outcome(text, invertible) for text in texts for invertible in (True, False)]
    assert sum(isinstance(each, tuple) for each in quick) > 10


@pytest.mark.parametrize("unit", ["ab", "a*b^-1*", "(ab)^2 "])
def test_memory_is_a_small_multiple_of_the_text(unit):
    times = 3_000 if "(" in unit else 20_000
    text = f"<a, b | {unit * times} a>"
    tracemalloc.start()
    _, [[word]] = read_presentation(text, True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(word) == times * (4 if "(" in unit else 2) + 1
    assert peak < 40 * len(text) + 1_500_000  # The pattern for one stretch takes up to that.


def test_names_that_double_a_word_are_stopped():
    doubling = " ".join(f"w{n + 1} := w{n}*w{n};" for n in range(60))
    with pytest.raises(LimitError, match="too long"):
        read_presentation(f"F := FreeGroup(2); w0 := F.1*F.2; {doubling} G := F/[w60];", True)
