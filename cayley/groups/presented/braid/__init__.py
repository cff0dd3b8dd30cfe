"""Braid groups, and the other Artin groups of finite type."""
