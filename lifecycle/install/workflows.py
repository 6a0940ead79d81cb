"""The GitHub Actions workflows: the changelog on every push, and the checks on pull requests."""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Final

from lifecycle.artifacts.changelog.page import ChangelogFiles
from lifecycle.core.errors import BadInput
from lifecycle.install.edits import Edit, Plan, template, text_edit
from lifecycle.project.files import read_text, within
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace

_FOLDER: Final = ".github/workflows"
_NAMES: Final = ("adrl-changelog.yml", "adrl-check.yml")
_SOURCE_VARIABLE: Final = "${{ vars.ADRL_SOURCE }}"
_SLOT: Final = re.compile(r"%([A-Z]+)%")
_SLOT_LINE: Final = re.compile(r"(?m)^( +(?:branches|ADRL_SOURCE|working-directory|CHANGELOG):).*")
_ORIGIN_HEAD: Final = "refs/remotes/origin/HEAD"
_WRITTEN_SOURCE: Final = re.compile(r'^ +ADRL_SOURCE: (".*")$', re.MULTILINE)
_CREDENTIALS: Final = re.compile(r"(https?://|ssh://(?=[^/@]*:[^/]*@))[^/\s]*@")
_SCP_ADDRESS: Final = re.compile(r"^(?:git\+)?([\w.-]+@[\w.-]+):(?!//)")


def plan_workflows(
    workspace: Workspace, *, source: str, pull_request: bool | None, force: bool, remove: bool
) -> Plan:
    """`source` is what pip installs adrl from. A workflow that was edited needs `force`.

    With `pull_request` the changelog is proposed and not pushed; None keeps what is installed.
    """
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
    source = source or _source_in(*found.values()) or installed_source()
    # pip does not take git's short form of an ssh address.
    source = _checked(_SCP_ADDRESS.sub(r"git+ssh://\1/", source))
    if pull_request is None:
        pull_request = "gh pr create" in found.get(_NAMES[0], "")
    slots = {
        "SOURCE": _quoted(source) if source else _SOURCE_VARIABLE,
        "BRANCHES": _branches(workspace),
        "ROOT": _quoted(workspace.root.relative_to(top).as_posix()),
        "CHANGELOG": _quoted(ChangelogFiles(workspace).name),
    }
    edits = [
        _edit(top, name, _SLOT.sub(lambda slot: slots[slot[1]], _template(name, pull_request)))
        for name in _NAMES
    ]
    note = "no-source.txt" if not source else "ssh-source.txt" if "ssh://" in source else ""
    return Plan(edits, [template(note).strip()] if note else [])


def installed_source() -> str:
    """The git URL and commit that this copy came from, if a runner could fetch it too."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        recorded = metadata.distribution("adr-lifecycle").read_text("direct_url.json")
        origin = json.loads(recorded or "{}")
        url = _CREDENTIALS.sub(r"\1", origin["url"])
        if origin["vcs_info"]["vcs"] == "git" and not url.startswith("file:"):
            folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
            return f"git+{url}@{origin['vcs_info']['commit_id']}{folder}"
    return ""


def _branches(workspace: Workspace) -> str:
    """The configured branch, or else the repository's default one."""
    history = History(workspace)
    name = workspace.config.section("changelog").text("branch")
    name = name or history.git("for-each-ref", "--format=%(symref:lstrip=3)", _ORIGIN_HEAD)
    if not name:
        name = history.current_branch() or ""
        with suppress(BadInput):
            name = branch.name if (branch := history.main_branch()) else name
        # With no remote to ask, it may still be renamed from one to the other.
        if name in ("", "main", "master"):
            return "[main, master]"
    return f"[{_quoted(name)}]"


def _template(name: str, pull_request: bool) -> str:
    script = "pull-request-script.yml" if pull_request else "push-script.yml"
    text = template(name).replace("%INSTALL%\n", template("install-steps.yml"))
    text = text.replace("%PUBLISH%\n", template(script))
    return text.replace("%PULLS%", "write" if pull_request else "read")


def _is_unedited(text: str, name: str) -> bool:
    """Whether it is one of our templates, with any values in the slots."""
    templates = (_template(name, pull_request) for pull_request in (False, True))
    return _SLOT_LINE.sub(r"\1", text) in (_SLOT_LINE.sub(r"\1", each) for each in templates)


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
