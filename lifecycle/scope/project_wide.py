"""Telling a record about the whole project (a language, a style, a process) from a local one."""

import re
from pathlib import Path
from typing import Final

_LANGUAGES: Final = (
    r"python|typescript|javascript|java|kotlin|scala|go|golang|rust|ruby|php|c#|f#|c\+\+|swift"
    r"|dart|elixir|erlang|haskell|clojure|ocaml|english"
)
_WIDE_TITLE: Final = (
    r"(?i)\bdecision (?:records?|logs?)\b|\b(?:record|document)\w* (?:\w+ ){0,2}decisions\b"
    r"|\bmadr\b|^(?:use|using|adopt) adrs?$|\badr (?:process|template|format)\b"
    r"|\bcod(?:e|ing) (?:style|standards?|conventions?|reviews?|format\w*|of conduct)\b"
    r"|\bstyle ?guides?\b|\blint(?:ers?|ing)\b|\bcommit messages?\b|\bconventional commits\b"
    r"|\bbranching\b|\bgit[- ]?(?:flow|workflow)\b|\btrunk[- ]based\b|\bpull requests?\b"
    r"|\bsemantic versioning\b|\bsemver\b|\b(?:release|development|review) process\b"
    r"|\bmono-?repo\b|\b(?:programming|implementation|primary|main) language\b"
    r"|\b(?:open[- ]source|project|mit|apache|a?gpl)\W.{0,6}licen[cs]e\b|\bthis repo(?:sitory)?$"
    rf"|^(?:use|using|adopt|choose|write (?:it |everything )?in) (?:{_LANGUAGES})(?: [\d.]+)?"
    r"(?: everywhere| for (?:everything|all .*|the project))?$"
)
_README_TITLE: Final = r"(?m)^[#=] +(.+)|<h1[^>]*>\s*([^<]+)|^(\w.*)\n[=#]{3}"


def has_wide_title(title: str) -> bool:
    return bool(re.search(_WIDE_TITLE, title.strip().rstrip(".")))


def project_name(root: Path) -> str:
    """As its README's title gives it. Records and code both repeat it, which links nothing."""
    from lifecycle.codebase.files import read_source

    texts = (read_source(root, name).text for name in ("README.md", "README.rst", "README.adoc"))
    found = re.search(_README_TITLE, next(filter(None, texts), "")[:2000])
    name = re.split(r":|\s[-–—|(<\[]|\s!\[", next(filter(None, found.groups())))[0] if found else ""
    # A longer title describes the project, in words that a record may well be about.
    return name.strip() if len(name.split()) < 3 else ""


def configures_project(path: str) -> bool:
    """Where a project-wide decision is set up: a file at the top, or in a hidden folder there."""
    from lifecycle.codebase.languages import ECOSYSTEMS, language_of

    is_code = language_of(path) in ECOSYSTEMS and ".config." not in path
    return path.startswith(".") or ("/" not in path and not is_code)
