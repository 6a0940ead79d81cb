"""`adrl epic merge`: resolves git's conflicts in epics, handoffs and the debt register."""

import os
import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path
from typing import Final, TypedDict

from lifecycle.core.epic.merging import merged_debt, merged_epic
from lifecycle.core.epic.model import DebtRegister, Epic
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.run import run_git
from lifecycle.planning.handoff import WORKING_HEADING
from lifecycle.planning.root_files import extended, write_root_files
from lifecycle.planning.settings import epic_settings
from lifecycle.project.files import read_bytes, read_text, write_atomically
from lifecycle.project.lock import writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.service import epic_files
from lifecycle.text.encoding import decode

_DRIVER: Final = "adrl-epic"


class Unmerged(TypedDict):
    file: str
    message: str
    hint: str


class Merged(TypedDict):
    merged: list[str]
    conflicts: list[Unmerged]


def merged_file(name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """`base` is empty where both sides added the file."""
    if not name.endswith(epic_files.SUFFIX):
        return _merged_handoff(name, base, ours, theirs)
    if Path(name).name == epic_files.DEBT_REGISTER:
        debts = (
            epic_files.parse(DebtRegister, side, name) if side else DebtRegister()
            for side in (base, ours, theirs)
        )
        return epic_files.render(merged_debt(*debts), ours, name)
    if not base:
        raise AdrlError(
            "merge_conflict",
            "Both sides added this epic.",
            "Keep one, and add the other under a new id.",
        )
    epics = (epic_files.parse(Epic, side, name) for side in (base, ours, theirs))
    return epic_files.render(merged_epic(*epics), ours, name)


def run_as_driver(base: Path, ours: Path, theirs: Path, name: str) -> None:
    """As git calls a merge driver: the result replaces `ours`."""
    ours.write_bytes(merged_file(name, *map(read_bytes, (base, ours, theirs))))


def resolve_conflicts(workspace: Workspace) -> Merged:
    """In this work tree's merge, rebase or cherry-pick. What is merged is staged."""
    _need_git(workspace)
    own = {file for pair in epic_files.files_by_epic(workspace).values() for file in pair}
    own.add(epic_files.folder_of(workspace) / epic_files.DEBT_REGISTER)
    result: Merged = {"merged": [], "conflicts": []}
    with writer_lock(workspace):
        for name, blobs in _unmerged(workspace.root).items():
            if workspace.root / name in own:
                try:
                    _resolve(workspace, name, blobs)
                except AdrlError as error:
                    result["conflicts"].append(
                        {"file": name, "message": error.message, "hint": error.hint}
                    )
                else:
                    result["merged"].append(name)
    return result


def install_driver(workspace: Workspace) -> bool:
    """`.gitattributes` names the driver, and this clone's git config says how to run it."""
    _need_git(workspace)
    settings = epic_settings(workspace)
    places = (f"{settings.folder}/*{epic_files.SUFFIX}", settings.handoff.replace("{epic}", "*"))
    patterns = (
        re.sub(r"\s", "[[:space:]]", os.path.normpath(p).replace("\\", "/")) for p in places
    )
    lines = "".join(f"/{pattern} merge={_DRIVER}\n" for pattern in patterns)
    changed = write_root_files(
        workspace, {".gitattributes": extended(workspace, ".gitattributes", lines)}
    )
    # -P keeps the repository's own modules off the path. Where adrl fails, git leaves its markers.
    adrl = shlex.join([sys.executable, "-P", "-m", "lifecycle", "epic", "merge", "--driver"])
    command = f"{adrl} %O %A %B %P || git merge-file -L ours -L base -L theirs %A %O %B"
    run_git(workspace.root, "config", f"merge.{_DRIVER}.driver", command)
    return bool(changed)


def _need_git(workspace: Workspace) -> None:
    if workspace.git is None:
        raise BadInput(
            "bad_usage", f"{workspace.root} is not in a git repository.", "Run `git init`."
        )


def _unmerged(root: Path) -> dict[str, dict[str, str]]:
    """The blob of each stage (1 base, 2 ours, 3 theirs), by file."""
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in filter(None, run_git(root, "ls-files", "-u", "-z").split(b"\0")):
        details, _, name = os.fsdecode(entry).partition("\t")
        _, blob, stage = details.split()
        files[name][stage] = blob
    return files


def _resolve(workspace: Workspace, name: str, blobs: dict[str, str]) -> None:
    file = workspace.path(name)
    if not {"2", "3"} <= blobs.keys() or not epic_files.CONFLICT_MARKER.search(read_text(file)):
        message = "It was resolved by hand, or one side deleted it, so it was left alone."
        raise AdrlError("merge_conflict", message, "`git add` it, or see `git checkout --merge`.")
    sides = (
        run_git(workspace.root, "cat-file", "blob", blobs[n]) if n in blobs else b"" for n in "123"
    )
    merged = decode(merged_file(name, *sides), name).text
    write_atomically(file, merged.replace("\n", decode(read_bytes(file), name).newline).encode())
    run_git(workspace.root, "--literal-pathspecs", "add", "--", name)


def _merged_handoff(name: str, *sides: bytes) -> bytes:
    """The fixed layers of the side that changed them, and the working lines of both."""
    texts = [decode(side, name).text for side in sides]
    cuts = [found.start() if (found := WORKING_HEADING.search(t)) else len(t) for t in texts]
    base, ours, theirs = (text[:cut] for text, cut in zip(texts, cuts, strict=True))
    if len({base, ours, theirs}) == 3:
        raise AdrlError(
            "merge_conflict",
            "Both sides changed its fixed layers.",
            "Settle the epic's own file, then run `adrl epic handoff`.",
        )
    old, mine, other = (text[cut:].splitlines() for text, cut in zip(texts, cuts, strict=True))
    lines = [line for line in mine if line in other or line not in old or not line]
    lines += [line for line in other if line not in mine and line not in old]
    text = (theirs if ours == base else ours) + "\n".join(lines) + "\n"
    return text.replace("\n", decode(sides[1], name).newline).encode()
