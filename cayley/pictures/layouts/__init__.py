"""Ways to place the vertices of a graph, worked out from its coloured arrows alone."""
