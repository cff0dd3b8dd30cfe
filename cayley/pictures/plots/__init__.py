"""Charts of values, policies and convergence."""
