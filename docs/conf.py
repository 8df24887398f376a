"""The manual's site: `make docs` builds it from the README, these pages and the vignettes."""

from importlib.metadata import version as installed_version

project, release = "sstack_py", installed_version("sstack_py")
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "vignettes/*.md"]
html_theme, html_title = "furo", f"sstack_py {release}"
myst_heading_anchors = 3
numpydoc_show_class_members = False
autodoc_typehints = "none"

# What scikit-learn adds to an estimator is in its own manual; the rest serves our own analyses.
_NOT_FOR_USERS = (
    "get_metadata_routing get_params no_effect outcome_kind outputs probe read_new "
    "set_fit_request set_params set_predict_proba_request set_predict_request "
    "set_score_request subject training_places transform weighing worded"
)
autodoc_default_options = {
    "members": True,
    "imported-members": True,
    "inherited-members": "BaseEstimator,Exception,BaseException",
    "exclude-members": ",".join(_NOT_FOR_USERS.split()),
}
