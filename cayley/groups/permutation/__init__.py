"""Permutation groups."""
