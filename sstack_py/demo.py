"""`python -m sstack_py.demo`: stack a real cohort in which only some patients have every block."""

from __future__ import annotations

import pandas as pd

from . import BootstrapStackRegressor, ForestRegressor, Staircase, datasets


def main() -> None:
    complete, y = datasets.load_diabetes(complete=True)
    test_ids = y.sample(110, random_state=0).index
    test = {name: view.loc[test_ids] for name, view in complete.items()}
    rest = {name: view.drop(test_ids) for name, view in complete.items()}
    train = datasets.make_staircase(rest, [1, 0.7, 0.35], random_state=0)
    print("Diabetes progression, with blood serum measured for only some patients.\n")
    print(Staircase(train), end="\n\n")

    models = {
        f"{layout} stack": BootstrapStackRegressor(layout, random_state=0).fit(train, y)
        for layout in ("horizontal", "vertical", "L")
    }
    print(models["horizontal stack"].summary(), end="\n\n")
    full_records = {name: view.loc[train["serum"].index] for name, view in train.items()}
    models["forest on full records only"] = ForestRegressor(random_state=0).fit(full_records, y)

    cases = {"all blocks": test, "without serum": {name: test[name] for name in ("clinic", "bmi")}}
    errors = {
        case: {name: ((m.predict(X) - y[test_ids]) ** 2).mean() for name, m in models.items()}
        for case, X in cases.items()
    }
    print(f"Mean squared error on {len(test_ids)} held-out patients:")
    print(pd.DataFrame(errors).to_string(float_format="{:.0f}".format))


if __name__ == "__main__":
    main()
