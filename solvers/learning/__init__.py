"""Learning from sampled episodes.

`prediction`, `control` and `model_based` hold the public learners. Each hands a rule from `rules`
or `counting` to `running`, which plays it on the `engine` and returns an `Estimate`.
"""
