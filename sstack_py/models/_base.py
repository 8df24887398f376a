"""What every estimator shares: the input rules on the way in, and members on the way out."""

from __future__ import annotations

import textwrap
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from .._errors import InputError, Option
from .._tasks import one_blas_thread
from ..data import Schema, Table, Views, id_hashes, in_layers, learn_scales, read_new_samples
from ..outcomes import Labelled, Numbers, Outcome, is_known, read_labelled, read_outcomes
from ._members import FittedMember, availability, member_outputs
from ._probe import Probe

_PREDICTIONS_PER_BATCH = 1 << 23
# The package's own analyses and fronts use these, so tab completion does not offer them.
_NOT_FOR_USERS = frozenset(
    [
        "outcome_kind",
        "outputs",
        "period_hazards_",
        "trend_",
        "probe",
        "read_new",
        "training_places",
        "transform",
        "weighing",
    ]
)


class Weighing(NamedTuple):
    """A model's outputs on an additive scale: `offsets` plus its members' weighted outputs."""

    weights: np.ndarray  # (samples, members), 0 for a member that the sample does not use
    offsets: np.ndarray  # (samples, outputs)
    scale: str  # such as "probability" or "log relative risk"
    # (outputs, outputs) If any, the members' weighted sum is multiplied by this symmetric matrix.
    mixing: np.ndarray | None = None


