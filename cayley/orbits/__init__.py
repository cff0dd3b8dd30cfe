"""Breadth-first search over packed states. It knows steps and codecs, not groups."""
