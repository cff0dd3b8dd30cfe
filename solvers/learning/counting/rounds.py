"""The rounds of the counting learner, and when it has settled."""

import math

import numpy as np

from solvers.learning.counting.plan import CountedPlan
from solvers.learning.counting.records import EXPLORE, REFINE, TEST
from solvers.learning.counting.testing import Score
from solvers.learning.engine.records import CELL, NEVER, NO_CELL, Records
from solvers.learning.engine.session import Session
from solvers.learning.engine.tabulate import TabulatedModel
from solvers.learning.stopping import STATE_ALLOWANCE, TOLERANCE
from solvers.learning.training import Learned, LearningJob, Trainer
from solvers.mdp.model import spans
from solvers.support.numbers import Ints

PHASE_SHARE = 1 / 3
"""Each phase may add this share to the run so far. Less would mean more planning, and more would
mean a later stop."""
TEST_PHASES = 3
"""A test that is still undecided may last this many phases, since starting again wastes it."""
SHORTEST_PHASE = 500
"""In steps. A shorter phase would take less time than the plan that follows it."""
FIRST_SCOPE = 2048
"""How many states are in scope at first, besides the starts. It doubles once they are explored."""
MANY_STATES = 100_000
"""Until it has met this many, the learner explores all that it can reach, for any far prize."""
BRANCHING = 0.6
"""Where more than this share of first tries lead to new states, as in a tree, the scope is
explored before it widens. Elsewhere a narrow scope would only lengthen the ways round it."""
FEWEST_STEPS = 2_000
"""Even a tiny world is played this long, to show any rare outcome."""
SURE_TRIES = 2
LUCKY_TRIES = 32
"""How often each action is tried before the learner may stop, where no luck has been seen and
where some has. An outcome with a chance of 1 in 10 is then missed 3% of the time."""
ENDLESS_TRIES = 1024
"""The same where the start seems to have an infinite value, which no test can confirm."""
TRAVEL = 4
"""Some states are too rarely reached to get their tries. The learner stops waiting for them after
this many steps for each try that is due in all."""
SURE_TESTS = 32
LUCKY_TESTS = 400
"""The episodes of a test, if the phase has time for them, and the fewest where there is luck. An
outcome that is then unseen comes in at most one episode of 130 (the rule of three)."""
TYPICAL_ERROR = 0.7 * STATE_ALLOWANCE * TOLERANCE
"""The standard error allowed to a typical state's value. The rest is for the bias of a maximum."""
FADED = 1e-4
"""A test episode is cut once the discount has fallen to this."""
SHORTEST_CUT = 1_000
STEPS_PER_STATE = 10
"""With no discount, it is cut after the first of these, or the second for each state in scope."""
CONTENDER_GROWTH = 3
"""In one phase, an action that may yet be the best gets up to this many times the tries it had."""


