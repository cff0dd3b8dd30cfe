"""A scene as a matplotlib figure, as TikZ and as a web page."""
