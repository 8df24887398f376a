"""The one way in which the results of analyses show themselves."""

from __future__ import annotations

from ..models import Summary

# The plots and the other fronts use these, so tab completion does not offer them.
_NOT_FOR_USERS = {"no_effect", "outcome", "subject"}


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

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _NOT_FOR_USERS]

    def __repr__(self) -> str:
        return self._text()

    def _text(self) -> str:
        raise NotImplementedError
