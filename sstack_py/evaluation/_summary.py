"""The one way in which the results of analyses show themselves."""

from __future__ import annotations

from ..models import Summary


class Summarised:
    """A result that prints as its summary."""

    def summary(self) -> Summary:
        """Return the main table and the notes as text.

        Returns
        -------
        str

        Examples
        --------
        >>> import sstack_py as ss
        >>> result = ss.compare(*ss.datasets.load_diabetes(), ["linear"], repeats=1)
        >>> result.summary().splitlines()[1].endswith("442 samples, 5 folds; 95% intervals.")
        True
        """
        return Summary(self._text())

    def __repr__(self) -> str:
        return self._text()

    def _text(self) -> str:
        raise NotImplementedError
