"""The rounds of the counting learner."""

import math
from functools import partial

import numpy as np

from solvers.learning.counting.counts import Counts
from solvers.learning.counting.exploring import Exploration
from solvers.learning.counting.plan import Plan
from solvers.learning.counting.records import EXPLORE, FOLLOW
from solvers.learning.counting.scope import Scope
from solvers.learning.counting.settling import doubt_about, knows_its_opening
from solvers.learning.counting.trials import Stakes, TrialTotals
from solvers.learning.engine.explorer import TooManyStatesMet
from solvers.learning.engine.loop import QUESTION_EFFORT
from solvers.learning.engine.records import CELL, NEVER, Records
from solvers.learning.engine.session import Session
from solvers.learning.engine.tabulate import TabulatedModel
from solvers.learning.simulator import Simulator
from solvers.learning.training import Learned, LearningJob, Trainer
from solvers.support.numbers import Ints

LEAST_GROWTH = 1 / 8
MOST_GROWTH = 1.0
"""The share that a round adds to the run. Less would mean more planning, and more a later stop."""
GROWTH_PER_DOUBLING = 1 / 8
"""It is this much for each doubling of the doubt, which falls at least as fast as the run grows."""
GROWTH_AFTER_FAILURE = 1 / 4
"""The share where there is no doubt to go by, as after a failed test."""
TEST_GROWTH = 1 / 16
"""The share for a test."""
SHORTEST_PHASE = 50
"""In steps."""
TESTS = 32
"""The fewest episodes in a test where there is luck, and the most where none has been seen."""
FADED = 1e-4
"""An episode that follows a policy is cut once the discount has fallen to this."""
SHORTEST_CUT = 1_000
STEPS_PER_STATE = 10
"""With no discount, it is cut after the first of these, or the second for each state in scope."""


