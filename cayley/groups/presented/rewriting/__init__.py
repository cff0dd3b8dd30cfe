"""Knuth–Bendix completion, for infinite and huge groups, infinite indices and monoids."""
