"""From a command's name to the function that carries it out."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module

from ..data import unchecked
from ._destinations import destinations
from ._output import import_writer

# Only the command's own module is imported, since importing is most of a short command's time.
_MODULES = {
    **dict.fromkeys(["inspect", "fit", "outcomes"], "._fitting"),
    "predict": "._predict",
    **dict.fromkeys(["compare", "validate"], "._scoring"),
    **dict.fromkeys(["importance", "explain", "biomarkers", "view-value", "report"], "._findings"),
}


def import_command(arguments: Namespace) -> Callable[[], None]:
    """Import all that the command needs, and return it ready to be called."""
    for destination in destinations(arguments):
        import_writer(destination)  # Report a missing library before the work.
    module = import_module(_MODULES[arguments.command], __package__)
    return partial(_run, getattr(module, arguments.command.replace("-", "_")), arguments)


def _run(command: Callable[[Namespace], None], arguments: Namespace) -> None:
    with unchecked() if arguments.unchecked else nullcontext():
        command(arguments)
