"""`python -m r_reference.record`: run CRAN Sstack again and rewrite `recorded.json`."""

from __future__ import annotations

import json

from rpy2 import robjects

from . import cases, harness


def main() -> None:
    X, y = cases.diabetes()
    versions = {
        name: robjects.r(f'as.character(packageVersion("{name}"))')[0]
        for name in ("base", "Sstack", "randomForest")
    }
    recorded = {
        "versions": versions,
        "exact": {
            name: {
                "draws": harness.draws(case, 1),
                "results": harness.run_cran(case, 1, "least_squares"),
            }
            for name, case in cases.exact_cases(X, y).items()
        },
        "trees": {n: harness.tree_leaves(*cases.tie_free_table(), n) for n in cases.NODE_SIZES},
        "statistical": {
            name: cases.over_seeds(case, [harness.run_cran(case, s) for s in range(cases.N_SEEDS)])
            for name, case in cases.statistical_cases(X, y).items()
        },
    }
    cases.RECORDED.write_text(json.dumps(recorded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
