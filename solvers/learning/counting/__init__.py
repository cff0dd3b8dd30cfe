"""The method of `solvers.learn`: count what each action leads to, and plan on the counts.

It never sees the true model.

1. *Explore* (`exploring`, `scope`). Go to the nearest action that has had too few tries, as R-max
   does. In a huge world only the states nearest the start are in scope.
2. *Plan* (`counts`, `plan`). Where there is luck, the odds of each action are judged in the light
   of all the others (`patterns`, `posterior`), and the plan is the best for the expected odds.
3. *Check* (`settling`, `trials`). The plan must do well in worlds drawn from the posterior, and
   then earn what it promised in the real one.
4. *Refine* (`rounds`). Otherwise follow the plan and the best policies of those worlds, as
   posterior sampling does, explore a little more, and plan again.
"""
