"""The keywords of `Task.env`, apart from the environment so that they load no Gymnasium."""

from collections.abc import Hashable, Sequence
from typing import Literal, TypedDict


class EnvOptions(TypedDict, total=False):
    """What `Task.env` takes. Its docstring says what each means."""

    expand: bool | None
    max_steps: int | None
    render_mode: Literal["ansi", "rgb_array"] | None
    actions: Sequence[Hashable] | None