class CountingTrainer(Trainer):
    """Explores, plans, tests and refines, until the plan has settled or the episodes are played."""

    def __init__(self, job: LearningJob, session: Session) -> None:
        super().__init__(job, session)
        self._own = session.agent.own[0]
        self._own["tries"] = 1
        self._own["room"] = FIRST_SCOPE
        self._scope = FIRST_SCOPE
        self._tries_done = 0
        self._settled = False
        self._flattery = 0.0
        self._adopted: CountedPlan | None = None
        source = job.setup.source
        if isinstance(source, TabulatedModel) and source.has_opponent:
            self._begin_anywhere()

    def train(self) -> str | None:
        while self.may_go_on:
            self._round()
            if self._is_finished:
                return None
        if self.job.episodes is None:
            return "its plan had not yet earned what it promised"
        if self._tries_done == 0 and not self._settled:
            return "it has not yet tried every action that it has met"
        return None

    def estimates(self) -> tuple[Records, Ints | None]:
        cells = np.zeros(len(self._cells), CELL)
        nodes = self.session.world.nodes[: self.session.run["nodes"]]
        if self.session.run["remembered"] == 0:
            return cells, None
        plan = self._plan_to_report()
        cells["visits"] = self._cells["visits"]
        cells["value"][plan.pairs] = plan.q_values
        if self._flattery:
            cells["value"][plan.pairs] -= self._flattery * plan.total_doubts()
        if not self._is_closed or self._tries_done == 0:
            # No way to a finish is known from there, but there may be one.
            cells["value"][np.isneginf(cells["value"])] = np.nan
        places = np.zeros(len(cells), np.int32)
        places[plan.states] = plan.pairs[plan.best] - plan.states - 1
        return cells, places[nodes["cell"]]

    def learned(self, doubt: str | None) -> Learned:
        # It has tried every action, so its promise is in terms of the largest reward of all.
        run = self.session.run
        run["largest_reward"] = max(run["largest_reward"], self._largest_reward())
        return super().learned(doubt)

    @property
    def _is_finished(self) -> bool:
        """Whether a run that was left to settle has done so."""
        return self._settled and self.job.episodes is None

    def _round(self) -> None:
        own = self._own
        pairs_before = own["pairs_tried"]
        starts_before = own["new_starts"]
        self._play_phase(EXPLORE)
        self._choose_scope()
        is_explored = own["missing"] == 0 and self.session.episodes >= own["quiet_until"]
        is_discovering = not is_explored and own["pairs_tried"] > pairs_before
        if own["met"] < MANY_STATES and (is_discovering or not self._is_closed):
            is_branching = own["met"] > BRANCHING * own["pairs_tried"]
            if not (is_discovering and is_branching):
                self._widen_scope()
            return

        if is_explored:
            self._tries_done = int(own["tries"])
        is_due_a_test = not self._settled and self._has_tried_enough()
        if self.may_go_on and (is_due_a_test or own["lucky"] or self._settled):
            self._adopt_plan()
            if is_due_a_test and self._knows_typical_states():
                passed = self._is_endless() or self._passes_test()
                self._settled = passed and own["new_starts"] == starts_before
                if not passed and own["lost"] and is_explored and not self._is_closed:
                    self._widen_scope()
                    return
            if self._is_finished:
                return
            if own["lucky"] or self._settled:
                self._play_phase(REFINE)
        if is_explored and self._may_explore_more():
            own["tries"] *= 2
            self._count_missing_tries()

    # Phases

    def _play_phase(self, mode: int, until: int = NEVER, length: int | None = None) -> None:
        session = self.session
        work = session.steps + session.episodes
        self._own["mode"] = mode
        self._own["deadline"] = work + (length or self._phase_length())
        self._own["longest"] = self._longest_episode(mode)
        self.play(until)
        session.run["stopped"] = False

    def _phase_length(self) -> int:
        work = self.session.steps + self.session.episodes
        return max(SHORTEST_PHASE, int(PHASE_SHARE * work))

    def _longest_episode(self, mode: int) -> int:
        longest = max(SHORTEST_CUT, STEPS_PER_STATE * min(self._own["met"], self._scope))
        if mode == TEST:  # Some finishes take far more steps than there are states.
            longest = max(longest, self._phase_length() // SURE_TESTS)
        discount = self.job.setup.discount
        if discount == 1:
            return int(longest)
        return int(min(longest, 1 + math.log(FADED) / math.log(max(discount, FADED))))

    def _passes_test(self) -> bool:
        """Play the plan until it has clearly kept its promise or not, or the phase is over."""
        own = self._own
        session = self.session
        for total in "tested", "surplus", "surplus_squares", "doubt", "unfinished", "lost":
            own[total] = 0
        session.run["largest_reward"] = 0
        deadline = session.steps + session.episodes + TEST_PHASES * self._phase_length()
        self._play_phase(TEST, session.episodes + SURE_TESTS)
        while self.may_go_on:
            score = Score.of(own, self.read(self._planned_cells()))
            self._flattery = score.flattery
            is_long_enough = own["tested"] >= LUCKY_TESTS or not own["lucky"]
            if score.passes and is_long_enough:
                return self._has_tried_enough()  # The test may have been the first to show luck.
            time_left = deadline - session.steps - session.episodes
            if score.fails or time_left <= 0:
                return False
            self._play_phase(TEST, session.episodes + int(own["tested"]) // 2, time_left)
        return False

    def _has_tried_enough(self, tries: int = 0) -> bool:
        tries = tries or (LUCKY_TRIES if self._own["lucky"] else SURE_TRIES)
        if (self.session.steps or self.session.episodes) < FEWEST_STEPS:
            return False
        return self._tries_done >= tries or self._has_waited_for(tries)

    def _knows_typical_states(self) -> bool:
        """Return whether the other values are good too, since a test sees only the start's."""
        if self._adopted is None or not self._own["lucky"]:
            return True
        start_value = self.read(self._planned_cells()).start_value
        if not math.isfinite(start_value):
            return True
        scale = max(abs(start_value), self._largest_reward())
        return self._adopted.typical_error() <= TYPICAL_ERROR * scale

    def _largest_reward(self) -> float:
        """Return the largest of any transition: a root mean square, where its reward varies."""
        seen = self._transitions
        squares = seen["reward"] ** 2 + seen["squares"] / seen["count"]
        return math.sqrt(squares.max(initial=0))

    def _may_explore_more(self) -> bool:
        """Return whether to double the tries. Past those needed, refining has the larger share."""
        tries = int(self._own["tries"])
        if self._own["pairs_tried"] == 0:
            return False
        is_refining = self._own["lucky"] or self._settled
        return tries < LUCKY_TRIES or not is_refining or self._has_waited_for(2 * tries)

    def _has_waited_for(self, tries: int) -> bool:
        work = self.session.steps + self.session.episodes
        return bool(work >= TRAVEL * tries * self._own["pairs_tried"])

    def _is_endless(self) -> bool:
        """Return whether the start has an infinite value, after trying everything very often."""
        if not (self._is_closed and self._has_tried_enough(ENDLESS_TRIES)):
            return False
        return math.isinf(self.read(self._planned_cells()).start_value)

    # Plans

    def _plan(self) -> CountedPlan:
        return CountedPlan(self._cells, self._transitions, self.job.setup.discount)

    def _plan_to_report(self) -> CountedPlan:
        """Return the plan that passed the test, if that ended the run, and else a new one.

        A new plan would swap any action that the test has seen fail for one that is less tried.
        """
        if self._is_finished and self._adopted is not None:
            return self._adopted
        return self._plan()

    def _adopt_plan(self) -> None:
        """Write a new plan into the cells, for the compiled rule to follow."""
        if self.session.run["remembered"] == 0:
            return
        plan = self._plan()
        self._adopted = plan
        cells = self._cells
        cells["value"][plan.states] = plan.values
        cells["value"][plan.pairs] = plan.q_values
        cells["best"][plan.states] = plan.pairs[plan.best] - plan.states - 1
        if self._own["lucky"]:
            cells["doubt"][plan.states] = plan.doubts()
            tries = cells["visits"][plan.pairs]
            cells["quota"][plan.pairs] = plan.contenders() * CONTENDER_GROWTH * tries

    def _planned_cells(self) -> Records:
        return self._cells[["value", "visits"]]

    # The scope

    @property
    def _is_closed(self) -> bool:
        """Whether every state that has been met is in scope."""
        return bool(np.count_nonzero(self._cells["in_scope"]) == self._own["met"])

    def _widen_scope(self) -> None:
        if self._scope > 2 * self._own["met"]:
            return
        self._own["room"] += self._scope
        self._scope *= 2
        self._tries_done = 0
        self._choose_scope()

    def _choose_scope(self) -> None:
        """Bring into scope the starts, and as many of the states nearest to them as fit."""
        if self._is_closed:
            return
        cells = self._cells
        starts = np.flatnonzero(cells["is_start"] & (cells["actions"] > 0))
        size = len(starts) + self._scope
        nearest = _in_order_of_depth(starts, self._transitions, len(cells))[:size]
        cells["in_scope"] = False
        cells["in_scope"][nearest] = True
        self._own["room"] = size - len(nearest)
        self._count_missing_tries()

    def _count_missing_tries(self) -> None:
        cells = self._cells
        states = np.flatnonzero(cells["in_scope"])
        actions = cells["actions"][states]
        due = np.maximum(self._own["tries"] - cells["visits"][spans(states + 1, actions)], 0)
        cells["missing"] = 0
        cells["missing"][states] = np.bincount(np.repeat(np.arange(len(states)), actions), due)
        self._own["missing"] = due.sum()
        self._own["stale"] = self.session.run["remembered"]  # Enough to have nearness measured.

    def _begin_anywhere(self) -> None:
        """Explore every state, since the best replies never lead to those that follow mistakes."""
        nodes = self.session.world.nodes
        agents = nodes[nodes["count"] > 0]
        self._cells["actions"][agents["cell"]] = agents["count"]
        self._cells["in_scope"][agents["cell"]] = True
        self._own["met"] = len(agents)
        self._own["jumps"] = len(agents) > 0
        self._count_missing_tries()

    @property
    def _cells(self) -> Records:
        return self.session.agent.cells[: self.session.run["cells"]]

    @property
    def _transitions(self) -> Records:
        return self.session.agent.memory[: self.session.run["remembered"]]


def _in_order_of_depth(starts: Ints, transitions: Records, cell_count: int) -> Ints:
    """Return the cells of the states that have been met, the nearest to a start first."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    # The finish leads nowhere, so its cell can serve as the one source that leads to every start.
    sources = np.append(np.full(len(starts), NO_CELL), transitions["source"])
    targets = np.append(starts, transitions["target"])
    graph = csr_array((np.ones(len(sources)), (sources, targets)), (cell_count, cell_count))
    return breadth_first_order(graph, NO_CELL, return_predecessors=False)[1:]  # type: ignore[no-any-return]
