"""From a task to a model."""
