"""What the spaces that the deciders return have in common."""
