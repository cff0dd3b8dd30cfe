"""Redraw the pictures in the manual's guides, by running the guides themselves."""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

FIGURES = Path(__file__).resolve().parent

for guide in "lecture", "experiment", "puzzle":
    text = (FIGURES.parent / "docs" / f"{guide}.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)), {})
        for picture in Path().glob(f"{guide}-*.png"):
            shutil.copy(picture, FIGURES)
