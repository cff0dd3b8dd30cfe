from . import gallery as gallery
from .graph import CayleyGraph as CayleyGraph
from .groups.functions import functions as functions
from .rewards import Reward as Reward
from .task import Task as Task
from .taskfile import load as load
