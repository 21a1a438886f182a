"""A finished figure."""

from os import PathLike
from pathlib import Path

from clus import _native


class Figure:
    """What the functions of ``clus.plot`` return. A notebook shows it as the value of a cell."""

    def __init__(self, native: _native.Figure) -> None:
        self._native = native

    def titled(self, title: str) -> "Figure":
        """A copy whose first panel has this title."""
        return Figure(self._native.titled(title))

    def beside(self, other: "Figure") -> "Figure":
        """A copy with another figure on its right."""
        return Figure(self._native.beside(other._native))

    def to_svg(self) -> str:
        """One ``<svg>`` element, of which any number can stand in an HTML page."""
        return self._native.to_svg()

    def to_png(self) -> bytes:
        """The content of a PNG file."""
        return self._native.to_png()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a file whose name ends in .svg or .png."""
        Path(path).write_bytes(self._native.content(Path(path)))

    def _repr_svg_(self) -> str:
        return self.to_svg()
