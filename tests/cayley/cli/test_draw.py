import subprocess
import sys


def test_the_controls_reach_the_picture(tmp_path):
    options = ["--layout", "solid", "--cosets", "b", "--labels", "cycles", "--width", "4"]
    command = [sys.executable, "-m", "cayley", "draw", "A4", *options, "--png", tmp_path / "a4.tex"]
    subprocess.run(command, check=True, capture_output=True)
    written = (tmp_path / "a4.tex").read_text("utf-8")
    assert all(
        part in written for part in ("faces/.style", "(1 2 3)", "{H}", "papersize={288.00bp")
    )
