"""Pickling objects that hold the user's lambdas, which plain `pickle` refuses."""

import pickle
from contextvars import ContextVar
from typing import Any, Self, SupportsIndex

_within_cloudpickle = ContextVar("within_cloudpickle", default=False)


class CloudPickled:
    """A base for frozen objects that are pickled whole, with the code of any function inside."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if _within_cloudpickle.get():  # One pass for all keeps shared parts shared.
            return super().__reduce_ex__(protocol)
        import cloudpickle

        token = _within_cloudpickle.set(True)
        try:
            return pickle.loads, (cloudpickle.dumps(self),)
        finally:
            _within_cloudpickle.reset(token)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()  # The parts never change, so they can be shared.
