"""A picture as geometry, built once for every renderer. Lengths are in points, and y runs up."""
