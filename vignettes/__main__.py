"""Remake the vignettes: `python -m vignettes`."""

from __future__ import annotations

import argparse
from pathlib import Path

from .runner import VIGNETTES, remake


def main() -> None:
    parser = argparse.ArgumentParser("python -m vignettes", description="Remake the vignettes.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(VIGNETTES)}; by default all")
    parser.add_argument("--size", choices=["full", "tiny"], default="full")
    parser.add_argument("--to", type=Path, help="folder to write to; by default, in place")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in VIGNETTES]:
        parser.error(f"no vignette is called {', '.join(unknown)}; use {', '.join(VIGNETTES)}")
    if given.size == "tiny" and given.to is None:
        parser.error("--size tiny needs --to, or it would overwrite the real results")
    for name in given.names or VIGNETTES:
        print(remake(VIGNETTES[name], given.to or VIGNETTES[name].parent, given.size), flush=True)


if __name__ == "__main__":
    main()
