import ast
import importlib
import re
from pathlib import Path

import pytest

from sstack_py.evaluation._intervals import _INTERVALS
from sstack_py.outcomes import METRICS, OUTCOME_KINDS
from sstack_py.saving._kinds import SAVED_KINDS

PACKAGE = Path(__file__).parents[1] / "sstack_py"
LAYERS = [
    {"_compile", "_tasks", "_extras", "_version", "_errors"},
    {"_paths", "forest"},
    {"data"},
    {"outcomes", "files"},
    {"learners"},
    {"blending"},
    {"models"},
    {"autostack", "boosting", "bootstrap", "multiview"},
    {"evaluation", "cran", "datasets"},
    {"explanation"},
    {"saving"},
    {"plot"},
    {"reporting"},
    {"cli", "demo", "_for_r"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_modules(source, parts):
    """Yield each of our modules that the module `parts` imports, as parts within the package."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = ["sstack_py", *parts][: -node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            modules = [base] if len(base) > 1 else [[*base, alias.name] for alias in node.names]
        else:
            continue
        yield from (module[1:] or ["__init__"] for module in modules if module[0] == "sstack_py")


def broken_rules(source, parts):
    """Return the imports that point upward, or reach into another package."""
    return [
        module
        for module in imported_modules(source, parts)
        if module[0] != parts[0]
        and (LEVEL.get(module[0], LEVEL["__init__"]) >= LEVEL[parts[0]] or len(module) > 1)
    ]


def modules():
    for path in PACKAGE.rglob("*.py"):
        yield path.read_text("utf-8"), path.relative_to(PACKAGE).with_suffix("").parts


def test_imports_point_one_way_and_take_only_what_is_exported():
    assert not {parts: found for text, parts in modules() if (found := broken_rules(text, parts))}


@pytest.mark.parametrize(
    "planted",
    [
        "from ..models import Member",
        "from .. import models",
        "from sstack_py.models import Member",
        "from sstack_py import compare",
        "import sstack_py.models",
        "import sstack_py",
        "def f():\n    from ..forest._grow import grow_trees",
    ],
)
def test_a_planted_import_is_caught(planted):
    assert broken_rules(planted, ("data", "_table"))


def test_only_outcomes_and_plots_ask_which_outcome_they_have():
    asks = re.compile(
        r"is_classifier|\bclassify\b|classes is (not )?None|attr\(\w+, .classes_|task [=!]= "
        r"|if .*isinstance\([\w.]+, [\w |]*\b"
        r"(Numbers|Classes|Survival|(Forest|AutoStack)?(Classifier|Regressor))\b"
    )
    allowed = ("outcomes", "plot", "saving")  # Migrations read what old files left implicit.
    found = {parts: asks.search(text) for text, parts in modules() if parts[0] not in allowed}
    assert not {parts: match[0] for parts, match in found.items() if match}


GUIDE = (PACKAGE.parent / "docs" / "architecture.md").read_text("utf-8")
GUIDE = GUIDE.split("## Adding an outcome")[1].split("\n## ")[0]


def tasks_in(table):
    """Return the tasks that a dict or a tuple lists, by name or by class."""
    keys = table if isinstance(table, dict | tuple) else ()
    listed = [key for key in keys if isinstance(key, str | type)]
    return {task for task, kind in OUTCOME_KINDS.items() if task in listed or kind in listed}


def tables_by_task():
    """Yield the name, the file and the tasks of each constant that lists any task."""
    for text, parts in modules():
        if names := re.findall(r"^(_?[A-Z][A-Z_]+)(?::.*)? = ", text, re.MULTILINE):
            module = importlib.import_module(".".join(["sstack_py", *parts]))
            for name in names:
                tasks = tasks_in(getattr(module, name))
                if tasks and parts[0] != "saving":  # Its "survival" is the name of a saved kind.
                    yield name, "/".join(parts) + ".py", tasks


def test_the_guide_lists_every_table_by_task_and_each_has_every_task():
    needed = set(re.findall(r"^\| `(\w+)` \| `(\S+)` \|", GUIDE, re.MULTILINE))
    optional = set(re.findall(r"`(\w+)` \(`(\S+)`\)", GUIDE.split("Only some tasks")[1]))
    found = {(name, file): tasks for name, file, tasks in tables_by_task()}
    assert found.keys() - optional == needed
    assert not [table for table in needed if found[table] != OUTCOME_KINDS.keys()]


def test_every_outcome_has_intervals_a_saved_kind_and_a_main_metric_in_r():
    assert METRICS.keys() <= _INTERVALS.keys()
    assert set(OUTCOME_KINDS.values()) <= {kind.made_by for kind in SAVED_KINDS.values()}
    in_r = (PACKAGE.parent / "r_package" / "R" / "plot-scores.R").read_text("utf-8")
    listed = re.search(r"MAIN_METRICS <- c\((.*?)\)", in_r, re.DOTALL)[1]
    assert OUTCOME_KINDS.keys() <= set(re.findall(r"(\w+) = ", listed))
