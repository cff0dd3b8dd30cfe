"""From a pasted presentation to a slide with the optimal policy and its exact values."""

import cayley
import solvers

task = cayley.Task(
    r"\langle a, b \mid a^2 = b^3 = (ab)^3 = 1 \rangle",
    terminal="e",
    step_reward=-1,
    slip="1/4",
)
graph = task.expand()
solution = solvers.solve(graph, exact=True)
cayley.draw(graph, solution, path="slide.png", title="The way home in A₄, with slip 1/4")
print(f"From a random start, the way home takes {-solution.start_value} moves on average.")
