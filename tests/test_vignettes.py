import re

import pytest
from conftest import ROOT

pytest.importorskip("matplotlib")

from vignettes.runner import VIGNETTES, remake


def outline(document):
    """Return the document without its results."""
    return re.sub(r"(?s)```text\n.*?```", "OUTPUT", document.read_text("utf-8"))


@pytest.mark.parametrize("name", VIGNETTES)
def test_vignette_runs_and_is_complete(name, tmp_path, request, monkeypatch):
    document = VIGNETTES[name]
    if "SSTACK_SHARED" in outline(document):
        monkeypatch.setenv("SSTACK_SHARED", str(request.getfixturevalue("shared")))
    if "skrebate" in outline(document):
        pytest.importorskip("skrebate")
    assert outline(remake(document, tmp_path, "tiny")) == outline(document)
    for link in re.findall(r"\((figures/.*)\)", outline(document)):
        assert (tmp_path / link).is_file() and (document.parent / link).is_file()


def test_the_manual_of_the_plots_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remake(ROOT / "docs" / "plots.md", tmp_path)
    assert (tmp_path / "staircase.png").is_file()


@pytest.mark.parametrize(("size", "printed"), [("full", "9"), ("tiny", "1")])
def test_output_is_replaced_added_and_removed(size, printed, tmp_path):
    settings, show = "```python\nn = 9\n```\n<!-- tiny: n = 1 -->\n", "\n```python\nprint(n)\n```\n"
    stale, fresh = (f"\n```text\n{text}\n```\n" for text in ("stale", printed))
    document = tmp_path / "document.md"
    document.write_text(settings + stale + show + stale + "\nProse.\n" + show)
    remake(document, tmp_path, size)
    assert document.read_text() == settings + show + fresh + "\nProse.\n" + show + fresh


def test_a_figure_that_was_not_drawn_is_an_error(tmp_path):
    document = tmp_path / "document.md"
    document.write_text("```python\npass\n```\n\n![stale](figures/stale.png)\n")
    with pytest.raises(ValueError, match="shorter"):
        remake(document, tmp_path)
