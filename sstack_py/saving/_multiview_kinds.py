"""The kinds of multi-view stacking."""

from __future__ import annotations

from ..multiview import (
    BoostedTreesPredictor,
    ElasticNetMeta,
    LinearPredictor,
    MultiViewStackClassifier,
    NeighboursPredictor,
    NetworkPredictor,
    Preparation,
    PreparedPredictor,
    QuadraticPredictor,
    Recalibration,
    SklearnMeta,
)
from ._kind import Kind, estimator

MULTIVIEW_KINDS = {
    "multi-view-stack": estimator(
        MultiViewStackClassifier,
        "preset clinical learners final_estimator correction cv pos_label",
        "meta_ stand_ins_ pos_label_ mcc_matrix_ held_out_ap_",
        training_data="held_out_ training_classes_",
    ),
    "prepared-predictor": Kind(PreparedPredictor, "preparation inner class_order"),
    "preparation": Kind(Preparation, "design powers"),
    "boosted-trees": Kind(BoostedTreesPredictor, "n_classes classes trees baseline"),
    "linear": Kind(LinearPredictor, "n_classes classes coefficients intercepts loss"),
    "network": Kind(NetworkPredictor, "n_classes classes weights biases"),
    "neighbours": Kind(NeighboursPredictor, "n_classes classes points point_classes n_neighbours"),
    "quadratic": Kind(QuadraticPredictor, "n_classes classes offsets means axes shrinkage"),
    "elastic-net-meta": Kind(ElasticNetMeta, "weights intercepts scored recalibration"),
    "recalibration": Kind(Recalibration, "patterns influence slopes offsets"),
    "external-meta": Kind(SklearnMeta, "estimator scored"),
}
