"""Rewards on the graph and in the simulator, against a plain reading of their definition."""

import itertools
import random
import tracemalloc
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import cayley
import solvers
from cayley import Reward, Task, gallery
from cayley.expansion import pricing, relay

STEPS = {"x": (1, 0), "x^-1": (-1, 0), "y": (0, 1), "y^-1": (0, -1)}
CELLS = list(itertools.product(range(4), range(3)))


def random_conditions(rng):
    options = {
        "action": rng.sample(list(STEPS), 2),
        "move": rng.sample(list(STEPS), 2),
        "leaving": rng.sample(CELLS, 7),
        "entering": rng.sample(CELLS, 7),
    }
    return {part: listed for part, listed in options.items() if rng.random() < 0.5}


def as_written(rng, value, conditions):
    """Write a reward in one of the ways that mean the same."""
    conditions = dict(conditions)
    for part in {"leaving", "entering"} & conditions.keys():
        if len(conditions[part]) and rng.random() < 0.3:
            conditions[part] = conditions[part].__contains__
    match rng.choice(["number"] * 6 + ["function", "vectorized"]):
        case "function":
            return Reward(lambda here, action, there: value, **conditions)
        case "vectorized":
            return Reward(lambda x, a, y: np.full(len(x), value), vectorized=True, **conditions)
    return Reward(value, **conditions)


@pytest.mark.parametrize("chunk", [7, 1000])
def test_every_edge_earns_the_sum_of_the_rewards_that_match_it(chunk, monkeypatch):
    monkeypatch.setattr(pricing, "CHUNK", chunk)
    rng = random.Random(chunk)
    compared = 0
    for _ in range(25):
        plain = [
            (rng.randint(1, 99) / 10, random_conditions(rng)) for _ in range(rng.randint(1, 5))
        ]
        wall = rng.choice(CELLS[1:])
        task = Task(
            cayley.abelian({"x": 4, "y": 3}),
            slip=0.2,
            blocked=wall,
            step_reward=-0.1,
            rewards=[as_written(rng, *each) for each in plain],
        )
        try:
            graph = task.expand()
        except solvers.InputError as error:
            assert "matches no edge" in str(error)
            continue
        simulator = task.simulator()
        for source, _, edge in graph.edges(data=True):
            here = graph.element(source)
            there = tuple((np.add(here, STEPS[edge["move"]]) % (4, 3)).tolist())
            parts = {**edge, "leaving": here, "entering": None if there == wall else there}
            expected = Fraction(-1, 10) + sum(
                Fraction(str(value))
                for value, conditions in plain
                if all(parts[part] in listed for part, listed in conditions.items())
            )
            assert edge["reward"] == float(expected)
            menu = simulator.menu(here)
            row = menu.chances[menu.actions.index(edge["action"])]
            after = here if there == wall else there
            assert (after, float(expected)) in [menu.step(here, slot) for slot, _ in row]
        compared += 1
    assert compared > 15


def test_decimals_cancel_exactly_and_floats_keep_their_meaning():
    rewards = [Reward(0.1), Reward(lambda *edge: 0.2), Reward(-0.3)]
    assert Task("<a | a^2>", rewards=rewards).expand().edges[0, 1, 0]["reward"] == 0
    thirds = {"go": {"a": 0.3333333333, "e": 0.6666666666}}
    graph = Task("<a | a^2>", actions=thirds, terminal="a", step_reward=-1).expand()
    assert solvers.solve(graph, exact=True).start_value == -3
    assert solvers.solve(graph, tolerance=1e-12).start_value == pytest.approx(-3, abs=1e-11)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_is_linear_in_the_rewards():
    def expanding(n):
        rewards = [Reward(i % 97 + 1, leaving=(i,), entering=((i + 1) % n,)) for i in range(n)]
        return Task(cayley.abelian({"a": n}), rewards=rewards).expand

    expanding(10)()
    assert peak_bytes(expanding(4000)) < 5 * peak_bytes(expanding(1000))


def many_actions(actions, more=(), **keywords):
    return Task(
        cayley.abelian({"a": 3 * actions + 1}),
        actions=[f"a^{i}" for i in range(1, actions + 1)],
        terminal="e",
        step_reward=-1,
        slip="1/10",
        rewards=[Reward(5, entering="e"), Reward(-2, leaving="a^2"), Reward(-1, move="a"), *more],
        **keywords,
    )


