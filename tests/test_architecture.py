import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "sstack_py"
LAYERS = [
    {"_compile", "_tasks", "_extras", "_version", "metrics"},
    {"data", "forest"},
    {"models"},
    {"stacking", "boosting"},
    {"evaluation", "cran", "datasets"},
    {"files"},
    {"plot", "cli", "demo", "_for_r"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports_between_packages():
    """Yield each importing package with the module that it imports, as its parts."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                for module in [node.module] if node.module else [a.name for a in node.names]:
                    yield parts[0], module.split(".")


def test_imports_point_one_way():
    found = imports_between_packages()
    assert not [pair for pair in found if LEVEL[pair[1][0]] >= LEVEL[pair[0]]]


def test_packages_use_only_what_others_export():
    assert not [pair for pair in imports_between_packages() if len(pair[1]) > 1]
