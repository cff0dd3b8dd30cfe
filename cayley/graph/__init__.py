"""The model as a NetworkX graph."""
