"""A view that is not given differs from one that is given and that a sample lacks."""

import numpy as np
import pytest

import sstack_py as ss


@pytest.fixture(scope="module")
def study():
    views, y = ss.datasets.load_diabetes()
    return views, ss.ForestRegressor(5, n_jobs=1).fit(views, y)


def test_a_view_is_offered_if_it_is_named(study):
    views, model = study
    first, *rest = views
    only_first = [True] + [False] * len(rest)
    joined = ss.join_views(views).loc[views[first].index]
    assert model.read_new(views).offered.all()
    assert model.read_new({**views, rest[0]: views[rest[0]] * np.nan}).offered.all()
    assert model.read_new({**views, rest[0]: views[rest[0]].iloc[:0]}).offered.all()
    assert model.read_new(joined).offered.all()
    assert model.read_new(joined.filter(like=f"{first}::")).offered.tolist() == only_first
    table = model.read_new({first: views[first]})
    assert table.offered.tolist() == table.take(np.array([3, 1])).offered.tolist() == only_first


def test_without_views_is_as_if_they_were_not_given(study):
    views, model = study
    first, *rest = views
    ids = views[first].index
    whole = model.read_new({name: view.reindex(ids) for name, view in views.items()})
    blanked, expected = whole.without_views(rest), model.read_new({first: views[first]})
    for field in ("values", "present", "offered"):
        np.testing.assert_array_equal(getattr(blanked, field), getattr(expected, field))
    assert whole.offered.all()
    assert whole.present[:, 1:].any()
