"""Makes the gallery's tasks known to `gymnasium.make`, as "cayley/RandomWalk-v0" and so on."""

from typing import Any

import gymnasium

from cayley.gallery import TASKS

TIME_LIMIT = 1000


def register_gallery() -> None:
    """Register an environment for each task of the gallery. None is built until it is asked for."""
    for name in TASKS:
        gymnasium.register(
            f"cayley/{name.title().replace('-', '')}-v0",
            f"{__name__}:gallery_env",
            max_episode_steps=TIME_LIMIT,
            kwargs={"gallery": name},
        )


def gallery_env(gallery: str, **keywords: Any) -> Any:
    """Return the environment of a gallery task, given keywords for either."""
    own = {key: keywords.pop(key) for key in ("expand", "render_mode") if key in keywords}
    # The time limit is left to the wrapper that `gymnasium.make` adds.
    return TASKS[gallery](**keywords).env(max_steps=None, **own)