def test_planners_get_a_model_that_is_not_cubic_in_the_actions():
    graph = many_actions(170).expand()
    assert len(graph.planning_model.rules.slot) < 4 * 170**2
    assert "model" not in vars(graph.expansion)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"discount": "9/10"},
        {"blocked": "a^5", "more": [Reward({-1: 0.5, 0: 0.5}, entering="a^7")]},
        {"more": [Reward(-0.1 * n, action=f"a^{n}") for n in (1, 2, 4, 6)]},
        {"more": [Reward(0.5, action=["a^2", "a^3"], leaving=["a", "a^-1"])]},
    ],
)
def test_relays_keep_every_value(keywords, monkeypatch):
    monkeypatch.setattr(relay, "FEW_OUTCOMES", 0)
    graph = many_actions(6, **keywords).expand()
    assert graph.planning_model.hidden == len(graph)
    ours = solvers.solve(graph, exact=True)
    plain = solvers.solve(graph.model, exact=True)
    assert list(ours.values) == list(plain.values)
    assert ours.start_value == plain.start_value
    for state in "a", "a^2", "a^-1":
        assert ours.action_values(state) == plain.action_values(state)
        assert ours.path(state) == plain.path(state)
    assert ours.policy.tolist() == plain.policy.tolist()
    assert solvers.regret(graph, ours) == pytest.approx(0, abs=1e-5)
    for options in {"horizon": 3}, {"epsilon": 0.2}:
        relayed, expected = (solvers.solve(each, **options) for each in (graph, graph.model))
        np.testing.assert_allclose(relayed.q_values, expected.q_values, atol=1e-4)


def test_a_file_with_relays_is_small_and_has_the_same_values(monkeypatch, tmp_path):
    monkeypatch.setattr(relay, "FEW_OUTCOMES", 0)
    graph = many_actions(30, discount=0.9).expand()
    solvers.to_umb(graph, tmp_path / "jumps.umb")
    stored = solvers.from_umb(tmp_path / "jumps.umb")
    assert len(stored.neighbours) < 4 * 30 * len(graph)
    np.testing.assert_allclose(
        solvers.solve(stored).values, solvers.solve(graph.model).values, atol=1e-4
    )


def test_no_command_on_many_actions_lays_out_every_outcome(monkeypatch, command):
    monkeypatch.setattr(relay, "FEW_OUTCOMES", 0)
    monkeypatch.setattr("cayley.expansion.expansion.MOST_OUTCOMES", 0)
    task = "'<a | a^60>' slip=0.1 terminal=e step_reward=-1 actions="
    task += ",".join(f"a^{n}" for n in range(1, 31))
    task += " 'rewards=[{value = 1, entering = \"a\"}]'"
    for line in "solve {} --json", "solve {} --csv a.csv", "info {}", "export {} --to a.umb":
        assert not command(f"cayley {line.replace('{}', task)}").failed
    assert "Use fewer actions" in command(f"cayley export {task} --to a.npz").err


def test_no_relays_where_a_reward_needs_both_the_action_and_its_end(monkeypatch):
    monkeypatch.setattr(relay, "FEW_OUTCOMES", 0)
    graph = many_actions(6, [Reward(1, action="a^2", entering="a^9")]).expand()
    assert graph.planning_model is graph.model


def bet(value):
    return Task("<a | a^2>", actions=["a"], terminal="a", step_reward=-1, rewards=[Reward(value)])


@pytest.mark.parametrize(
    ("value", "mean", "variance"),
    [
        ({10: 0.25, 0: "3/4"}, 1.5, 18.75),
        (lambda *edge: {10: 0.25, 0: 0.75}, 1.5, 18.75),
        (stats.poisson(3), 2, 3),
        (lambda *edge: stats.norm(3, 2), 2, 4),
    ],
)
def test_planners_take_the_mean_of_a_distribution_and_environments_draw(value, mean, variance):
    task = bet(value)
    assert solvers.solve(task.expand()).start_value == pytest.approx(mean)
    environments = [task.env()] if callable(value) else [task.env(), task.env(expand=False)]
    for env in environments:
        env.reset(seed=0)
        rewards = [(env.reset(), env.step(0))[1][1] for _ in range(1500)]
        assert np.mean(rewards) == pytest.approx(mean, abs=4 * (variance / 1500) ** 0.5)
        assert np.var(rewards) == pytest.approx(variance, rel=0.2)


def test_a_graph_with_random_rewards_is_written_and_copied(tmp_path):
    graph = bet({10: 0.25, 0: 0.75}).expand()
    nx.write_graphml(graph, tmp_path / "bet.graphml")
    assert graph.copy().edges[0, 1, 0]["reward_distribution"].table == {-1: 0.75, 9: 0.25}


