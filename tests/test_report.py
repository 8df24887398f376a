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
from sstack_py.evaluation import read_study
from sstack_py.reporting import _cells, _page, _report

matplotlib.use("Agg")
VIEW, FEATURE = "<b>protéines $x$", "<script>alert(1)</script> $\\frac$ & 基因"
QUICK = {"cv": 2, "repeats": 1, "random_state": 0}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())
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
    assert any(VIEW in drawn for drawn in page.drawn) and "$\\frac$ & 基因" in page.drawn[-1]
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
    n = len(Page(path.read_text("utf-8")).drawn)
    assert n >= 6 and f"<title>{n} {n} 0 &lt;i&gt;Étude</title>" in shown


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
    ss.report(views, y, tmp_path / "a.html", horizon=0.5, learning_curves=True, **QUICK)
    comparison = ss.compare(views, y, horizon=0.5, **QUICK)
    pd.testing.assert_frame_equal(seen[0].comparison.table, comparison.table)
    value = ss.view_value(views, y, costly=VIEW, **QUICK)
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
    assert "No feature could be tested" in page.text and "Read first" in page.text


def written(tmp_path, *arguments, **options):
    path = ss.report(*arguments, tmp_path / "a.html", **QUICK | options)
    return Page(path.read_text("utf-8"))


def test_the_headline_sets_the_score_beside_the_baselines_and_adds_up(tmp_path):
    views, y = cohort("survival")
    page = written(tmp_path, views, y[:90], baseline="clinic", horizon=0.5, cv=5)
    whole, base, difference = (
        float(re.search(rf"{words} (0\.\d+)", page.text)[1])
        for words in ("concordance is", "clinic alone, the same method scores", "difference is")
    )
    assert whole - base == pytest.approx(difference, abs=0.0011)
    assert "The other views add to clinic" in page.text and "the event by time 0.5" in page.text
    for words in ("log-rank", "true positive rate", "net benefit", "hazard ratio per SD"):
        assert any(words in drawn for drawn in page.drawn)
    assert "survival_0.5 = EXP(" in page.text and "What to measure next" not in page.text
    assert "never put below twice" in page.text


def test_one_view_of_noise_claims_nothing(tmp_path):
    views, y = cohort("numbers")
    page = written(tmp_path, {"clinic": views["clinic"].assign(constant=1.0)}, y)
    assert "does not rule out chance" in page.text
    assert "0 of 2 features tested" in page.text
    for words in ("best view", "knn + forest", "adds to", "curve", "panel"):
        assert words not in page.text


def test_the_cohorts_table_counts_by_pattern_and_sums_up_no_handful():
    views, y = cohort("classes")
    data = read_study(views | {"clinic": views["clinic"][2:]}, y, None)
    table = _cells.cohort_cells(data, data.outcome).set_index("views")
    counts = {"all samples": "120", "every view": "88", "only clinic": "30", "other patterns": "2"}
    assert table["samples"].to_dict() == counts
    assert table.loc["only clinic"].iloc[-1] == f"{y[90:].sum()} ({y[90:].mean():.0%})"
    assert set(table.loc["other patterns"].iloc[1:]) == {"–"}


@pytest.mark.parametrize(
    ("benefits", "ends"),
    [([0.31, 0.1, 0.2, 0.1, 0.05, 0.0], (0.3, 0.5)), ([0.3, 0.2, 0.1, 0.0, -0.1, 0.0], None)],
)
def test_useful_thresholds_beat_both_treating_all_and_none(benefits, ends):
    curves = {"AutoStack": benefits, "treat all": [0.3, 0.2, 0.1, -0.1, -0.5, -1.0]}
    table = pd.DataFrame(curves).assign(threshold=[0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    tidy = table.melt("threshold", var_name="model", value_name="net_benefit")
    assert _page.useful_thresholds(tidy) == ends


def test_a_table_of_outcomes_is_refused(tmp_path):
    with pytest.raises(ss.InputError, match="A report is about one outcome"):
        ss.report(*ss.datasets.make_drug_screen(), tmp_path / "a.html")
