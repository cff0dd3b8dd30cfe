import gzip
import io
import json
import struct
import tarfile
from fractions import Fraction
from random import Random

import gymnasium
import pytest

import solvers
from tests.reference import graph_of, optimal_values, random_model

RATIONAL = {"type": "rational", "size": 128}


def words(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def write_foreign(path, system=(), files=(), mode="w:xz"):
    """State 0 has two choices called "try": one reaches 1 with chance 1/3, and one leads to 2."""
    index = {
        "format-version": 1,
        "transition-system": {
            "time": "discrete",
            "#players": 1,
            "#states": 3,
            "#initial-states": 1,
            "#choices": 4,
            "#choice-actions": 1,
            "#branches": 5,
            "branch-probability-type": RATIONAL,
            **dict(system),
        },
        "annotations": {
            "aps": {
                "won": {"applies-to": ["states"], "type": {"type": "bool"}},
                "x": {"alias": "is over", "applies-to": ["states"], "type": {"type": "bool"}},
            },
            "rewards": {
                "cost": {"applies-to": ["states", "choices", "branches"], "type": {"type": "int"}}
            },
        },
    }
    contents = {
        "index.json": json.dumps(index).encode(),
        "state-is-initial.bin": words(0b001),
        "state-to-choices.bin": words(0, 2, 3, 4),
        "choice-to-branches.bin": words(0, 2, 3, 4, 5),
        "branch-to-target.bin": words(0, 1, 2, 1, 2),
        "branch-to-probability.bin": words(2, 3, 1, 3, 1, 1, 1, 1, 1, 1),
        "actions/choices/string-mapping.bin": words(0, 3),
        "actions/choices/strings.bin": b"try",
        "annotations/aps/won/states/values.bin": words(0b010),
        "annotations/aps/x/states/values.bin": words(0b110),
        "annotations/rewards/cost/states/values.bin": words(1, 0, 0),
        "annotations/rewards/cost/choices/values.bin": words(0, 10, 0, 0),
        "annotations/rewards/cost/branches/values.bin": words(0, 100, 0, 0, 0),
        **dict(files),
    }
    with tarfile.open(path, mode) as tar:
        for name, data in contents.items():
            if data is not None:
                member = tarfile.TarInfo(f"./{name}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    return path


def test_questions_of_another_tools_file(tmp_path):
    path = write_foreign(tmp_path / "a.umb")

    def answer(**question):
        return solvers.solve(solvers.from_umb(path, **question), exact=True)

    assert answer(terminal="is over").action_values(0) == {"try": 103, "try (2)": 11}
    assert answer(terminal="is over", minimise=True).start_value == -11
    assert answer(reach="won").values.tolist() == [1, 1, 0]
    assert answer(reach=lambda label: label["is over"] & ~label["won"], minimise=True).value(0) == 0
    assert answer(reach="won", discount="1/2").value(0) == Fraction(1, 4)
    with pytest.raises(solvers.InputError, match="Did you mean 'won'"):
        answer(terminal="wonn")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("system", "files", "message"),
    [
        ({"time": "stochastic"}, {}, "only discrete time"),
        ({"#observations": 2}, {}, "partially observable"),
        ({"#players": 2}, {}, "agent="),
        ({"branch-probability-type": {"type": "double-interval"}}, {}, "intervals"),
        ({"#states": "3"}, {}, "no proper transition-system/#states"),
        ({"#states": 10**9}, {}, "state-to-choices.bin has 32 bytes"),
        ({"#initial-states": 2}, {}, "flags 1 states"),
        ({}, {"index.json": b"{"}, "not JSON"),
        ({}, {"state-to-choices.bin": None}, "state-to-choices.bin is missing"),
        ({}, {"state-to-choices.bin": words(0, 3, 2, 4)}, "does not rise"),
        ({}, {"branch-to-target.bin": words(0, 1, 2, 1, 3)}, "holds 3"),
        ({}, {"branch-to-probability.bin": words(*[1, 0] * 5)}, "over 0"),
        ({}, {"branch-to-probability.bin": words(*[1, 1] * 5)}, "add to 2"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(system, files, message, tmp_path):
    with pytest.raises(solvers.InputError, match=message):
        solvers.from_umb(write_foreign(tmp_path / "a.umb", system, files))


@pytest.mark.parametrize("mode", ["w:gz", "w:xz", "w"])
def test_a_file_cut_anywhere_is_refused(mode, tmp_path):
    path = write_foreign(tmp_path / "a.umb", mode=mode)
    data = path.read_bytes()
    end = len(data.rstrip(b"\0")) if mode == "w" else len(data)
    for size in {*range(0, end, 512), *range(0, end, end // 20), end - 1}:
        path.write_bytes(data[:size])
        with pytest.raises(solvers.InputError, match="not a sound UMB file"):
            solvers.from_umb(path)


def test_a_changed_number_fails_the_checksum(tmp_path):
    path = write_foreign(tmp_path / "a.umb", mode="w")
    stored = gzip.compress(path.read_bytes(), compresslevel=0)
    path.write_bytes(stored.replace(words(100), words(101)))
    with pytest.raises(solvers.InputError, match="corrupt"):
        solvers.from_umb(path)


def test_models_come_back_with_their_turns_discount_and_start(tmp_path):
    random = Random(0)
    for _ in range(20):
        model = random_model(random, (-2, 0, 1, 3), ("agent", "chance", "opponent"), acyclic=True)
        graph = graph_of(model, Fraction(2, 3))
        graph.nodes[0]["start"], graph.nodes[1]["start"] = 0.25, 0.75
        solvers.to_umb(graph, tmp_path / "a.umb")
        solution = solvers.solve(solvers.from_umb(tmp_path / "a.umb"))
        expected = list(map(float, optimal_values(model, Fraction(2, 3)).values()))
        assert solution.values == pytest.approx(expected)
        assert solution.start_value == pytest.approx(expected[0] / 4 + expected[1] * 3 / 4)


def test_a_table_keeps_its_numbers(tmp_path):
    solvers.to_umb(gymnasium.make("FrozenLake-v1", is_slippery=False), tmp_path / "lake.umb")
    solution = solvers.solve(solvers.from_umb(tmp_path / "lake.umb"))
    assert (len(solution.values), solution.actions, solution.action(14)) == (16, [0, 1, 2, 3], 2)


def test_storm_reads_ours_and_we_read_what_it_writes(tmp_path):
    stormpy = pytest.importorskip("stormpy")
    random = Random(1)
    for _ in range(10):
        model = random_model(random, (0, 1, 3), ("agent", "chance"), acyclic=True)
        graph = graph_of(model)
        graph.nodes[0].update(label="first", start=0.25)
        graph.nodes[1]["start"] = 0.75
        solvers.to_umb(graph, tmp_path / "ours.umb")
        theirs = stormpy.build_model_from_umb(tmp_path / "ours.umb")
        [formula] = stormpy.parse_properties('Rmax=? [F "terminal"]')
        found = stormpy.model_checking(theirs, formula)
        expected = list(map(float, optimal_values(model).values()))
        assert [found[state] for state in model] == pytest.approx(expected, rel=1e-5)
        stormpy.io.export_to_umb(theirs, tmp_path / "theirs.umb")
        again = solvers.solve(solvers.from_umb(tmp_path / "theirs.umb"))
        assert again.values == pytest.approx(expected)


def test_names_with_leading_zeros_stay_text(tmp_path):
    model = solvers.from_arrays([[0, 1], [0, 1]], [3, 0], terminal="1", states=["01", "1"])
    solvers.to_umb(model, tmp_path / "bits.umb")
    solution = solvers.solve(solvers.from_umb(tmp_path / "bits.umb"))
    assert (solution.value("01"), solution.value("1")) == (3, 0)


def test_the_probability_of_reaching_is_not_discounted(tmp_path):
    coin = solvers.from_arrays([[0.5, 0.5], [0, 1]], [1, 0], terminal=1, discount=0.5)
    solvers.to_umb(coin, tmp_path / "coin.umb")
    reaching = solvers.from_umb(tmp_path / "coin.umb", reach="terminal")
    assert solvers.solve(reaching, exact=True).value(0) == 1
    with pytest.raises(solvers.InputError, match="one label, or a function"):
        solvers.from_umb(tmp_path / "coin.umb", reach=["terminal"])
