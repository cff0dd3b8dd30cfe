"""Puzzle files of our own making, whose moves are replayed by each format's own rules."""

import json
import pickle
import random

import pytest

import solvers
from cayley.puzzle_files import load_puzzle
from solvers import InputError

SETS = {"TIP": 3, "BEAD": 1}
SOLVED = {"TIP": ([0, 1, 1], [0, 1, 0]), "BEAD": ([1, 0, 2], [0, 0, 0])}
MOVES = {  # The slot that each piece comes from, and the twist of the piece that arrives.
    "A": {"TIP": ([1, 2, 0], [1, 0, 2])},
    "2B": {"TIP": ([1, 0, 2], [0, 1, 0]), "BEAD": ([1, 2, 0], [0, 0, 0])},
}


def moved(position, move):
    after = dict(position)
    for name, (sources, twists) in move.items():
        pieces, orientations = position[name]
        turned = [(orientations[s] + t) % SETS[name] for s, t in zip(sources, twists, strict=True)]
        after[name] = ([pieces[source] for source in sources], turned)
    return after


def replay(position, actions):
    for action in actions:
        name = next(name for name in MOVES if action.startswith(name))
        times = int(action[len(name) :].rstrip("'") or 1) * (-1 if action.endswith("'") else 1)
        for _ in range(times % 18):  # The order of each move divides 18.
            position = moved(position, MOVES[name])
    return position


def block(head, position, first):
    rows = [head]
    for name, (pieces, orientations) in position.items():
        rows += [name, " ".join(str(n + first) for n in pieces), " ".join(map(str, orientations))]
    return "\n".join([*rows, "End\n"])


def by_leaving_slot(move):
    return {name: (p, [o[p.index(slot)] for slot in range(3)]) for name, (p, o) in move.items()}


def pattern(position):
    return {name: {"pieces": p, "orientation": o} for name, (p, o) in position.items()}


HEAD = "# A toy.\nName Toy\n\nSet TIP 3 3\nSet BEAD 3 1\n"
KSOLVE = HEAD + block("Solved", SOLVED, 1)
KSOLVE += "".join(block(f"Move {name}", by_leaving_slot(m), 1) for name, m in MOVES.items())
TRANSFORMATIONS = HEAD + block("StartState", SOLVED, 0)
TRANSFORMATIONS += "".join(block(f"MoveTransformation {name}", m, 0) for name, m in MOVES.items())
KPUZZLE = {
    "name": "toy",
    "orbits": [{"orbitName": n, "numPieces": 3, "numOrientations": k} for n, k in SETS.items()],
    "defaultPattern": pattern(SOLVED),
    "moves": {
        name: {each: {"permutation": p, "orientationDelta": o} for each, (p, o) in move.items()}
        for name, move in MOVES.items()
    },
}


@pytest.fixture
def load(tmp_path):
    def load(suffix, content, **options):
        file = tmp_path / f"puzzle{suffix}"
        file.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return load_puzzle(file, **options)

    return load


@pytest.mark.parametrize(
    ("suffix", "content", "write"),
    [
        (".tws", KSOLVE, lambda position: block("Scramble one", position, 1)),
        (".tws", TRANSFORMATIONS, lambda position: block("ScrambleState one", position, 0)),
        (".json", KPUZZLE, lambda position: json.dumps(pattern(position))),
        (".json", KPUZZLE, lambda position: {"element": pattern(position)}),
    ],
    ids=["Move", "MoveTransformation", "JSON", "mapping"],
)
def test_solutions_replay_in_the_formats_convention(load, suffix, content, write):
    graph = pickle.loads(pickle.dumps(load(suffix, content))).expand()
    best, rng = solvers.solve(graph), random.Random(0)
    for _ in range(15):
        scramble = rng.choices(["A", "A'", "2B", "2B2", "2B4'"], k=9)
        position = replay(SOLVED, scramble)
        assert graph.vertex(write(position)) == graph.vertex(" ".join(scramble))
        for _ in range(round(-best.value(write(position)))):
            position = replay(position, [best.action(write(position))])
        assert position == SOLVED


def test_metrics_and_chosen_moves(load):
    assert list(load(".tws", KSOLVE).actions)[:5] == ["A", "A'", "2B", "2B2", "2B3"]
    assert list(load(".tws", KSOLVE, metric="quarter").actions) == ["A", "A'", "2B", "2B'"]
    assert len(load(".tws", KSOLVE, moves="A").expand()) == 3


def test_orientations_that_do_not_matter(load):
    ring = "Set P 2 4\nSolved\nP\n1 2\n{}\nEnd\nMove T\nP\n2 1\n1 0\nEnd"
    assert [load(".tws", ring.format(row)).group.size() for row in ("0 0", "? 0", "? ?")] == [
        8,
        8,
        2,
    ]
    dial = {
        "orbits": [{"orbitName": "P", "numPieces": 1, "numOrientations": 4}],
        "defaultPattern": {"P": {"pieces": [0], "orientation": [0], "orientationMod": [2]}},
        "moves": {"T": {"P": {"permutation": [0], "orientationDelta": [1]}}},
    }
    assert len(load(".json", dial).expand()) == 2


