"""The episode loop and its records. It knows no learning rule: a `Learner` is handed to it."""
