"""Searching from one state, and counting states, without the graph."""
