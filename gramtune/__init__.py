"""Tune grammar-based speech recognition on Apache Beam.

Each name is imported on first use, so that `Recognizer` does not pay for Beam.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
