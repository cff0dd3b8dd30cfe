"""The keywords of `Task.env`, apart from the environment so that they load none of its code."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, TypedDict

TIME_LIMIT = 1000
"""The default for `max_steps`, which ends the episodes of an agent that goes round in circles."""

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}
"""What `gymnasium.make` reads from an entry point, to offer the modes that it builds on these."""


class EnvOptions(TypedDict, total=False):
    """What `Task.env` takes. Its docstring says what each means."""

    expand: bool | None
    max_steps: int | None
    render_mode: Literal["ansi", "rgb_array"] | None
    actions: Sequence[Hashable] | None
    observation: Literal["vertex", "element", "one-hot"] | None
    scramble: int | None
