"""What a picture is drawn on."""

from typing import NamedTuple

from cayley.pictures.colors import Theme


class Page(NamedTuple):
    """The room that a picture must fill. What is None follows from the picture."""

    width: float | None = None
    height: float | None = None
    theme: Theme = Theme()
    interactive: bool = False
    """Whether the reader can turn a solid, and point at a vertex whose label had no room."""
