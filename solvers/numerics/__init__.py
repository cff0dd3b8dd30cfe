"""Graph searches, linear solvers and acceleration. Nothing here knows of actions."""
