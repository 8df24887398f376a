import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "sstack_py"
LAYERS = [
    {"_compile", "_tasks", "_extras", "metrics"},
    {"data", "forest"},
    {"models"},
    {"stacking", "boosting"},
    {"evaluation", "cran", "datasets"},
    {"files"},
    {"plot", "cli", "demo", "_for_r"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def test_imports_point_one_way():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module:
                target = node.module.split(".")[0]
                if LEVEL[target] >= LEVEL[parts[0]]:
                    wrong.append((parts, target))
    assert not wrong
