"""Probabilistic inference for image analysis: the code behind the lectures.

The public names are listed in `__init__.pyi`. Each loads on first use, so the mathematics
imports neither matplotlib nor ipywidgets.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
