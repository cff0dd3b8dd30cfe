"""Expanding a task with one vertex for each class of states that it cannot tell apart.

A symmetry is a permutation of the states and of the moves that keeps the whole task. `reduction`
chooses among three ways to find them:

- `definition` reads them from the task as written, on permutations, commuting generators or
  matrices. `folding` then searches the classes, and the full graph is never built.
- `discovery` finds them in the full graph.
- `declared` checks those that the task lists against the full graph.

After either of the last two, `classes` takes the quotient.
"""
