from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .model import Model as Model
from .readers import from_arrays as from_arrays
from .readers import from_gymnasium as from_gymnasium
from .result import Result as Result
