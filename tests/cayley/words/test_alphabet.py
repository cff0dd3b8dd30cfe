import copy
import pickle

from sympy import symbols
from sympy.combinatorics.fp_groups import FpGroup
from sympy.combinatorics.free_groups import free_group

import solvers
from cayley import Task
from cayley.words import Alphabet


def test_symbols_keep_their_assumptions():
    free, u, v = free_group(symbols("u v", commutative=False))
    group = pickle.loads(pickle.dumps(Task(FpGroup(free, [u**2, v**3, (u * v) ** 3])))).group
    task = Task(group, terminal=lambda word: word == u * v, step_reward=-1)
    assert solvers.solve(task.expand()).start_value == -2


def test_elements_survive_copying():
    word = Alphabet(("a", "b")).to_sympy(((0, 2), (1, -1)))
    assert pickle.loads(pickle.dumps(word)) == copy.deepcopy(word) == word