def test_symmetry_tells_a_distribution_from_its_mean():
    def classes(left, right):
        rewards = [Reward(left, entering="a"), Reward(right, entering="a^-1")]
        return len(Task("<a | a^7>", terminal="e", rewards=rewards).expand(symmetry=True))

    assert classes({0: 0.5, 2: 0.5}, {2: "1/2", 0: "1/2"}) == 4
    assert classes({0: 0.5, 2: 0.5}, 1) == 7


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng, here: rng.gauss(0, 1),
        lambda rng, here: rng.random() < 0.2,
        lambda rng, here: rng.random() if here == (777,) else 1,
    ],
)
def test_a_function_that_draws_is_refused(noise):
    rng = random.Random(0)
    task = Task(cayley.abelian({"a": 2000}), rewards=[Reward(lambda x, a, y: noise(rng, x))])
    with pytest.raises(solvers.InputError, match=r"as a distribution, such as Reward\(\{"):
        task.expand()
    with pytest.raises(solvers.InputError, match="as a distribution"):
        env = task.replace(start=(777,)).env(expand=False)
        for _ in range(60):
            env.reset()
            env.step(0)


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda: Reward({1: 0.5, 2: 0.4}), "add to 0.9"),
        (lambda: Reward(stats.cauchy()), "no finite mean"),
        (lambda: Reward(1, vectorized=True), "whose value is a function"),
        (lambda: Reward(lambda x, a, y: None), "reward at state .*, action .* finite number"),
        (lambda: Reward(lambda x, a, y: np.nan if x[0] == 2 else 0), "at state a\\^2"),
        (lambda: Reward(lambda x, a, y: y, vectorized=True), "one number for each"),
    ],
)
def test_faults_are_named(reward, message):
    with pytest.raises(solvers.InputError, match=message):
        Task(cayley.abelian({"a": 3}), rewards=[reward()]).expand()


def test_a_vectorized_reward_on_a_compiled_search_is_the_plain_one():
    plain = Reward(lambda x, action, y: x[0] - 2 * y[1] + (action == "F3"))
    whole = Reward(lambda x, action, y: x[:, 0] - 2 * y[:, 1] + (action == "F3"), vectorized=True)
    graphs = [gallery.pancake(7).replace(rewards=[each]).expand() for each in (plain, whole)]
    assert list(graphs[0].edges(data="reward")) == list(graphs[1].edges(data="reward"))


@pytest.mark.parametrize("expanded", [True, False])
def test_learners_draw_random_rewards_afresh(expanded):
    task = bet({10: 0.25, 0: 0.75})
    estimate = solvers.mc_prediction(task.expand() if expanded else task, episodes=10_000)
    assert estimate.standard_error() == pytest.approx((18.75 / 10_000) ** 0.5, rel=0.1)
    assert estimate.start_value == pytest.approx(1.5, abs=4 * estimate.standard_error())


def test_probabilities_that_differ_in_every_state():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(9), size=(9, 2))
    pay = rng.normal(size=(9, 2, 9))

    def actions(place):
        words = [f"a^{target - place[0]}" for target in range(9)]
        return {n: dict(zip(words, chances[place[0], n], strict=True)) for n in range(2)}

    reward = Reward(lambda here, action, there: pay[here[0], action, there[0]])
    task = Task(cayley.abelian({"a": 0}), actions=actions, rewards=[reward], discount=0.5)
    values = np.zeros(9)
    for _ in range(60):
        values = (chances * (pay + 0.5 * values)).sum(axis=2).max(axis=1)
    solution = solvers.solve(task.expand(), tolerance=1e-10)
    assert [solution.value((place,)) for place in range(9)] == pytest.approx(values, abs=1e-8)


def test_noise_is_noticed_beside_a_large_reward():
    rng = np.random.default_rng(0)
    with pytest.raises(solvers.InputError, match="one draw"):
        gallery.pancake(4).replace(rewards=Reward(lambda x, a, y: 1e7 + rng.normal())).expand()


def test_rounding_in_bulk_is_not_taken_for_noise_where_terms_cancel():
    def value(x, action, y):
        terms = [0.1, 0.2, -0.3] if len(x) > 1 else [-0.3, 0.2, 0.1]
        return y[:, 0] + np.cumsum(terms)[-1]

    graph = gallery.pancake(3).replace(rewards=Reward(value, vectorized=True)).expand()
    assert graph.edges[1, 0, 0]["reward"] == pytest.approx(-1)


def test_a_vectorized_function_that_returns_nothing_is_refused():
    with pytest.raises(solvers.InputError, match="must return numbers, not None"):
        gallery.pancake(3).replace(rewards=Reward(lambda x, a, y: None, vectorized=True)).expand()
