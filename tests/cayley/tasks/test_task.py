from collections import Counter
from fractions import Fraction

import pytest
from sympy import Rational, sqrt
from sympy.combinatorics import Permutation, PermutationGroup
from sympy.combinatorics.fp_groups import FpGroup
from sympy.combinatorics.free_groups import free_group

import cayley
import solvers
from cayley import Reward, Task

C6 = "<a | a^6>"
LINE = cayley.abelian({"a": 0})


def outcomes(graph, state, action):
    """{label of the next state: (probability, expected reward on the way)}."""
    found = {}
    for _, target, edge in graph.edges(graph.vertex(state), data=True):
        if edge["action"] == action:
            chance, reward = found.get(graph.label(target), (0, 0))
            share = edge["probability"]
            found[graph.label(target)] = chance + share, reward + share * edge["reward"]
    return {label: pytest.approx(pair) for label, pair in found.items()}


def starts(graph):
    return {data["label"]: data["start"] for _, data in graph.nodes(data=True) if data["start"]}


def test_default_actions_add_only_new_inverses():
    assert Task("<a, b | a^2, b^3, (ab)^2>").expand().model.actions == ["a", "b", "b^-1"]
    assert Task("<a, b | a^5, ab>").expand().model.actions == ["a", "b"]
    assert Task(cayley.monoid("<a | a^3 = a>")).expand().model.actions == ["a"]


def test_sympy_groups_and_words():
    free, a, b = free_group("a, b")
    group = FpGroup(free, [a**2, b**3, (a * b) ** 2])
    graph = Task(group, actions={"go": a * b, "turn": b}, terminal=b**-1).expand()
    assert graph.vertex(a * b) == graph.vertex("ab") != graph.vertex(b * a)
    assert graph.element(graph.vertex("bb")) == b**-1
    p, q = Permutation([1, 0, 2]), Permutation([1, 2, 0])
    graph = Task(PermutationGroup(p, q)).expand()
    assert graph.vertex(p * q) == graph.vertex("ab") != graph.vertex(q * p)


def test_an_action_listed_as_a_sympy_word_is_known_by_it():
    free, a, b = free_group("a, b")
    group = FpGroup(free, [a**2, b**3, (a * b) ** 2])
    graph = Task(group, actions=[a, b**-1], rewards=[Reward(7, action=b**-1)]).expand()
    assert outcomes(graph, "e", "b^-1") == {"b^-1": (1, 7)}


def test_sympy_permutations_as_actions():
    p, q = Permutation([1, 0, 2, 3]), Permutation([1, 2, 3, 0])
    graph = Task(PermutationGroup(p, q), actions={"go": p * q**-1}).expand()
    assert graph.vertex(p * q**-1) in graph[0]
    with pytest.raises(ValueError, match="No short word"):
        Task(PermutationGroup(q), actions=[p])


def test_a_number_in_text_is_never_silently_the_identity():
    graph = Task(cayley.functions({"a": lambda n: (n + 1) % 4}, 0)).expand()
    assert graph.element(graph.vertex("2")) == 2
    with pytest.raises(ValueError, match="is a state, and also a word"):
        graph.vertex("1")


def test_sympy_numbers():
    task = Task(C6, slip=Rational(1, 3), step_reward=-sqrt(2))
    assert (task.slip, task.step_reward) == (Fraction(1, 3), -(2**0.5))


def test_matrix_labels_are_states():
    for generator in [[1, 1], [0, 1]], [[2]]:
        graph = Task(cayley.matrices({"a": generator}, modulus=5)).expand()
        assert [graph.vertex(label) for _, label in graph.nodes(data="label")] == list(graph)


def test_slip_draws_from_the_open_actions_with_the_chosen_one_among_them():
    task = Task(C6, actions={"one": "a", "two": {"a^2": "1/2", "e": "1/2"}}, slip=0.2)
    assert outcomes(task.expand(), "e", "one") == {"a": (0.9, 0), "a^2": (0.05, 0), "e": (0.05, 0)}


def test_rewards_add_up_and_tell_the_action_from_the_move():
    graph = Task(
        C6,
        actions={"up": "a", "down": "a^-1"},
        slip=0.5,
        step_reward=-1,
        rewards=[
            Reward(10, action="up"),
            Reward(100, move="a"),
            Reward(1000, leaving="e", entering=["a^-1", "a^2"]),
        ],
    ).expand()
    assert outcomes(graph, "e", "up") == {"a": (0.75, 0.75 * 109), "a^-1": (0.25, 0.25 * 1009)}
    assert outcomes(graph, "a", "down") == {"e": (0.75, -0.75), "a^2": (0.25, 0.25 * 99)}


def test_a_wall_stops_only_a_move_that_ends_on_it_and_enters_nothing():
    graph = Task(
        C6, actions=["a", "a^2"], blocked="a", step_reward=-1, rewards=[Reward(5, entering="e")]
    ).expand()
    assert outcomes(graph, "e", "a") == {"e": (1, -1)}
    assert outcomes(graph, "e", "a^2") == {"a^2": (1, -1)}
    assert outcomes(graph, "a^5", "a") == {"e": (1, 4)}


