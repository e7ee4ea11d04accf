"""The mathematics, one idea a file. Nothing here knows of pictures or widgets."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, {"targets", "variational"})
