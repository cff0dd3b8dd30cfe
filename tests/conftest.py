import io
import shlex
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    failed: bool
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run a `cayley` command in this process, in an empty folder."""
    from cayley.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, typed=""):
        monkeypatch.setattr("sys.argv", shlex.split(line, comments=True))
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return Run(bool(code), out, err + code if isinstance(code, str) else err)

    return run