class CountingTrainer(Trainer):
    """Explores, plans and refines, until a plan passes its checks or the episodes are played."""

    def __init__(self, job: LearningJob, session: Session) -> None:
        super().__init__(job, session)
        self._own = session.agent.own[0]
        self._scope = Scope(session)
        self._random = np.random.default_rng(job.setup.seed)
        self._exploration = Exploration(session, self._scope, partial(self._play_phase, EXPLORE))
        self._final_plan: Plan | None = None
        self._earlier_trials = TrialTotals()
        source = job.setup.source
        if isinstance(source, TabulatedModel) and source.has_opponent:
            # Best replies never lead to the states that follow a mistake.
            self._scope.include_everything()

    def train(self) -> str | None:
        while self.may_go_on:
            if self._exploration.go_on():
                self._check_starts()
            elif self.session.run["remembered"]:
                self._improve()
            elif self.job.episodes is None and knows_its_opening(self.read()):
                return None
            else:
                self._play_phase(FOLLOW, MOST_GROWTH)
            if self._final_plan is not None:
                return None
        if self.job.episodes is None:
            return "its plan had not yet passed its checks"
        if not self._exploration.has_tried_all:
            return "it has not yet tried every action that it has met"
        return None

    def estimates(self) -> tuple[Records, Ints | None]:
        if self.session.run["remembered"] == 0:
            return np.zeros(len(self._scope.cells), CELL), None
        plan = self._final_plan or self._plan()
        cells = self._cells_of(plan)
        if not (self._scope.is_closed and self._exploration.has_tried_all):
            # No way to a finish is known from there, but there may be one.
            cells["value"][np.isneginf(cells["value"])] = np.nan
        places = np.zeros(len(cells), np.int32)
        places[plan.counts.state_cells] = plan.counts.places[plan.policy.pairs]
        nodes = self.session.world.nodes[: self.session.run["nodes"]]
        return cells, places[nodes["cell"]]

    def learned(self, doubt: str | None) -> Learned:
        run = self.session.run
        if run["remembered"]:
            # It has tried every action, so its promise is in terms of the largest reward of all.
            counts = self._final_plan.counts if self._final_plan else self._counts()
            run["largest_reward"] = counts.largest_reward
        return super().learned(doubt)._replace(is_for_the_start=True)

    def _check_starts(self) -> None:
        """Refuse a run that could never settle, since it must meet every start."""
        source = self.job.setup.source
        if self.job.episodes is None and isinstance(source, Simulator):
            most = min(self.job.setup.max_states, self.job.budget // QUESTION_EFFORT)
            if source.start_count > most:
                raise TooManyStatesMet(
                    f"An episode may begin in any of {source.start_count:,} states, and a table "
                    f"can be learned for at most {most:,}.",
                    "Name a start, or give a number of episodes.",
                )

    def _improve(self) -> None:
        """Make a plan and check it. Unless that ends the run, sample where it is in doubt."""
        plan = self._plan()
        if self._exploration.needs_more_for(plan.posterior):
            return
        readings = self.read(self._cells_of(plan))
        start_value = readings.start_value
        if not math.isfinite(start_value):
            self._look_further(plan, start_value)
            return
        stakes = Stakes(start_value, plan.counts.largest_reward, bool(self._own["lucky"]))
        if self._earlier_trials.refutes(stakes):
            self._earlier_trials = TrialTotals()
        doubt = doubt_about(plan, readings, self._random)
        if doubt.excess > 1:
            growth = GROWTH_PER_DOUBLING * math.log2(doubt.excess)
            self._refine(plan, doubt.rivals, min(max(growth, LEAST_GROWTH), MOST_GROWTH))
        elif self._passes_test(plan, stakes) and self.job.episodes is None:
            self._final_plan = plan
        elif self._own["lost"] and not self._scope.is_closed:
            self._scope.widen()
        else:
            self._refine(plan, doubt.rivals, GROWTH_AFTER_FAILURE)

    def _look_further(self, plan: Plan, start_value: float) -> None:
        """Deal with a start whose value is infinite or unknown."""
        if not self._scope.is_closed:
            self._scope.widen()
        elif math.isinf(start_value):
            if self._exploration.needs_more_for_infinity():
                return
            if self.job.episodes is None:
                self._final_plan = plan
                return
        self._refine(plan, [], GROWTH_AFTER_FAILURE)

    def _passes_test(self, plan: Plan, stakes: Stakes) -> bool:
        """Follow the plan, and return whether it earned its promise with no surprise on the way.

        Earlier plans that kept their promises, on fewer counts, help to prove this one's.
        """
        own = self._own
        deadline = self.session.work * (1 + TEST_GROWTH)
        surprises = ["lucky", "new_starts", "longest_wait"]
        before = [own[name] for name in surprises]
        until = self.session.episodes + TESTS
        self._follow(plan, plan.policy.pairs, MOST_GROWTH if own["lucky"] else TEST_GROWTH, until)
        if own["lucky"] and self.session.work < deadline:
            self._play_phase(FOLLOW, deadline / self.session.work - 1)
        while before == [own[name] for name in surprises]:
            trial = TrialTotals.of(own)
            if trial.refutes(stakes):
                self._earlier_trials = TrialTotals()
                return False
            if trial.proves(stakes) or trial.plus(self._earlier_trials).proves(stakes):
                return True
            if not self.may_go_on:
                return False
            self._play_phase(FOLLOW, TEST_GROWTH)
        return False

    def _refine(self, plan: Plan, rivals: list[Ints], growth: float) -> None:
        """Lengthen the run by this share. What exploring leaves goes to the plan and its rivals."""
        goal = self.session.work * (1 + growth)
        self._exploration.take_share(growth, plan.posterior)
        self._follow(plan, plan.policy.pairs, (goal / self.session.work - 1) / (2 if rivals else 1))
        self._earlier_trials = self._earlier_trials.plus(TrialTotals.of(self._own))
        for number, pairs in enumerate(rivals):
            self._follow(plan, pairs, (goal / self.session.work - 1) / (len(rivals) - number))

    def _follow(self, plan: Plan, pairs: Ints, growth: float, until: int = NEVER) -> None:
        cells = self._scope.cells
        cells["value"][plan.counts.state_cells] = plan.policy.values[:-1]
        cells["best"][plan.counts.state_cells] = plan.counts.places[pairs]
        for total in TrialTotals._fields:
            self._own[total] = 0
        self._play_phase(FOLLOW, growth, until)

    def _play_phase(self, mode: int, growth: float, until: int = NEVER) -> None:
        length = max(SHORTEST_PHASE, int(growth * self.session.work))
        self._own["mode"] = mode
        self._own["deadline"] = self.session.work + length
        self._own["longest"] = self._longest_episode(length)
        self.play(until)
        self.session.run["stopped"] = False

    def _longest_episode(self, phase_length: int) -> int:
        longest = max(SHORTEST_CUT, STEPS_PER_STATE * min(self._own["met"], self._scope.size))
        # Some finishes take far more steps than there are states.
        longest = max(longest, phase_length // TESTS)
        discount = self.job.setup.discount
        if discount == 1:
            return int(longest)
        return int(min(longest, 1 + math.log(FADED) / math.log(max(discount, FADED))))

    def _counts(self) -> Counts:
        return Counts(self._scope.transitions, len(self._scope.cells))

    def _plan(self) -> Plan:
        return Plan(self._counts(), self.job.setup.discount, bool(self._own["lucky"]))

    def _cells_of(self, plan: Plan) -> Records:
        """Return the plan's action values, and the visits, in the cells of an ordinary learner."""
        cells = np.zeros(len(self._scope.cells), CELL)
        cells["value"] = np.nan
        cells["value"][plan.counts.pair_cells] = plan.q_values
        cells["visits"] = self._scope.cells["visits"]
        return cells
