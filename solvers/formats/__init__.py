"""Models in and out: arrays, NetworkX, Gymnasium and UMB."""
