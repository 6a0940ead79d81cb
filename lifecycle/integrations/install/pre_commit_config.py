"""Adding the warning to `.pre-commit-config.yaml` as lines, so that comments and layout stay."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import yaml

from lifecycle.core.errors import BadInput
from lifecycle.integrations.install.edits import BEGIN, BLOCK, END, Edit, text_edit
from lifecycle.text.safe_yaml import load_yaml

CONFIG: Final = ".pre-commit-config.yaml"

_HOOK_ID: Final = "adrl-stale"
_NO_REPOS: Final = re.compile(r"^repos:(?: *\[ *\])?(?= *(?:#.*)?$)", re.MULTILINE)


def edit_config(top: Path, command: str, *, remove: bool) -> Edit:
    """`command` is the line of shell that the hook runs."""
    path = top / CONFIG

    def edit(text: str) -> str:
        repos = _repos(text, path)
        rest = BLOCK.sub("", text)
        if not remove and not any(map(_has_our_hook, repos)):
            return _with_hook(text, command, path)
        if not remove:
            # Our hook keeps the user's edits, unless enforcement is switched on or off.
            block = BLOCK.search(text)
            is_switched = block and ("adrl enforce" in block[0]) != ("adrl enforce" in command)
            return _with_hook(rest, command, path) if is_switched else text
        return rest if rest == text or _repos(rest, path) else _NO_REPOS.sub("repos: []", rest)

    return text_edit(top, CONFIG, edit)


def _repos(text: str, path: Path) -> list[Any]:
    config = load_yaml(text, path.name) or {}
    repos = (config.get("repos") or []) if isinstance(config, dict) else None
    if not isinstance(repos, list):
        raise BadInput("bad_config", f"{path} has no list of `repos`.", "Correct it and retry.")
    return repos


def _has_our_hook(repo: Any) -> bool:
    hooks = repo.get("hooks") if isinstance(repo, dict) else None
    return any(isinstance(hook, dict) and hook.get("id") == _HOOK_ID for hook in hooks or ())


def _with_hook(text: str, command: str, path: Path) -> str:
    repos = _repos(text, path)
    text = text if text.endswith("\n") or not text else f"{text}\n"
    if not repos:
        text = _NO_REPOS.sub("repos:", text) if _NO_REPOS.search(text) else f"{text}repos:\n"
    with suppress(BadInput, yaml.YAMLError, StopIteration):
        document = yaml.compose(text, yaml.BaseLoader)
        pairs = document.value if document else []
        key, value = next(pair for pair in pairs if pair[0].value == "repos")
        indent = " " * (value.start_mark.column if repos else 2)
        lines = text.split("\n")
        lines.insert(key.start_mark.line + 1, "\n".join(indent + line for line in _lines(command)))
        if _repos(edited := "\n".join(lines), path)[1:] == repos:
            return edited
    raise BadInput(
        "cannot_edit",
        f"{path} is laid out in a way that adrl cannot add to, so it was left alone.",
        "Write `repos` with one `- repo:` to a line, and retry.",
    )


def _lines(command: str) -> list[str]:
    return [
        BEGIN,
        "- repo: local",
        "  hooks:",
        f"    - id: {_HOOK_ID}",
        "      name: adrl stale",
        f"      entry: {json.dumps(shlex.join(['sh', '-c', command]), ensure_ascii=False)}",
        "      language: system",
        "      pass_filenames: false",
        "      always_run: true",
        "      verbose: true",
        END,
    ]
