from .convergence import plot_learning as plot_learning
from .convergence import plot_mixing as plot_mixing
from .convergence import plot_rounds as plot_rounds
from .drawing import draw as draw
from .drawing import notebook_png as notebook_png
from .placing import layout as layout
from .tables import plot_policy as plot_policy
from .tables import plot_values as plot_values
