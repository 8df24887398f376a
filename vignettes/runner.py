"""Running a document's Python blocks, and refreshing the output and figures that follow them."""

from __future__ import annotations

import io
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from matplotlib import pyplot
from PIL import Image

VIGNETTES = {path.stem: path for path in sorted(Path(__file__).parent.glob("[0-9]*.md"))}

_STEP = re.compile(
    r"(?P<source>^```python\n(?P<code>(?s:.*?))^```\n"
    r"(?:<!-- tiny: (?P<tiny>.*) -->\n)?)"
    r"(?:\n```text\n(?s:.*?)^```\n)?"
    r"(?P<images>(?:\n!\[.*\]\(.*\)\n)*)",
    re.MULTILINE,
)


def remake(document: Path, folder: Path, size: str = "full") -> Path:
    """Run `document`, write it to `folder` with fresh output and figures, and return its path."""
    pyplot.switch_backend("agg")
    text, names = document.read_text("utf-8"), dict[str, Any]()

    def run(step: re.Match[str]) -> str:
        # Leading newlines make a traceback point at the document's own line.
        code = "\n" * text.count("\n", 0, step.start("code")) + step["code"]
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, document, "exec"), names)
        if size == "tiny" and step["tiny"]:
            exec(step["tiny"], names)
        _save_figures([folder / link for link in re.findall(r"\]\((.*)\)", step["images"])])
        lines = "".join(line.rstrip() + "\n" for line in printed.getvalue().splitlines())
        return step["source"] + (f"\n```text\n{lines}```\n" if lines else "") + step["images"]

    folder.mkdir(parents=True, exist_ok=True)
    (folder / document.name).write_text(_STEP.sub(run, text), "utf-8")
    return folder / document.name


def _save_figures(paths: list[Path]) -> None:
    """Save the open figures, in order, to the paths if there are any, and close them."""
    for path, number in zip(paths, pyplot.get_fignums(), strict=bool(paths)):
        path.parent.mkdir(exist_ok=True)
        pyplot.figure(number).savefig(png := io.BytesIO(), format="png", dpi=100)
        # A palette makes the committed files a third of the size.
        Image.open(png).convert("RGB").quantize(256).save(path, optimize=True)
    pyplot.close("all")
