"""Draw results on a matplotlib Axes that the caller gives. Nothing here touches pyplot."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
