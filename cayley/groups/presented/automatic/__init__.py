"""Shortlex automatic structures: automata that know the least words and multiply them."""
