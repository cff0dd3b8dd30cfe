"""Playing a task step by step: the simulator and the Gymnasium environment."""
