import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import solvers
from solvers.support import jit

KERNELS = """
from solvers.support.jit import kernel
from toy.constants import FACTOR

@kernel
def scaled(number):
    return FACTOR * number
"""


@pytest.fixture
def toy(tmp_path):
    """A package whose kernel inlines a constant from another file."""
    package = tmp_path / "toy"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("FACTOR = 2\n")
    (package / "kernels.py").write_text(KERNELS)
    return package


def run(toy, before="", **environment):
    """Return the kernel's answer in a new process, and whether it was compiled there."""
    paths = os.pathsep.join([str(toy.parent), str(Path(solvers.__file__).parents[1])])
    environment |= {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(toy.parent / "cache")}
    program = f"{before}\nfrom toy.kernels import scaled\nprint(scaled(21))"
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    return done.stdout.strip() or done.stderr.splitlines()[-1], "Compiling" in done.stderr


def test_the_cache_is_used_until_any_source_changes(toy):
    assert run(toy) == ("42", True)
    assert run(toy) == ("42", False)
    (toy / "constants.py").write_text("FACTOR = 3\n")
    assert run(toy) == ("63", True)


@pytest.mark.parametrize("kept", [0, 0.5, 1], ids=["emptied", "cut short", "one byte changed"])
def test_a_damaged_cache_costs_a_compilation(toy, kept):
    run(toy)
    (file,) = (toy.parent / "cache").rglob("*.nbc")
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged[: int(kept * len(damaged))])
    assert run(toy) == ("42", True)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of a file.")
def test_a_full_disk_does_not_stop_the_job(toy):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(toy, limit) == ("42", True)
    assert not list((toy.parent / "cache").rglob("*.nbc"))


def test_disabled_compiling_is_refused_by_name(toy):
    assert "Unset NUMBA_DISABLE_JIT" in run(toy, NUMBA_DISABLE_JIT="1")[0]


def running_sums(numbers, sums):
    total = 0.0
    for place in range(len(numbers)):
        total += numbers[place]
        sums[place] = total


def test_work_decides_when_to_compile_and_both_ways_agree(monkeypatch):
    monkeypatch.setattr(jit, "ALLOWANCE", 250)
    tiered = jit.Tiered(running_sums)
    numbers = np.random.default_rng(0).normal(size=100)
    interpreted = []
    for _ in range(5):
        form = tiered.for_steps(len(numbers))
        interpreted.append(form is running_sums)
        sums = np.empty(len(numbers))
        form(numbers, sums)
        assert sums.tolist() == np.cumsum(numbers).tolist()
    assert interpreted == [True, True, True, False, False]
    assert not jit.Tiered(running_sums).interprets(jit.LARGEST_CALL + 1)


def test_a_kernel_may_call_a_helper_that_is_defined_after_it(toy):
    later = "\n@helper\ndef doubled(number):\n    return 2 * number\n"
    source = KERNELS.replace("FACTOR * number", "doubled(number)")
    (toy / "kernels.py").write_text(
        source.replace("import kernel", "import helper, kernel") + later
    )
    assert run(toy) == ("42", True)
