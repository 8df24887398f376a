"""The R package with the real Bioconductor packages, in whichever R on the PATH has them."""

import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, missing_tool
from r_session import RSession

NEEDED = (
    *("MultiAssayExperiment", "phyloseq", "reticulate", "testthat", "survival", "generics"),
    "ggplot2",
)
VIGNETTE = ROOT / "r_package" / "vignettes" / "bioconductor.Rmd"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workshop = tmp_path_factory.mktemp("bioconductor")
    programs = (shutil.which("Rscript", path=folder) for folder in os.get_exec_path())
    for program in filter(None, programs):
        # .ci/debian-packages builds a recent reticulate into .rlib.
        run = RSession(Path(program).parent, workshop, ROOT / ".rlib")
        if not run.lacks(*NEEDED):
            break
    else:
        missing_tool(f"no R on the PATH has all of {', '.join(NEEDED)}")
    if run("Rscript", "-e", "cat(packageVersion('reticulate') >= '1.41')") != "TRUE":
        missing_tool("the R that has Bioconductor has a reticulate older than 1.41")
    run.install(ROOT / "r_package")
    return run


def test_testthat_passes(run, tmp_path):
    run.testthat(tmp_path, filter="'bioconductor'")


def test_the_vignette_goes_from_a_container_to_a_validated_panel(run, tmp_path):
    printed = run.run_page(VIGNETTE, tmp_path)
    assert re.search(r"^survival_1095 = EXP\(.*years_to_birth", printed, re.MULTILINE)
    assert float(re.search(r"^concordance +(0\.\d+)", printed, re.MULTILINE)[1]) > 0.7
    assert "RNASeq2GeneNorm" in (tmp_path / "miniACC.html").read_text("utf-8")
