"""Reads the versioned prompt texts, which are data and never imported."""

import re
from functools import cache
from pathlib import Path

from detectors.errors import DetectorError

_PACKAGE = Path(__file__).parent
# A wheel carries the prompts inside this package; a checkout has them beside it.
_FOLDERS = (_PACKAGE / "prompts", _PACKAGE.parent / "prompts")
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")


@cache
def load_prompt(name: str) -> str:
    """The text of `prompts/<name>.md`. The name may have a folder: `detection/classify.v1`."""
    if _NAME.fullmatch(name):
        for folder in _FOLDERS:
            if (path := folder / f"{name}.md").is_file():
                return path.read_text(encoding="utf-8").strip()
    raise DetectorError(f"There is no prompt called {name!r}.")
