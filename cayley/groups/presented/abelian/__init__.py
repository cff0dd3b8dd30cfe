"""Generators that commute, and what any presentation gives once they are made to."""
