"""How each learner acts and what it updates, after Sutton and Barto, chapters 5, 6 and 12."""

import math

from solvers.learning.draws import at, bare, draw_action, uniform
from solvers.learning.tables import (
    EXPECTED_SARSA,
    MC_OFF_POLICY,
    MC_PREDICTION,
    MC_STARTS,
    SARSA,
    TD,
    Record,
    Tables,
)

FAMILIAR = 30
"""Until a state's actions have each had about this many tries, most steps from it are detours."""
LEAK = 0.3
"""How much of its future a free step loses at first. This falls to nothing as it is tried."""


@bare
def merit(cell: Record, run: Record, by_rarity: bool) -> float:
    """Return an action's rank: its value or, `by_rarity`, how little it was tried."""
    if by_rarity:
        return -float(cell.visits)
    # Off-policy control learns only from greedy play that finishes, so it must not chase a guess.
    return -math.inf if run.rule == MC_OFF_POLICY and cell.visits == 0 else cell.value


@bare
def survey(tables: Tables, run: Record, node: Record, by_rarity: bool) -> tuple[int, int, float]:
    """Return a random one of the best actions, how many they are, and the mean merit of all."""
    best, place, ties, total = -math.inf, 0, 0, 0.0
    for other in range(node.count):
        value = merit(at(tables.cells, node.cell + other), run, by_rarity)
        place, ties = (other, 1) if value > best else (place, ties + (value == best))
        best, total = max(best, value), total + value
    for _ in range(int(uniform(run) * ties) if ties > 1 else 0):
        place += 1
        while merit(at(tables.cells, node.cell + place), run, by_rarity) != best:
            place += 1
    return place, ties, total / node.count


@bare
def act(tables: Tables, run: Record, node: Record) -> tuple[int, float, float]:
    """Return the action to take, its importance ratio, and the state's worth under the rule."""
    cells, own = tables.cells, at(tables.cells, node.cell + node.count)
    if run.rule == MC_PREDICTION or run.rule == TD:
        place = draw_action(tables.mixes, node, run)
        return place, at(tables.mixes, node.mix + place).ratio, own.value
    place, ties, mean = survey(tables, run, node, False)
    greedy = at(cells, node.cell + place)
    epsilon = 1.0 if run.step < run.lead else run.epsilon
    if epsilon and uniform(run) < epsilon:
        place = int(uniform(run) * node.count)
    taken, ratio, worth = at(cells, node.cell + place), 1.0, greedy.value
    if run.rule == MC_OFF_POLICY or run.rule == MC_STARTS:
        agrees = merit(taken, run, False) == merit(greedy, run, False)
        ratio = agrees / (1 - epsilon + epsilon * ties / node.count)
    elif run.rule == SARSA:
        worth = taken.value
    elif run.rule == EXPECTED_SARSA:
        worth += epsilon * (mean - greedy.value)
    # A detour is an exploring start in mid-episode: the last step's target takes no notice of it.
    strange = FAMILIAR * node.count
    if run.detours and uniform(run) < run.detours + strange / (strange + own.visits):
        place = survey(tables, run, node, True)[0]
    return place, ratio, worth


@bare
def nudge(cell: Record, run: Record, target: float, span: float, age: float) -> None:
    """Move a cell toward `target`: by default, less far as its `age` outgrows the `span`."""
    cell.visits += 1
    size = run.step_size or max(span / (span + age), 1 / cell.visits)
    cell.value += size * (target - cell.value)


