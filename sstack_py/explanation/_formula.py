"""A linear predictor in the features' own units, which can write itself out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data import Schema, Table, as_text
from ..learners import Design, Repredict, learn_design
from ._terms import count_ends, standardised_or_ranked


def rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)


@dataclass(frozen=True, eq=False)
class Formula:
    """Its numbers are rounded, so what it prints is all that it computes."""

    design: Design  # its `fill` is what a term is taken to be in a gap
    offsets: np.ndarray  # a term with one above 0 is the log of the feature plus that
    slopes: np.ndarray  # (terms, scores)
    intercepts: np.ndarray

    @classmethod
    def without_slopes(cls, table: Table, rows: np.ndarray, columns: np.ndarray) -> Formula:
        """Choose the terms: levels against the first, and the log of what is heavily skewed."""
        design = learn_design(table, rows, columns, fill_gaps=False)
        design = design.only(design.level != 0)
        raw = design.transform(table.values, rows).T
        is_skewed = standardised_or_ranked(raw)[2] & (count_ends(raw)[0][0] >= 0)
        is_skewed &= ~table.schema.is_category[design.columns]
        for view in table.schema.transforms.keys() - _views_with(table.schema, "relative"):
            is_skewed &= ~np.isin(design.columns, table.schema.views[view])
        offsets = np.zeros(len(raw))
        offsets[is_skewed] = [np.quantile(row[row > 0], 0.1) for row in raw[is_skewed]]
        formula = cls(design, rounded(offsets, 1), np.empty((len(raw), 0)), np.empty(0))
        terms = formula.terms(table.values, rows)
        means = np.nansum(terms, axis=0) / np.maximum((terms == terms).sum(axis=0), 1)
        design.fill[:] = rounded(means, 6)
        return formula

    def terms(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        terms, logged = self.design.transform(values, rows), self.offsets > 0
        terms[:, logged] = np.log(np.maximum(terms[:, logged], 0) + self.offsets[logged])
        return np.where(
            np.isnan(values[np.ix_(rows, self.design.columns)]), self.design.fill, terms
        )

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return self.terms(values, rows) @ self.slopes + self.intercepts

    def repredictor(self, values: np.ndarray) -> Repredict:
        return lambda columns, copies, rows: self.predict(copies, rows)

    def term_texts(self, schema: Schema, names: Sequence[str]) -> list[str]:
        """Write each term as a spreadsheet would, given what to call each column."""
        logged = [at for view in _views_with(schema, "log") for at in schema.numeric_columns(view)]
        texts = []
        for column, level, offset in zip(
            self.design.columns.tolist(), self.design.level, self.offsets, strict=True
        ):
            text = names[column]
            if level >= 0:
                text = _is(text, schema.levels[column][level])
            elif column in schema.ordered:
                steps = enumerate(schema.ordered[column])
                text = f"({' + '.join(f'{at} * {_is(text, name)}' for at, name in steps if at)})"
            elif offset or column in logged:
                text = f"LN(MAX({text}, 0) + {number(offset or 1)})"
            texts.append(text)
        return texts

    def sums(self, texts: Sequence[str]) -> list[str]:
        """Write each score, given its terms."""
        return [
            number(intercept)
            + "".join(
                f" {'-' if slope < 0 else '+'} {number(abs(slope))} * {text}"
                for slope, text in zip(slopes, texts, strict=True)
            )
            for intercept, slopes in zip(self.intercepts, self.slopes.T, strict=True)
        ]


def _views_with(schema: Schema, transform: str) -> list[str]:
    return [view for view, name in schema.transforms.items() if name == transform]


def _is(name: str, level: str) -> str:
    quoted = level.replace('"', '""')
    return f'EXACT({name}, "{quoted}")'


def number(value: float) -> str:
    return as_text(float(value)).upper()
