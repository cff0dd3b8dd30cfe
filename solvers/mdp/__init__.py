"""The model, its states, policies and results."""
