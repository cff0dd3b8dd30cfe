"""The closed classes of a Markov chain: the sets of states that it enters and never leaves."""

import numpy as np

from solvers.numerics.searches import NeighbourTable, decompose
from solvers.support.numbers import Floats, Ints


def closed_classes(links: NeighbourTable) -> Ints:
    """Return a number for each strong component that has links and none that leave it, else −1.

    The numbers are by state. Every slot of `links` must be usable.
    """
    label = decompose(links).label
    source_label = np.repeat(label, np.diff(links.first_slot))
    is_closed = np.zeros(len(label), bool)
    is_closed[source_label] = True
    is_closed[source_label[source_label != label[links.neighbours]]] = False
    return np.where(is_closed[label], label, -1)


def heaviest(closed_class: Ints, weights: Floats) -> Ints:
    """Return the state of each closed class that has the greatest weight."""
    states = np.flatnonzero(closed_class >= 0)
    states = states[np.argsort(-weights[states], kind="stable")]
    return states[np.unique(closed_class[states], return_index=True)[1]]
