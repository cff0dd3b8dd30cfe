"""Readers of other programs' puzzle files. They hold data only, so reading one runs no code."""

from cayley.puzzle_files.loading import SUFFIXES, Metric, load_puzzle, read_text

__all__ = ["SUFFIXES", "Metric", "load_puzzle", "read_text"]
