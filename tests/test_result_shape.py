"""Every analysis returns an exported class with a `table` and a `summary()`."""

from dataclasses import fields
from typing import get_type_hints

import pytest

import sstack_py as ss

ANALYSES = [ss.compare, ss.validate, ss.explain, ss.importance, ss.biomarkers, ss.view_value]


@pytest.mark.parametrize("analysis", [*ANALYSES, ss.Comparison.risk_groups])
def test_results_have_one_shape(analysis):
    result = get_type_hints(analysis)["return"]
    assert getattr(ss, result.__name__) is result
    assert {"table", "summary"} <= {*dir(result), *(field.name for field in fields(result))}


def test_tab_completion_offers_what_is_for_users(study):
    offered = dir(ss.compare(*study, ["linear"], cv=2, repeats=1, random_state=0, n_jobs=1))
    assert {"table", "summary", "tests"} <= set(offered) and "outcome" not in offered
