"""Boosters on trees and on neural networks, as scikit-learn classifiers."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, since scikit-learn is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
