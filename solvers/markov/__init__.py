"""The Markov chain that a policy makes of a model: hitting times and mixing."""
