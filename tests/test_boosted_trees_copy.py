"""A scikit-learn that stores its boosted trees differently is refused, never misread."""

import numpy as np
import pytest

import sstack_py as ss
from sstack_py.multiview import _predictors
from sstack_py.multiview._boosted_trees import trees_of


def with_shrinkage_apart(boosted):
    trees = trees_of(boosted)
    return trees._replace(leaves=trees.leaves / boosted.learning_rate)


def with_a_renamed_attribute(boosted):
    return boosted._no_such_attribute


@pytest.mark.parametrize("misread", [with_shrinkage_apart, with_a_renamed_attribute])
def test_a_wrong_copy_is_refused(monkeypatch, misread):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    y = X[:, 0] + rng.normal(size=120) > 0
    model = ss.MultiViewStackClassifier(clinical="clinic", cv=2, random_state=0, n_jobs=1)
    model.fit({"clinic": X}, y)
    monkeypatch.setattr(_predictors, "trees_of", misread)
    with pytest.raises(ss.InputError, match=r"stores its boosted trees.*learners"):
        model.fit({"clinic": X}, y)
