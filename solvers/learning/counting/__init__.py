"""The method of `solvers.learn`: count what each action leads to, and plan on the counts.

It never sees the true model. Play goes in rounds, each a fixed share longer than all before it:

1. *Explore.* Go to the nearest action that has had too few tries, as R-max does. Once all have had
   enough, that number doubles. In a huge world only the states nearest the start are in scope.
2. *Plan.* Solve the model that the counts make.
3. *Test.* Play the plan. It has settled if it earns what it promised, and no other action is
   likely to be much better. The best of several noisy estimates is too high, so the test also
   measures how much to take off the values.
4. *Refine.* Where there is luck, play the plan and the actions that may yet beat it.
"""
