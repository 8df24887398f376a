"""`python -m sstack_py` is the `sstack` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