def test_a_reward_may_be_a_function():
    pay = Reward(lambda here, action, there: here[0] * there[0] + (action == "a"))
    graph = Task(LINE, terminal=["a^4", "a^-1"], rewards=[pay]).expand()
    assert outcomes(graph, (2,), "a") == {"a^3": (1, 7)}
    assert outcomes(graph, (2,), "a^-1") == {"a": (1, 2)}


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, {"e": 1}),
        ({"start": ["a", "a^2", "a^4"]}, {"a": 1 / 2, "a^-1": 1 / 2}),
        ({"start": {"a": "1/4", "e": 0.75}}, {"a": 1 / 4, "e": 3 / 4}),
        ({"start": "any"}, {"e": 1 / 3, "a": 1 / 3, "a^-1": 1 / 3}),
        ({"terminal": "e"}, {"a": 1 / 2, "a^-1": 1 / 2}),
        ({"names": {"any": "a"}, "start": "any"}, {"any": 1}),
    ],
)
def test_starts(keywords, expected):
    assert starts(Task("<a | a^3>", **keywords).expand()) == pytest.approx(expected)


def test_each_function_is_called_once_for_each_state():
    calls = Counter()

    def counted(name, function):
        return lambda element: calls.update([(name, element)]) or function(element)

    Task(
        LINE,
        actions=counted("actions", lambda _: ["a", "a^-1"]),
        terminal=counted("terminal", lambda x: x == (3,)),
        blocked=counted("blocked", lambda x: x == (-3,)),
        turn=counted("turn", lambda _: "agent"),
        rewards=[Reward(1, entering=counted("entering", lambda x: x == (3,)))],
    ).expand()
    assert set(calls.values()) == {1}


def test_the_discount_counts_the_agents_steps_only():
    task = Task(
        LINE,
        actions=["a"],
        turn=lambda x: "agent" if x[0] % 2 else "chance",
        terminal="a^5",
        rewards=[Reward(1)],
        discount="1/2",
    )
    # Three rewards come before the agent's second turn, and two after it.
    assert solvers.solve(task.expand(), exact=True).start_value == Fraction(4)


def test_later_changes_to_a_list_do_not_change_the_task():
    ends = ["a"]
    task = Task(C6, terminal=ends)
    ends.append("a^2")
    assert sum(ending for _, ending in task.expand().nodes(data="terminal")) == 1


def test_text_that_is_both_a_word_and_a_state_is_refused():
    letters = cayley.functions({"a": {"s": "b", "b": "a", "a": "s"}.get}, "s")
    with pytest.raises(ValueError, match="is a state, and also a word"):
        Task(letters, terminal="a").expand()
    assert len(Task(letters, terminal={"element": "a"}).expand()) == 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"terminl": "a"}, "key 'terminl' in the task. Did you mean 'terminal'"),
        ({"radius": 3}, r"task.expand\(radius="),
        ({"max_states": 100}, r"task.expand\(max_states="),
        ({"symmetry": True}, r"task.expand\(symmetry=True"),
        ({"rewards": lambda state, action, after: 1}, r"Reward\(function\)"),
        ({"rewards": -1}, "step_reward"),
        ({"names": {"Home": "a"}, "start": "Hom"}, "'Hom' in start. Did you mean 'Home'"),
        ({"actions": {"go": "b"}}, "generator 'b' in action 'go'"),
        ({"actions": {"go": {"a": 0.333, "e": 0.666}}}, "add to 0.999"),
        ({"actions": ["a", "a"]}, "twice"),
        ({"actions": []}, "no actions"),
        ({"actions": lambda _: []}, "State e is not terminal, but has no actions"),
        ({"start": {"a": 0.5}}, "add to 0.5"),
        ({"start": 3}, "In start.*never a vertex number"),
        ({"terminal": ("a", "a^2")}, "write a list"),
        ({"terminal": lambda: True}, r"terminal must take \(element\)"),
        ({"rewards": [{"value": lambda state: 1}]}, "element, action, next element"),
        ({"start": "a", "blocked": "a"}, "start a is blocked"),
        ({"slip": 1.5}, "slip must be from 0 to 1"),
        ({"discount": "0,9"}, "discount must be a finite number"),
        ({"step_reward": float("nan")}, "finite"),
        ({"turn": lambda _: "agnt"}, "Did you mean 'agent'"),
        ({"rewards": [{"value": 1, "enter": "a"}]}, "Did you mean 'entering'"),
        ({"rewards": [Reward(1, action="a^-2")]}, "action 'a\\^-2' in reward 1"),
        ({"rewards": [Reward(1, move="a^2")]}, "move 'a\\^2'"),
        ({"rewards": [Reward(1, leaving="e", entering="a^2")]}, "matches no edge"),
        ({"actions": ["a^2"], "terminal": "a"}, "'a' cannot be reached"),
    ],
)
def test_a_slip_in_typing_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        Task(C6, **keywords).expand()


def test_a_list_that_spells_one_arrangement_is_explained():
    with pytest.raises(ValueError, match="a list is several states"):
        Task({"a": "(0 1 2)"}, terminal=[2, 0, 1]).expand()
