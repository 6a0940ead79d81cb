"""The GitHub Actions workflows: the changelog on every push, and `check` on pull requests."""

import json
import re
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Final

from lifecycle.artifacts.changelog.files import ChangelogFiles
from lifecycle.core.errors import BadInput
from lifecycle.git.history import History
from lifecycle.integrations.install.edits import Edit, Plan, text_edit
from lifecycle.project.files import read_text, within
from lifecycle.project.workspace import Workspace

_FOLDER: Final = ".github/workflows"
_NAMES: Final = ("adrl-changelog.yml", "adrl-check.yml")
_SOURCE_VARIABLE: Final = "${{ vars.ADRL_SOURCE }}"
_SLOT: Final = re.compile(r"%([A-Z]+)%")
_WRITTEN_SOURCE: Final = re.compile(r'^ +ADRL_SOURCE: (".*")$', re.MULTILINE)
_CREDENTIALS: Final = re.compile(r"(https?://)[^/\s]*@")
_NO_SOURCE: Final = (
    "The workflows fail until they know where to install adrl from, as it is not on PyPI. "
    "Run this again with --source git+https://HOST/OWNER/REPOSITORY@COMMIT, "
    "or set the repository variable ADRL_SOURCE to that."
)


def plan_workflows(
    workspace: Workspace, *, source: str = "", force: bool = False, remove: bool = False
) -> Plan:
    """`source` is what pip installs adrl from. A workflow that was edited needs `force`."""
    top = History(workspace).repository.top
    paths = {name: within(top / _FOLDER / name, top) for name in _NAMES}
    found = {name: read_text(path) for name, path in paths.items() if path.exists()}
    for name, text in found.items():
        if text and not force and not _is_unedited(text, name):
            raise BadInput(
                "edited_workflow",
                f"{_FOLDER}/{name} differs from what adrl writes, so it was left alone.",
                f"Pass --force to {'remove' if remove else 'replace'} it.",
            )
    if remove:
        return Plan([_edit(top, name, "") for name in _NAMES])
    source = _checked(source or _source_in(*found.values()) or installed_source())
    branch = workspace.config.section("changelog").text("branch")
    slots = {
        "SOURCE": _quoted(source) if source else _SOURCE_VARIABLE,
        "BRANCHES": f"[{_quoted(branch)}]" if branch else "[main, master]",
        "ROOT": _quoted(workspace.root.relative_to(top).as_posix()),
        "CHANGELOG": _quoted(ChangelogFiles(workspace).name),
    }
    edits = [
        _edit(top, name, _SLOT.sub(lambda slot: slots[slot[1]], _template(name))) for name in _NAMES
    ]
    return Plan(edits, [] if source else [_NO_SOURCE])


def installed_source() -> str:
    """The git URL and commit that this copy came from, if a runner could fetch it too."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(
            metadata.distribution("adr-lifecycle").read_text("direct_url.json") or "{}"
        )
        url = _CREDENTIALS.sub(r"\1", origin["url"])
        if origin["vcs_info"]["vcs"] == "git" and not url.startswith("file:"):
            folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
            return f"git+{url}@{origin['vcs_info']['commit_id']}{folder}"
    return ""


def _template(name: str) -> str:
    folder = resources.files(__package__) / "templates"
    steps = (folder / "install-steps.yml").read_text("utf-8")
    return (folder / name).read_text("utf-8").replace("%INSTALL%\n", steps)


def _is_unedited(text: str, name: str) -> bool:
    """Whether it is the template, with any values in the slots."""
    fixed_parts = _SLOT.split(_template(name))[::2]
    return re.fullmatch(".*".join(map(re.escape, fixed_parts)), text) is not None


def _source_in(*workflows: str) -> str:
    for text in workflows:
        if found := _WRITTEN_SOURCE.search(text):
            with suppress(ValueError):
                return str(json.loads(found[1]))
    return ""


def _checked(source: str) -> str:
    if _CREDENTIALS.search(source):
        message = "--source holds a user name or token, which would be committed."
        raise BadInput("bad_source", message, "Give the URL without it.")
    if source and (source.startswith("-") or "/" not in source):
        raise BadInput(
            "bad_source",
            f"--source {source!r} is not a URL or a path. A package of that name is not adrl.",
            "Give git+https://HOST/OWNER/REPOSITORY@COMMIT, or a path such as ./tools/adrl.",
        )
    return source


def _quoted(value: str) -> str:
    if "${{" in value or not value.isprintable():
        message = f"{value!r} cannot stand in a workflow as plain text."
        raise BadInput("bad_input", message, "Leave out `${{` and control characters.")
    return json.dumps(value, ensure_ascii=False)


def _edit(top: Path, name: str, text: str) -> Edit:
    return text_edit(top, f"{_FOLDER}/{name}", lambda _: text)