class _LeftOut(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class MemberModel(BaseEstimator):
    """A model that combines the predictions of its members."""

    # Under metadata routing, groups given to cross-validation must reach the inner splits too.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True}
    _finds_views: ClassVar[bool] = True

    outcome_kind: ClassVar[type[Outcome]]
    # What it gives besides `predict`: "probabilities", "intervals", "curves", "summary", and
    # "weighing", which `explain` needs.
    abilities: ClassVar[frozenset[str]] = frozenset()

    views: Views
    groups: Any
    n_jobs: int | None
    members_: list[FittedMember]
    schema_: Schema
    outcome_: Outcome

    def __init_subclass__(cls, can: tuple[str, ...] = (), **options: Any) -> None:
        super().__init_subclass__(**options)
        inherited = (vars(base).get("abilities", ()) for base in cls.__mro__)
        cls.abilities = frozenset(can).union(*inherited)

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the constructor's arguments as they are, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    # scikit-learn takes whatever has an attribute `transform` for a transformer. So the parameter
    # of that name is kept among the others, but only `get_params` gives it out.
    @property
    def transform(self) -> Any:
        raise AttributeError("This is no transformer; its setting is get_params()['transform'].")

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As scikit-learn's, which would not find `transform`."""
        own: dict[str, Any] = {
            name: vars(self).get(name) if name == "transform" else getattr(self, name)
            for name in self._get_param_names()
        }
        nested = {
            f"{name}__{inner}": value
            for name, part in own.items()
            if deep and hasattr(part, "get_params") and not isinstance(part, type)
            for inner, value in part.get_params().items()
        }
        return own | nested

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _NOT_FOR_USERS]

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("left_out_", ()):
            raise _LeftOut(
                f"{name} is about the training samples, so it was left out of the model's file. "
                "Save the fitted model with ",
                Option("training_data", True),
                " to keep it.",
            )
        return object.__getattribute__(self, name)

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        """Turn (members, samples, outputs), 0 where not `available`, into (samples, outputs).

        `available` is (samples, members) and `measured` is as `_measured` gives it.
        """
        raise NotImplementedError

    def weighing(self, table: Table) -> Weighing:
        """Say how the members add up for these samples, if the model has that ability."""
        raise NotImplementedError

    def _kind_of(self, X: Any, y: Any) -> type[Outcome]:
        return self.outcome_kind

    def _for_outcome(self, name: Any) -> Any:
        """Return the model of one outcome, for analyses that take only one."""
        if name is not None:
            raise InputError(Option("outcome"), " is for a model of several outcomes.")
        return self

    def _read(self, X: Any, y: Any, groups: Any, sample_weight: Any = None) -> Labelled:
        """Apply the input rules, and forget any earlier fit."""
        data = read_labelled(
            X,
            y,
            self._kind_of(X, y),
            groups=groups,
            sample_weight=sample_weight,
            views=self.views,
            groups_column=self.groups,
            transform=vars(self).get("transform"),
            find_views=self._finds_views,
        )
        if (label := vars(self).get("pos_label")) is not None and data.outcome.n_outputs == 2:
            data = replace(data, outcome=data.outcome.for_scoring(data.y, label))
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        targets = data.outcome.targets(data.y)
        scales = learn_scales(data.table, targets.values, targets.weights)
        self.schema_ = replace(data.table.schema, scales=scales)
        self.layers_ = data.layers
        self.sample_hashes_ = data.sample_hashes()
        self.n_samples_ = int(data.is_counted.sum())
        self.n_without_outcome_ = data.n_without_outcome
        self.n_without_view_ = data.n_without_view
        self.outcome_, self.outcome_statement_ = data.outcome, data.statement()
        return data

    def __sklearn_is_fitted__(self) -> bool:
        return "members_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` was given."""
        return len(self.schema_.received)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, as `view::feature` for a dict of views."""
        if not self.schema_.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self.schema_.received, dtype=object)

    @property
    def views_(self) -> dict[str, list[str]]:
        """Each view's features."""
        features = self.schema_.features
        return {view: [features[at] for at in part] for view, part in self.schema_.views.items()}

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _read_new(self, X: Any, samples: Any = None) -> tuple[Table, bool]:
        self._require_fit()
        X = in_layers(X, vars(self).get("layers_", {}))
        return read_new_samples(X, self.schema_, type(self).__name__, samples)

    def was_trained_on(self, samples: Any) -> np.ndarray:
        """Tell which ids were those of training samples.

        The model keeps hashes of the ids, not the ids. If it has none, because the samples had no
        ids or its file left them out, every answer is False.

        Parameters
        ----------
        samples : list or Index
            Sample ids.

        Returns
        -------
        ndarray of bool

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> ss.ForestRegressor(10).fit(views, y).was_trained_on([y.index[0], "new"]).tolist()
        [True, False]
        """
        return self.training_places(samples) >= 0

    def training_places(self, samples: Any) -> np.ndarray:
        """Return each id's rank in the training outcome, or -1; for the package's own fronts."""
        self._require_fit()
        known = pd.Index(vars(self).get("sample_hashes_", np.empty(0, np.uint64)))
        return known.get_indexer(id_hashes(pd.Index(samples)))

    def _available(self, table: Table) -> np.ndarray:
        return availability(self.members_, table.present)

    def _measured(self, table: Table) -> np.ndarray:
        """Return (samples, views): how much of each view was measured, as `_combine` needs it."""
        return table.present

    def _needed(self, table: Table, measured: np.ndarray) -> np.ndarray:
        """Return (samples, members): the available members that the prediction depends on."""
        return self._available(table)

    def _member_outputs(
        self, table: Table, available: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        available = self._available(table) if available is None else available
        n_outputs = self.outcome_.n_outputs
        return member_outputs(self.members_, table, available, n_outputs, self.n_jobs), available

    def _outputs(self, table: Table) -> np.ndarray:
        n, size = (
            len(table.values),
            _PREDICTIONS_PER_BATCH // len(self.members_) // self.outcome_.n_outputs,
        )
        batches = (table.take(np.arange(at, min(at + size, n))) for at in range(0, n, size))
        with one_blas_thread():
            return np.concatenate([self._batch_outputs(batch) for batch in batches])

    def _batch_outputs(self, table: Table) -> np.ndarray:
        measured = self._measured(table)
        return self._combine(*self._member_outputs(table, self._needed(table, measured)), measured)

    def read_new(self, X: Any) -> Table:
        """Apply the input rules to new samples; for the package's own analyses."""
        return self._read_new(X)[0]

    def outputs(self, table: Table) -> np.ndarray:
        """Return (samples, outputs) for a table from `read_new`; for the package's own analyses."""
        return self._outputs(table)

    def predict_members(self, X: Any) -> pd.DataFrame:
        """Return each member's own predictions.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.

        Returns
        -------
        DataFrame
            Samples by members, with NaN where a sample lacks the member's views. For a classifier
            the columns are (member, class) and hold the member's scores.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.BootstrapStackRegressor(n_estimators=10, resamples=3).fit(views, y)
        >>> int(model.predict_members(views)["serum"].count())
        221
        """
        table, _ = self._read_new(X)
        predictions, available = self._member_outputs(table)
        predictions[~available.T] = np.nan
        columns = self.outcome_.member_columns([member.name for member in self.members_])
        return pd.DataFrame(np.hstack(list(predictions)), table.samples, columns)

    def probe(self, X: Any) -> Probe:
        """Bind the model to samples, to predict them again and again with columns shuffled."""
        table, _ = self._read_new(X)
        outputs = self._member_outputs(table)
        return Probe(table, self.members_, *outputs, self._combine, self._measured)

    def _summary(self, title: str, *notes: str, table: pd.DataFrame | None = None) -> Summary:
        """Return the title, the outcome, a `table` (by default of the members) and the notes."""
        shown = (self.member_table() if table is None else table).to_string(
            float_format="{:.4g}".format, na_rep="", index_names=False
        )
        lines = [textwrap.fill(note, 100) for note in notes if note]
        return Summary("\n".join([f"{title}.", self.outcome_statement(), shown, *lines]))

    def outcome_statement(self) -> str:
        """Say in one line how the outcome was understood, and who was left out.

        Returns
        -------
        str
            Its name; the classes and which is positive, or the value that marks an event and the
            median follow-up; and the counts of samples.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> print(ss.ForestClassifier(10).fit(views, y[2:] > 140).outcome_statement()[-67:])
        positive class 'True'; 440 samples; left out: 2 without an outcome.
        """
        self._require_fit()
        if statement := vars(self).get("outcome_statement_"):
            return statement
        # Earlier releases kept only counts, and the forests within a stack have no others.
        counts = [vars(self).get(name, 0) for name in ("n_without_outcome_", "n_without_view_")]
        return (
            f"{self.n_samples_} training samples; {counts[0]} left out for lack of an outcome, "
            f"and {counts[1]} outcome(s) without any view ignored."
        )

    def _outputs_to_score(
        self, table: Table, outcome: Outcome, outputs: np.ndarray | None = None
    ) -> np.ndarray:
        """Return what the metrics of `outcome` take, from the table's `outputs` if at hand."""
        return self._outputs(table) if outputs is None else outputs

    def _to_score(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray, Any]:
        """Return the values of `y`, the outputs and the weights of the samples that have a `y`."""
        table = self.read_new(X)
        outputs = self._outputs(table)
        values = read_outcomes(X, y, self.outcome_, samples=table.samples)
        known = is_known(values)
        if sample_weight is not None:
            weights = read_outcomes(X, sample_weight, Numbers, "sample_weight", table.samples)
            sample_weight = weights[known]
        return values[known], outputs[known], sample_weight

    def _labelled(self, X: Any, samples: Any = None) -> Any:
        """Return the one output: an array for one table, and otherwise a Series."""
        table, with_ids = self._read_new(X, samples)
        predicted = self._outputs(table)[:, 0]
        return pd.Series(predicted, table.samples, name="prediction") if with_ids else predicted


class Summary(str):
    """Text that shows as itself at a prompt."""

    def __repr__(self) -> str:
        return str(self)