@bare
def temporal_difference(tables: Tables, run: Record, step: Record, future: float) -> None:
    """Update the cells of one step toward its reward and the discounted `future`."""
    pair, state, discount = at(tables.cells, step.pair), at(tables.cells, step.state), run.discount
    # Errors fade only as episodes end, so the longer those are, the shorter the memory must be.
    span = 1 + min(run.steps / (run.episodes + 1), 1 / (1 - discount))
    if run.rule == TD:
        nudge(pair, run, step.reward + discount * future, span, pair.visits)
        nudge(state, run, step.reward + discount * future, span, state.visits)
        return
    if run.noisy and discount == 1 and step.reward == 0 and not (run.soft or run.step_size):
        # Free steps would otherwise pass round for ever the luckiest estimate that they have seen.
        discount -= LEAK * span / (span + pair.visits)
    # An action ages with its state, so the one most taken forgets fastest. Without luck, at once.
    age = 0.0 if run.sure and run.rule != SARSA else state.visits / step.count
    nudge(pair, run, step.reward + discount * future, 2 * span * run.left**2, age)
    state.visits += 1


@bare
def lambda_returns(tables: Tables, run: Record, future: float) -> None:
    """Apply an episode of TD(λ) in its forward view, from the last step back to the first."""
    for time in range(run.step, 0, -1):
        step = tables.trail[time]
        value = at(tables.cells, step.state).value
        temporal_difference(tables, run, step, future)
        future = value + run.lam * (step.reward + run.discount * future - value)


@bare
def note(sums: Record, run: Record, total: float, weight: float) -> None:
    """Note a return. They come latest first, so a first visit overwrites all the others."""
    if sums.y == 0 and sums.new_visits == 0:
        sums.centre = total
    y = weight if run.weighted else 1.0
    x = weight * (total - sums.centre) + (weight - y) * sums.centre
    sums.new_x = run.every_visit * sums.new_x + x
    sums.new_y = run.every_visit * sums.new_y + y
    sums.new_visits = run.every_visit * sums.new_visits + 1
    sums.new_hit = run.every_visit * sums.new_hit | (weight > 0)


@bare
def settle(tables: Tables, run: Record, number: int) -> None:
    """Add what was noted as one sample, since the returns of one episode are not independent."""
    sums, cell = at(tables.sums, number), at(tables.cells, number)
    if sums.new_visits == 0:
        return
    x, y = sums.new_x, sums.new_y
    sums.x, sums.y = sums.x + x, sums.y + y
    sums.xx, sums.xy, sums.yy = sums.xx + x * x, sums.xy + x * y, sums.yy + y * y
    sums.hits += sums.new_hit
    cell.visits += sums.new_visits
    sums.new_x, sums.new_y, sums.new_visits, sums.new_hit = 0.0, 0.0, 0, 0
    if run.rule != MC_PREDICTION:
        cell.value = sums.centre + sums.x / sums.y


@bare
def monte_carlo(tables: Tables, run: Record, cut: bool) -> None:
    """Average the returns of the episode in the trail into its cells."""
    trail, discount, predicting = tables.trail, run.discount, run.rule == MC_PREDICTION
    total, weight, earliest = 0.0, 1.0, 1
    # In control, the older returns were earned by worse policies.
    recency = 1.0 if predicting else (run.episodes + 1.0) ** 3
    if cut and not predicting and run.counted == run.limit:
        # Take the rest to be as bad again, or the last steps before a cut would look cheap.
        for time in range(1, run.step + 1):
            total = discount * total + trail[time].reward
        total = min(total, 0.0)
    for time in range(run.step, 0, -1):
        step = at(trail, time)
        if discount < 1:
            # A discount is a chance of stopping here, after which no later ratio matters (5.8).
            onward = discount * weight
            weight = 1 - discount + onward
            total *= onward / weight
        total += step.reward
        if time <= run.counted:
            note(at(tables.sums, step.pair), run, total, recency * weight)
            ratio = step.ratio if predicting else 1.0  # Control only counts a state's visits.
            note(at(tables.sums, step.state), run, total, recency * weight * ratio)
        weight *= step.ratio
        if weight == 0 and discount == 1 and not predicting:
            earliest = time
            break
    if predicting:
        note(at(tables.sums, 0), run, trail[0].reward + total, weight)
        settle(tables, run, 0)
    for time in range(earliest, min(run.step, run.counted) + 1):
        settle(tables, run, at(trail, time).pair)
        settle(tables, run, at(trail, time).state)
