"""Learning from sampled episodes: one compiled loop, and the worlds that it plays in."""
