"""Coxeter groups and right-angled Artin groups, by the exchange condition."""
