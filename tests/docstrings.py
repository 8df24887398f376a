"""`python -m tests.docstrings`: every public callable is documented, and its example runs."""

import doctest
import inspect
import os
import runpy
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

import sstack_py as ss
from sstack_py.evaluation import Summarised

SITE = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "conf.py"))
NOT_FOR_USERS = SITE["autodoc_default_options"]["exclude-members"].split(",")


def is_ours(item):
    return callable(item) and getattr(item, "__module__", "").startswith("sstack_py")


def public_callables():
    """Return the functions, classes and methods that the API reference shows, each once."""
    named = [
        getattr(module, name) for module in (ss, ss.plot, ss.datasets) for name in module.__all__
    ]
    methods = [
        method
        for kind in filter(inspect.isclass, named)
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_") and name not in NOT_FOR_USERS
    ]
    return list(dict.fromkeys(filter(is_ours, named + methods)))


def faults(item):
    text = inspect.getdoc(item) or ""
    sections = NumpyDocString(text)
    # Users read a result's fields, and do not call its constructor.
    is_result = inspect.isclass(item) and issubclass(item, Summarised)
    entries = sections["Attributes" if is_result else "Parameters"]
    described = {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}
    described |= {"outcome"} if is_result else set()  # It is hidden from users.
    if not (inspect.isclass(item) and issubclass(item, Exception)):
        for name in inspect.signature(item).parameters.keys() - described - {"self"}:
            yield f"the parameter {name} is not described"
    gives = inspect.isfunction(item) and item.__annotations__.get("return") != "None"
    if gives and not (sections["Returns"] or sections["Yields"]):
        yield "nothing says what it returns"
    example = doctest.DocTestParser().get_doctest(text, {}, item.__qualname__, None, 0)
    if not example.examples:
        yield "it has no example"
    elif doctest.DocTestRunner(verbose=False).run(example).failed:
        yield "its example fails"


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        found = [
            f"{item.__qualname__}: {fault}" for item in public_callables() for fault in faults(item)
        ]
    sys.exit("\n".join(found) or 0)
