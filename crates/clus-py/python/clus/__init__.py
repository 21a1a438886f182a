"""Fast, exact cluster analysis, under scikit-learn's and SciPy's names."""

from clus._native import __version__

__all__ = [
    "__version__",
]
