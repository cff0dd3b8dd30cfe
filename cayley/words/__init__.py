"""From text or SymPy to words and presentations."""

from cayley.words.alphabet import Alphabet, Word

__all__ = ["Alphabet", "Word"]
