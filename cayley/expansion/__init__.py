"""From a task to a model.

`explore` finds the states. `rules` then works out which of them share their actions,
probabilities and rewards, and `expansion` lays that out as a `Model`.
"""
