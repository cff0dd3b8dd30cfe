"""The best moves from a scramble, in a puzzle whose moves have costs and can slip."""

import cayley
import solvers

# Two rings of five beads, which share the bead at place 4. Beads of one colour are alike.
rings = cayley.permutations(
    {"L": "(0 1 2 3 4)", "R": "(4 5 6 7 8)"},
    arrangement="RRGGWBBYY",
)
task = cayley.Task(
    rings,
    actions={
        "L": "L",
        "L'": "L'",
        "R": {"R": 0.9, "R2": 0.1},  # The right ring is loose, and may go too far.
        "R'": {"R'": 0.9, "R^-2": 0.1},
    },
    terminal="e",
    step_reward=-1,
    rewards=[cayley.Reward(-0.5, action=["L", "L'"])],  # The left ring is stiff.
)
graph = task.expand()
solution = solvers.solve(graph)

scramble = "L R2 L' R L2 R'"
moves = solution.path(scramble)
print(f"{len(graph):,} positions. From {graph.label(graph.vertex(scramble))}:")
print(" ".join(moves), f"(expected cost {-solution.value(scramble):.2f})")
