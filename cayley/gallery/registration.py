"""Makes the gallery's tasks known to `gymnasium.make`, as "cayley/RandomWalk-v0" and so on."""

from inspect import signature
from typing import Any

import gymnasium

from cayley.gallery import TASKS
from cayley.simulation.options import METADATA, TIME_LIMIT, EnvOptions


def register_gallery() -> None:
    """Register an environment for each task of the gallery. None is built until it is asked for."""
    for name in TASKS:
        gymnasium.register(
            f"cayley/{name.title().replace('-', '')}-v0",
            entry_point=f"{__name__}:gallery_env",
            vector_entry_point=f"{__name__}:gallery_vector_env",
            max_episode_steps=TIME_LIMIT,
            kwargs={"gallery": name},
        )


def gallery_env(gallery: str, **keywords: Any) -> Any:
    """Return the environment of a gallery task, given keywords for either."""
    task, options = _task_and_options(gallery, keywords)
    # The time limit is left to the wrapper that `gymnasium.make` adds.
    return task.env(**{"max_steps": None, **options})


vars(gallery_env)["metadata"] = METADATA


def gallery_vector_env(
    gallery: str, num_envs: int, max_episode_steps: int | None = None, **keywords: Any
) -> Any:
    """Return the same for `gymnasium.make_vec`."""
    from cayley.simulation.vector import make_vector_env  # Loads numba.

    task, options = _task_and_options(gallery, keywords)
    time_limit = None if max_episode_steps == -1 else max_episode_steps  # As `make` reads it.
    return make_vector_env(task, num_envs, **{"max_steps": time_limit, **options})


def _task_and_options(gallery: str, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Part the keywords between a task and its environment. One that both take is the task's."""
    define = TASKS[gallery]
    for_env = EnvOptions.__annotations__.keys() - signature(define).parameters.keys()
    options = {key: value for key, value in keywords.items() if key in for_env}
    parameters = {key: value for key, value in keywords.items() if key not in for_env}
    return define(**parameters), options
