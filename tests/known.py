"""Answers that were computed elsewhere: see cases/README.md."""

import json
from fractions import Fraction
from pathlib import Path


def cases(name):
    return json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text("utf-8"))


def floats(numbers):
    return [float(Fraction(number)) for number in numbers]
