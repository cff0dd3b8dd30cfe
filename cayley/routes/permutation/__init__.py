"""Short routes, with proved bounds, on permutation puzzles that are too large to list."""
