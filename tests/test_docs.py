import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sstack_py import demo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|bash)\n(.*?)```", re.DOTALL)
# plots.md runs with the vignettes.
WITH_CODE = [
    page for page in PAGES if BLOCK.search(page.read_text("utf-8")) and page.stem != "plots"
]


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path):
    script = [
        code if language == "python" else f"_run(['bash', '-ec', {code!r}], check=True)"
        for language, code in BLOCK.findall(page.read_text("utf-8"))
    ]
    (tmp_path / "page.py").write_text("\n".join(["from subprocess import run as _run", *script]))
    command = tmp_path / "bin" / "sstack"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m sstack_py "$@"\n')
    command.chmod(0o755)
    variables = {"PATH": f"{command.parent}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=os.environ | variables, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_demo(monkeypatch, capsys):
    monkeypatch.setattr(demo, "_N_SPLITS", 1)
    demo.main()
    printed = capsys.readouterr().out
    assert "A strict staircase: 332 samples in 3 step(s)" in printed
    assert 2000 < int(re.search(r"^AutoStack +(\d+)", printed, re.MULTILINE)[1]) < 4000
