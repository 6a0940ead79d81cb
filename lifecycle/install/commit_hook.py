"""Putting `adrl stale` or `adrl enforce` before each commit, beside whatever runs there already."""

import json
import os
import re
import shlex
import sysconfig
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import yaml

from lifecycle.artifacts.state.location import kept_files
from lifecycle.core.errors import BadInput
from lifecycle.formats.yaml import load_yaml
from lifecycle.install.edits import BEGIN, BLOCK, END, Edit, Plan, template, text_edit
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace

CONFIG: Final = ".pre-commit-config.yaml"

_HOOK_ID: Final = "adrl-stale"
_NO_REPOS: Final = re.compile(r"^repos:(?: *\[ *\])?(?= *(?:#.*)?$)", re.MULTILINE)

_STALE: Final = "adrl stale --quiet || true"
# A check that could not run refuses the commit too, unless a teammate simply has no adrl.
_ENFORCE: Final = "adrl enforce --staged || [ $? -eq 127 ]"
_SHEBANG: Final = "#!/bin/sh\n"
_SHELL: Final = re.compile(r"#![^\r\n]*\b(?:ba|da|k|z)?sh\b[^\r\n]*\n")
#: Where a hook that cannot take lines of shell is moved, to be run from ours.
_KEPT: Final = "pre-commit.before-adrl"
_RUN_KEPT: Final = (
    f'kept="$(dirname "$0")/{_KEPT}"\nif [ -x "$kept" ]; then exec "$kept" "$@"; fi\n'
)
#: Enough to tell a script from a program, which may be of any size.
_LARGEST_SCRIPT: Final = 1_000_000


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
    entry = json.dumps(shlex.join(["sh", "-c", command]), ensure_ascii=False)
    block = template("pre-commit-repo.yml").rstrip().replace("%ENTRY%", entry)
    with suppress(BadInput, yaml.YAMLError, StopIteration):
        document = yaml.compose(text, yaml.BaseLoader)
        pairs = document.value if document else []
        key, value = next(pair for pair in pairs if pair[0].value == "repos")
        indent = " " * (value.start_mark.column if repos else 2)
        lines = text.split("\n")
        lines.insert(key.start_mark.line + 1, textwrap.indent(block, indent))
        if _repos(edited := "\n".join(lines), path)[1:] == repos:
            return edited
    raise BadInput(
        "cannot_edit",
        f"{path} is laid out in a way that adrl cannot add to, so it was left alone.",
        "Write `repos` with one `- repo:` to a line, and retry.",
    )


def plan_commit_hook(workspace: Workspace, *, enforce: bool = False, remove: bool = False) -> Plan:
    """Through the pre-commit tool where the project uses it, and else as git's own hook.

    With `enforce`, a commit that breaks a rule is refused too.
    """
    history = History(workspace)
    top = history.repository.top
    folder = workspace.root.relative_to(top).as_posix()
    # Whoever asks for enforcement is not nagged about a state file that the project never had.
    steps = [_STALE] if not enforce or kept_files(workspace) else []
    command = f"{{ {'; '.join([*steps, _ENFORCE])}; }}" if enforce else _STALE
    command = command if folder == "." else f"cd {shlex.quote(f'./{folder}')} && {command}"
    hook = _hooks_folder(history) / "pre-commit"
    edits = [edit_config(top, command, remove=remove)] if (top / CONFIG).is_file() else []
    if remove:
        return Plan(edits + _without_block(hook))
    if edits:
        return Plan(edits, [] if hook.exists() else ["Run `pre-commit install` to turn it on."])
    if hook.is_relative_to(history.repository.common_dir):
        # Never committed, so it may name this installation, for commits made from an editor.
        command = f'PATH="$PATH":{shlex.quote(sysconfig.get_path("scripts"))}; {command}'
    elif not hook.is_relative_to(top):
        raise BadInput(
            "shared_hooks",
            f"core.hooksPath is {hook.parent}, which other repositories may use too.",
            f"To warn in all of them, add `{command}` to the pre-commit hook there.",
        )
    line = f"({command}) || exit 1" if enforce else f"({command})"
    return Plan(_with_block(hook, f"{BEGIN}\n{line}\n{END}\n"))


def _hooks_folder(history: History) -> Path:
    folder = (history.repository.top / history.git("rev-parse", "--git-path", "hooks")).resolve()
    # Husky regenerates the folder that git is pointed at, and runs the scripts above it.
    return folder.parent if folder.parts[-2:] == (".husky", "_") else folder


def _with_block(hook: Path, block: str) -> list[Edit]:
    if not os.path.lexists(hook):
        return [Edit(hook, None, _bytes(_SHEBANG + block), is_executable=True)]
    script = _script_in(hook)
    if script is None:
        kept = hook.with_name(_KEPT)
        if os.path.lexists(kept):
            raise BadInput("cannot_edit", f"{kept} is in the way.", "Move it away and retry.")
        wrapper = Edit(hook, None, _bytes(_SHEBANG + block + _RUN_KEPT), is_executable=True)
        return [Edit(kept, source=hook), wrapper]
    if BLOCK.search(script):
        edited = BLOCK.sub(lambda _: block, script)
    else:
        # First, since the script may end in `exit` or `exec`, and its last status decides.
        at = shebang.end() if (shebang := _SHELL.match(script)) else 0
        edited = script[:at] + block + script[at:]
    return [Edit(hook, _bytes(script), _bytes(edited))]


def _without_block(hook: Path) -> list[Edit]:
    script = _script_in(hook) or ""
    rest = BLOCK.sub("", script)
    if rest == script:
        return []
    if rest == _SHEBANG + _RUN_KEPT and os.path.lexists(kept := hook.with_name(_KEPT)):
        return [Edit(hook, source=kept)]
    return [Edit(hook, _bytes(script), None if rest == _SHEBANG else _bytes(rest))]


def _script_in(hook: Path) -> str | None:
    """The hook's text, if it is a shell script of its own that is switched on."""
    if hook.is_symlink() or not hook.is_file() or hook.stat().st_size > _LARGEST_SCRIPT:
        return None
    text = hook.read_bytes().decode(errors="surrogateescape")
    is_shell = bool(_SHELL.match(text)) or not (text.startswith("#!") or "\0" in text)
    is_on = os.access(hook, os.X_OK) or hook.parent.name == ".husky"
    return text if is_shell and is_on else None


def _bytes(script: str) -> bytes:
    return script.encode(errors="surrogateescape")
