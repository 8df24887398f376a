"""The `sstack` command.

Help and mistakes in the arguments must not wait for NumPy, pandas or scikit-learn, so this module,
`_parser`, `_arguments`, `_reading_flags`, `_messages` and `_destinations` import none of them.
"""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._errors import InputError
from ._destinations import check_destinations
from ._messages import say, show_warning, worded
from ._parser import parse_arguments

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command.

    Parameters
    ----------
    argv : list of str, optional
        The arguments; by default, the process's own.

    Returns
    -------
    int
        The exit code, which is 2 for bad input.

    Examples
    --------
    >>> from sstack_py.cli import main
    >>> main(["--version"])  # doctest: +ELLIPSIS
    sstack ...
    0
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows pipes default to a code page.
    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            arguments = parse_arguments(argv)
            check_destinations(arguments)
            with _importing(is_own_process=argv is None):
                from ._commands import import_command

                command = import_command(arguments)
            command()
            sys.stdout.flush()
        except SystemExit as stop:  # After --help or --version.
            return int(stop.code or 0)
        except BrokenPipeError:
            # The reader, such as `head`, closed the pipe. Silence Python's last flush too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (InputError, ImportError, OSError) as error:
            say(f"error: {worded(error)}")
            return 2
        except KeyboardInterrupt:
            return 130
    return 0


@contextmanager
def _importing(is_own_process: bool) -> Iterator[None]:
    """Pause the garbage collector, which would scan the libraries' objects in vain."""
    if not is_own_process:
        yield
        return
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)  # Python would scan them again at exit.
