import base64
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import joblib
import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import missing_tool

import sstack_py as ss
from benchmarks.findings import OUTCOMES, outcome_of
from sstack_py.reporting import _report

matplotlib.use("Agg")
VIEW, FEATURE = "<b>protéines $x$", "<script>alert(1)</script> $\\frac$ & 基因"
QUICK = {"cv": 2, "repeats": 1, "random_state": 0}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)
        images = [attributes["src"] for tag, attributes in self.elements if tag == "img"]
        drawings = [ElementTree.fromstring(base64.b64decode(src.split(",")[1])) for src in images]
        self.drawn = [" ".join(drawing.itertext()) for drawing in drawings]

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def cohort(kind):
    rng, ids = np.random.default_rng(0), [f"patient-{number}" for number in range(120)]
    clinic = pd.DataFrame(rng.normal(size=(120, 2)), ids, ["age", "weight"])
    costly = pd.DataFrame(rng.normal(size=(120, 3)), ids, [FEATURE, "b", "c"])
    signal = 2 * costly[FEATURE].to_numpy() + 3 * (np.arange(120) >= 90)
    y = pd.DataFrame(outcome_of(signal, kind, rng)).set_axis(ids).squeeze()
    return {"clinic": clinic, VIEW: costly[:90]}, y


@pytest.fixture(scope="module", params=OUTCOMES)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "étude.html"
    assert ss.report(*cohort(request.param), path, title="<i>Étude", **QUICK) == path
    return path


def test_the_page_is_whole_and_names_stay_text(path):
    page = Page(path.read_text("utf-8"))
    for text in (VIEW, FEATURE, "<i>Étude", ss.__version__, "seed 0", "Presence alone", "Matlock"):
        assert text in page.text
    assert not {"script", "b"} & {tag for tag, _ in page.elements}
    assert VIEW in page.drawn[0] and "$\\frac$ & 基因" in page.drawn[-1]
    links = [found[key] for _, found in page.elements for key in ("src", "href") if key in found]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "patient-" not in page.text + "".join(page.drawn)
    assert not re.search(r"\b(nan|None)\b", page.text)
    assert not matplotlib.pyplot.get_fignums()


# The report forbids scripts, so a page around it takes its measurements.
_FRAME = """<meta charset="utf-8"><iframe src="{name}" width="{width}" onload="
const page = this.contentDocument, images = [...page.images], root = page.documentElement;
document.title = [images.length, images.filter(image => image.naturalWidth > 0).length,
  root.scrollWidth - root.clientWidth, page.querySelector('h1').innerText].join(' ')"></iframe>"""


@pytest.mark.parametrize("width", [360, 1280])
def test_a_browser_draws_every_figure_and_nothing_overflows(path, width, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing_tool("chromium is not installed")
    frame = path.with_name(f"frame{width}.html")
    frame.write_text(_FRAME.format(name=path.name, width=width), "utf-8")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", frame.as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "<title>6 6 0 &lt;i&gt;Étude</title>" in shown


def test_samples_covariates_and_confounders_on_request(tmp_path):
    views, y = cohort("classes")
    site = pd.Series(["north", "south"] * 60, y.index)
    options = {"list_samples": True, "adjust": "age", "by": site}
    page = Page(ss.report(views, y, tmp_path / "a.html", **options, **QUICK).read_text("utf-8"))
    assert all(
        text in page.text for text in ("patient-119", "adjusted for clinic::age, by", "south")
    )


def test_a_cluster_writes_the_same_file(tmp_path):
    from distributed import Client, get_task_stream

    alone = ss.report(*cohort("survival"), tmp_path / "alone.html", n_jobs=1, **QUICK)
    options = {"processes": False, "n_workers": 1, "dashboard_address": None}
    with Client(**options), joblib.parallel_config("dask"), get_task_stream() as stream:
        spread = ss.report(*cohort("survival"), tmp_path / "spread.html", **QUICK)
    assert len(stream.data) > 15 and spread.read_bytes() == alone.read_bytes()


def test_the_figures_are_those_of_the_analyses_with_that_seed(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(_report, "render", lambda results, *_: seen.append(results) or "")
    views, y = cohort("survival")
    ss.report(views, y, tmp_path / "a.html", **QUICK)
    pd.testing.assert_frame_equal(seen[0].comparison.table, ss.compare(views, y, **QUICK).table)
    value = ss.view_value(views, y, costly=VIEW, n_points=2, **QUICK)
    pd.testing.assert_frame_equal(seen[0].view_value.curves, value.curves)


def test_a_bad_path_is_refused_before_the_data_are_read(tmp_path):
    with pytest.raises(ss.InputError, match="existing folder"):
        ss.report(None, None, tmp_path / "nowhere" / "a.html")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_plots_show_the_results_own_numbers():
    views, y = cohort("numbers")
    why = ss.explain(ss.ForestRegressor(10, random_state=0).fit(views, y), views)
    bars = ss.plot.explanation(why, "patient-100", top=1).patches
    assert bars[0].get_x() == pytest.approx(why.average["patient-100"])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(why.prediction["patient-100"])
    dots = ss.plot.explanation(why).collections[0].get_offsets()[:, 0]
    np.testing.assert_allclose(np.sort(dots), np.sort(why.features[f"{VIEW}::{FEATURE}"][:90]))
    matplotlib.pyplot.close("all")


def test_biomarkers_that_only_tell_the_sites_apart_are_not_headlined(tmp_path):
    views, y = cohort("classes")
    site = y.map({True: "north", False: "south"}).rename("site")
    page = Page(ss.report(views, y, tmp_path / "a.html", by=site, **QUICK).read_text("utf-8"))
    assert "0 of 0 features tested" in page.text and "adjusted for 'site'" in page.text