def test_derived_moves_and_rotations(load):
    derived = {"C": "[A: D]", "D": "[A, 2B2']", "E": "(A 2B)2'", "Same": "A", "Av": "2B A"}
    task = load(".json", KPUZZLE | {"derivedMoves": derived}, metric="quarter")
    assert not {"Same", "Av"} & set(task.actions)
    graph = task.expand()
    meanings = {"D": "A 2B2' A' 2B2", "C": "A D A'", "E": "2B' A' 2B' A'", "Av": "2B A"}
    assert [*map(graph.vertex, meanings)] == [*map(graph.vertex, meanings.values())]
    task = load(".tws", KSOLVE + "MoveSequence Both A 2B\nMove x\nBEAD\n2 1 3\nEnd")
    assert task.group.alphabet.names == ("A", "2B", "Both")  # x would make the group larger.
    assert "Both" not in task.actions


@pytest.mark.parametrize("order", [("A2", "Undo"), ("Undo", "A2")])
def test_a_derived_name_that_ends_in_a_digit_may_be_used_before_it_is_defined(load, order):
    meanings = {"A2": "A 2B", "Undo": "A2'"}
    derived = {name: meanings[name] for name in order}
    graph = load(".json", KPUZZLE | {"derivedMoves": derived}, metric="quarter").expand()
    assert graph.vertex("Undo") == graph.vertex("2B' A'")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", " \t").replace("\n", "  # note\n\n  "),
        lambda text: text.replace("\n0 0 0", "").replace("Name Toy", "").rstrip(),
    ],
)
def test_a_file_as_people_save_it(load, change):
    clean, changed = load(".tws", KSOLVE).group, load(".tws", change(KSOLVE)).group
    assert (changed.origin, changed.generator_labels()) == (clean.origin, clean.generator_labels())


def test_gap_moves_carry_a_place_to_its_image(load):
    text = "# Toy\nM_M_T:=(1,2,3,\\\n4);\nM_2S:=(1,2);\nunused:=(1,5);\nGen:=[\nM_M_T,M_2S\n];\n"
    task = load(".gap", text + "# Size(Group(Gen));")
    graph = task.expand()
    assert list(task.actions) == ["T", "T'", "2S"]
    assert (len(graph), graph.element(graph.vertex("T"))) == (24, (3, 0, 1, 2))
    assert graph.vertex("T 2S") == graph.vertex("(2,3,4)")
    assert len(load(".gap", text + "ip:=[[1,3]];").expand()) == 12


def test_gap_lists_only_the_first_sticker_of_alike_pieces(load):
    moves = "T:=(1,3,5)(2,4,6);\nS:=(1,3)(2,4);\nF:=(1,2);\n"
    assert len(load(".gap", moves + "ip:=[[1,3],[5]];").expand()) == 3 * 2**3


def with_move(**fields):
    return KPUZZLE | {"moves": {"A": {"TIP": fields}}}


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".tws", KSOLVE + "Illegal TIP 1 2", "line 27: Illegal is not supported"),
        (".tws", KSOLVE + "Ignore\nTIP\n1 0 0\nEnd", "Ignore is not supported"),
        (".tws", KSOLVE + "Mvoe C", "Did you mean 'Move'"),
        (".tws", KSOLVE + "Move A\nEnd", "A is defined twice"),
        (".tws", KSOLVE + "Move C\nTIP\n1 1 2\nEnd", "each of 1 … 3 once"),
        (".tws", KSOLVE + "Move C\nTIP\n1 2\nEnd", "3 pieces, not 2"),
        (".tws", KSOLVE + "Move C\nTIP\n1 2 3\n0 0 3\nEnd", "from 0 to 2"),
        (".tws", KSOLVE + "Move C\nTOP\n1 2 3\nEnd", "Did you mean 'TIP'"),
        (".tws", KSOLVE + "Move C\nTIP\n1 2 3", "no End"),
        (".tws", KSOLVE.replace("0 1 0", "0 ? 0", 1), "look alike"),
        (".tws", "", "needs Set lines"),
        (".json", "{", "not JSON"),
        (".json", '{"moves": 1, "moves": 2}', "comes twice"),
        (".json", {"policy": {}}, "not a KPuzzle"),
        (".json", KPUZZLE | {"derivedMove": {}}, "Did you mean 'derivedMoves'"),
        (".json", with_move(orientationDeltas=[1, 0, 0]), "Did you mean 'orientationDelta'"),
        (".json", with_move(permutation=[1, 2, 3]), "not a permutation"),
        (".json", with_move(permutation=[0, 1, 2]), "None of the moves"),
        (".json", KPUZZLE | {"derivedMoves": {"C": "D", "D": "C2"}}, "derived from itself"),
        (".json", KPUZZLE | {"derivedMoves": {"C": "[A 2B]"}}, "brackets"),
        (".json", KPUZZLE | {"derivedMoves": {"C": "A Q2"}}, "Unknown move 'Q'"),
        (".gap", 'a := (1,2);\nExec("ls");', "line 2.*No code is run"),
        (".gap", "a := (1,2,2);", "twice"),
        (".gap", "a := (1,2); ip := [[1,2],[2]];", "place 2 twice"),
        (".gap", "F := FreeGroup(2);", "by relations"),
        (".gap", "# Nothing.", "No permutations"),
    ],
)
def test_bad_files_are_refused_by_name(load, suffix, content, message):
    with pytest.raises(InputError, match=f"puzzle{suffix}: .*{message}"):
        load(suffix, content)


def test_a_huge_set_is_refused_before_it_is_made(load):
    with pytest.raises(solvers.LimitError, match="stickers"):
        load(".tws", "Set P 999999999 9\nSolved\nEnd")
