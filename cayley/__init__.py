"""Decision problems on groups: from generators and relations to a solved Cayley graph."""

import lazy_loader

# The public names are listed in __init__.pyi, and imported on first use to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

from cayley.gallery.registration import register_gallery  # noqa: E402 (the gallery uses the names above)

register_gallery()
