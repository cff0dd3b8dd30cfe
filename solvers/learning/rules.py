"""How each learner acts and what it updates, after Sutton and Barto, chapters 5, 6 and 12."""

import math

from solvers.learning.tables import (
    EXPECTED_SARSA,
    MC_OFF_POLICY,
    MC_PREDICTION,
    MC_STARTS,
    SARSA,
    TD,
    Record,
    Tables,
    bare,
    draw_action,
    uniform,
)


@bare
def merit(cell: Record, run: Record, by_rarity: bool) -> float:
    if by_rarity:
        return -float(cell.visits)
    # Off-policy control learns only from greedy play that finishes, so it must not chase a guess.
    return -math.inf if run.rule == MC_OFF_POLICY and cell.visits == 0 else cell.value


@bare
def survey(tables: Tables, run: Record, node: Record, by_rarity: bool) -> tuple[int, int, float]:
    """Return a random one of the best actions, how many they are, and the mean merit of all."""
    best, place, ties, total = -math.inf, 0, 0, 0.0
    for other in range(node.count):
        value = merit(tables.cells[node.cell + other], run, by_rarity)
        place, ties = (other, 1) if value > best else (place, ties + (value == best))
        best, total = max(best, value), total + value
    for _ in range(int(uniform(run) * ties) if ties > 1 else 0):
        place += 1
        while merit(tables.cells[node.cell + place], run, by_rarity) != best:
            place += 1
    return place, ties, total / node.count


@bare
def act(tables: Tables, run: Record, node: Record) -> tuple[int, float, float]:
    """Return the action to take, its importance ratio, and what the rule takes the state to be
    worth."""
    cells, own = tables.cells, tables.cells[node.cell + node.count]
    if run.rule == MC_PREDICTION or run.rule == TD:
        place = draw_action(tables.mixes, node, run)
        return place, tables.mixes[node.mix + place].ratio, own.value
    place, ties, mean = survey(tables, run, node, False)
    greedy = cells[node.cell + place]
    epsilon = 1.0 if run.step < run.lead else run.epsilon
    if run.curiosity:
        epsilon += (1 - epsilon) / (1 + own.visits / (run.curiosity * node.count))
    if uniform(run) < epsilon:
        place = (
            survey(tables, run, node, True)[0] if run.curiosity else int(uniform(run) * node.count)
        )
    taken, ratio = cells[node.cell + place], 1.0
    if run.rule == MC_OFF_POLICY or run.rule == MC_STARTS:
        agrees = merit(taken, run, False) == merit(greedy, run, False)
        ratio = agrees / (1 - epsilon + epsilon * ties / node.count)
    if run.rule == SARSA:
        return place, ratio, taken.value
    if run.rule == EXPECTED_SARSA:
        return place, ratio, greedy.value + epsilon * (mean - greedy.value)
    return place, ratio, greedy.value


@bare
def nudge(cell: Record, run: Record, target: float, exact: bool) -> None:
    """Move a cell toward `target`: all the way by default if no luck went into it."""
    cell.visits += 1
    # Errors fade only as episodes end, so the longer those are, the shorter the memory must be.
    span = 1 + run.steps / (run.episodes + 1)
    if run.discount < 1:
        span = min(span, 1 + 1 / (1 - run.discount))
    size = run.step_size or (1.0 if exact else span / (span + cell.visits - 1))
    cell.value += size * (target - cell.value)


@bare
def temporal_difference(
    tables: Tables, run: Record, step: Record, future: float, over: bool
) -> None:
    """Update the cells of one step toward its reward and the discounted `future`."""
    pair, discount = tables.cells[step.pair], run.discount
    exact = run.rule >= EXPECTED_SARSA and run.sure != 0
    if exact and run.noisy and discount == 1 and step.reward == 0 and not over:
        # A free loop would otherwise keep for ever the luckiest estimate that it has seen.
        discount -= 1 / (pair.visits + 2)
    target = step.reward + discount * future
    nudge(pair, run, target, exact)
    if run.rule == TD:
        nudge(tables.cells[step.state], run, target, False)
    else:
        tables.cells[step.state].visits += 1


@bare
def lambda_returns(tables: Tables, run: Record, future: float) -> None:
    """Apply an episode of TD(λ) in its forward view. Overwrites the trail's ratios."""
    for time in range(run.step, 0, -1):
        step = tables.trail[time]
        step.ratio = future
        value = tables.cells[step.state].value
        future = value + run.lam * (step.reward + run.discount * future - value)
    for time in range(1, run.step + 1):
        temporal_difference(tables, run, tables.trail[time], tables.trail[time].ratio, False)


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
    sums, cell = tables.sums[number], tables.cells[number]
    if sums.new_visits == 0:
        return
    # In control, the older returns were earned by worse policies.
    fade = (sums.hits + 1) / (sums.hits + 1 + run.recency) if run.recency else 1.0
    x, y = sums.new_x, sums.new_y
    sums.x, sums.y = fade * sums.x + x, fade * sums.y + y
    fade *= fade
    sums.xx, sums.xy = fade * sums.xx + x * x, fade * sums.xy + x * y
    sums.yy = fade * sums.yy + y * y
    sums.hits += sums.new_hit
    cell.visits += sums.new_visits
    sums.new_x, sums.new_y, sums.new_visits, sums.new_hit = 0.0, 0.0, 0, 0
    if run.rule != MC_PREDICTION:
        cell.value = sums.centre + sums.x / sums.y


@bare
def monte_carlo(tables: Tables, run: Record, cut: bool) -> None:
    """Average the returns of the episode in the trail into its cells."""
    trail, total, weight, earliest = tables.trail, 0.0, 1.0, 1
    if cut and run.rule != MC_PREDICTION and run.counted == run.limit:
        # Take the rest to be as bad again, or the last steps before a cut would look cheap.
        for time in range(1, run.step + 1):
            total += trail[time].reward * run.discount ** (run.step - time)
        total = min(total, 0.0)
    for time in range(run.step, 0, -1):
        step = trail[time]
        total = step.reward + run.discount * total
        if time <= run.counted:
            note(tables.sums[step.pair], run, total, weight)
            ratio = step.ratio if run.rule == MC_PREDICTION else 1.0  # Control only counts visits.
            note(tables.sums[step.state], run, total, weight * ratio)
        weight *= step.ratio
        if weight == 0 and run.rule != MC_PREDICTION:
            earliest = time
            break
    if run.rule == MC_PREDICTION:
        note(tables.sums[0], run, trail[0].reward + total, weight)
        settle(tables, run, 0)
    for time in range(earliest, min(run.step, run.counted) + 1):
        settle(tables, run, trail[time].pair)
        settle(tables, run, trail[time].state)
