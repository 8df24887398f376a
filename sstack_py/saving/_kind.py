"""How one kind of object is written as named fields, and built from them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from ._archive import require

Fields = dict[str, Any]


class Kind(NamedTuple):
    """A class and its saved fields, as names with spaces between. The names are the format."""

    made_by: type
    arguments: str = ""  # of its constructor
    fitted: str = ""  # attributes that `fit` sets, and a given model may lack
    training_data: str = ""  # fitted attributes that describe single training samples
    finish: Callable[[Any], None] | None = None  # restores what is derived from the fields

    def take_apart(self, value: Any, training_data: bool) -> Fields:
        if not isinstance(value, BaseEstimator):
            return {name: getattr(value, name) for name in self.arguments.split()}
        held = vars(value) | value.get_params(deep=False)
        names = f"{self.arguments} {self.fitted} {self.training_data}".split()
        fields = {name: held[name] for name in names if name in held}
        private = [name for name in self.training_data.split() if name in fields]
        if private and not training_data:
            fields = {name: field for name, field in fields.items() if name not in private}
            fields["left_out_"] = private
        return fields

    def build(self, fields: Fields) -> Any:
        """Return the object. An argument that an older file lacks takes its default."""
        arguments, fitted = self.arguments.split(), f"{self.fitted} {self.training_data}".split()
        unknown = sorted(set(fields) - {*arguments, *fitted})
        require(not unknown, f"a {self.made_by.__name__} has the unknown fields {unknown}")
        made = self.made_by(**{name: fields[name] for name in arguments if name in fields})
        if attributes := {name: fields[name] for name in fitted if name in fields}:
            vars(made).update(attributes)
            if self.finish:
                self.finish(made)
        return made


def estimator(made_by: type, arguments: str, fitted: str, training_data: str = "") -> Kind:
    """Return the kind of one of our estimators, with the fields that they all have."""
    return Kind(
        made_by,
        f"{arguments} views groups transform random_state n_jobs verbose",
        f"{fitted} schema_ outcome_ members_ n_samples_ n_without_outcome_ n_without_view_ "
        "left_out_ r_attributes_ outcome_statement_ layers_",
        f"{training_data} sample_hashes_",
    )
