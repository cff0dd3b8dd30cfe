"""Monoids that are listed in full."""
