"""`adrl epic merge`: resolves git's conflicts in epics, handoffs and the debt register."""

import os
import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Final

from lifecycle.core.epic.inputs import unused_id
from lifecycle.core.epic.model import DebtRegister, Epic
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.core.errors import AdrlError
from lifecycle.formats import epics as epic_files
from lifecycle.planning.handoff import WORKING_HEADING
from lifecycle.planning.results import Json
from lifecycle.planning.session import append_lines, epic_settings, require_git
from lifecycle.project.files import decode, read_bytes, read_text, write_atomically
from lifecycle.project.private_state import writer_lock
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace

#: The lists that only ever grow at their end.
_LOGS: Final = ("notes", "history", "passes")
#: The lists whose items change in place.
_BY_ID: Final = ("options", "feedback", "items")

_DRIVER: Final = "adrl-epic"
_KEEP_ONE_SIDE: Final = (
    "Keep one side, with `git checkout --ours` or `--theirs`, and repeat the other's commands."
)


def merged_epic(base: Epic, ours: Epic, theirs: Epic) -> Epic:
    """Raises `merge_conflict` where the two sides are not independent."""
    shared = [step for step in ours.history if step in theirs.history]
    events = [
        {step.event for step in side.history if step not in shared} for side in (ours, theirs)
    ]
    for one, other in (events, reversed(events)):
        signals = one & SENDERS.keys()
        # Each of these would have had a say in the other.
        clashing = {"options", "evaluate", *(["edit", *SENDERS] if signals else [])} & other
        if clashing and (signals or "options" in one):
            first = min(signals or {"options"})
            raise _conflict(f"one side has `{first}` and the other `{min(clashing)}`")
    # The side that moved the epic goes last, so that each step starts where the last one ended.
    if events[0] & SENDERS.keys():
        ours, theirs = theirs, ours
    sides = [side.model_dump(exclude={"spent"}) for side in (base, ours, theirs)]
    epic = Epic.model_validate(_merged("", *sides))
    epic.spent.calls = ours.spent.calls + theirs.spent.calls - base.spent.calls
    epic.spent.tokens = ours.spent.tokens + theirs.spent.tokens - base.spent.tokens
    return epic


def merged_debt(base: DebtRegister, ours: DebtRegister, theirs: DebtRegister) -> DebtRegister:
    """Where both sides took the same id for different items, theirs gets the next free one."""
    theirs, old = theirs.model_copy(deep=True), {item.id for item in base.items}
    added = {item.id: (item.source, item.text) for item in ours.items if item.id not in old}
    for item in theirs.items:
        if added.get(item.id) not in (None, (item.source, item.text)):
            item.id = unused_id("D", [each.id for each in (*ours.items, *theirs.items)])
    sides = [side.model_dump() for side in (base, ours, theirs)]
    return DebtRegister.model_validate(_merged("", *sides))


def _merged(name: str, base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict):
        sides = (base or {}, ours, theirs)
        return {key: _merged(key, *(side.get(key) for side in sides)) for key in ours | theirs}
    if name in _BY_ID:
        by_id = ({item["id"]: item for item in side} for side in (base, ours, theirs))
        return list(filter(None, _merged(name, *by_id).values()))
    size = len(base or []) if name in _LOGS else 0
    if name in _LOGS and ours[:size] == theirs[:size] == (base or []):
        return [*ours, *(item for item in theirs[size:] if item not in ours[size:])]
    raise _conflict(f"both sides changed `{name}`")


def _conflict(cause: str, hint: str = _KEEP_ONE_SIDE) -> AdrlError:
    return AdrlError("merge_conflict", f"It cannot be merged: {cause}.", hint)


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
        raise _conflict("both sides added it", "Keep one, and add the other under a new id.")
    epics = (epic_files.parse(Epic, side, name) for side in (base, ours, theirs))
    return epic_files.render(merged_epic(*epics), ours, name)


def run_as_driver(base: str, ours: str, theirs: str, name: str) -> None:
    """As git calls a merge driver: the result replaces `ours`."""
    sides = (read_bytes(Path(side)) for side in (base, ours, theirs))
    Path(ours).write_bytes(merged_file(name, *sides))


def resolve_conflicts(workspace: Workspace) -> Json:
    """In this work tree's merge, rebase or cherry-pick. What is merged is staged."""
    require_git(workspace, "Merging epics")
    own = {file for pair in epic_files.files_by_epic(workspace).values() for file in pair}
    own.add(epic_files.folder_of(workspace) / epic_files.DEBT_REGISTER)
    result: Json = {"merged": [], "conflicts": []}
    with writer_lock(workspace):
        for name, blobs in _unmerged(workspace.root).items():
            if workspace.root / name in own:
                try:
                    _resolve(workspace, name, blobs)
                except AdrlError as error:
                    told = {"file": name, "message": error.message, "hint": error.hint}
                    result["conflicts"].append(told)
                else:
                    result["merged"].append(name)
    return result


def install_driver(workspace: Workspace) -> bool:
    """`.gitattributes` names the driver, and this clone's git config says how to run it."""
    require_git(workspace, "Merging epics")
    settings = epic_settings(workspace)
    places = (f"{settings.folder}/*{epic_files.SUFFIX}", settings.handoff.replace("{epic}", "*"))
    patterns = (
        re.sub(r"\s", "[[:space:]]", os.path.normpath(p).replace("\\", "/")) for p in places
    )
    lines = "".join(f"/{pattern} merge={_DRIVER}\n" for pattern in patterns)
    changed = append_lines(workspace, {".gitattributes": lines})
    # -P keeps the repository's own modules off the path. Where adrl fails, git leaves its markers.
    adrl = shlex.join([sys.executable, "-P", "-m", "lifecycle", "epic", "merge", "--driver"])
    command = f"{adrl} %O %A %B %P || git merge-file -L ours -L base -L theirs %A %O %B"
    run_git(workspace.root, "config", f"merge.{_DRIVER}.driver", command)
    return bool(changed)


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
        hint = "Settle the epic's own file, then run `adrl epic handoff`."
        raise _conflict("both sides changed its fixed layers", hint)
    old, mine, other = (text[cut:].splitlines() for text, cut in zip(texts, cuts, strict=True))
    lines = [line for line in mine if line in other or line not in old or not line]
    lines += [line for line in other if line not in mine and line not in old]
    text = (theirs if ours == base else ours) + "\n".join(lines) + "\n"
    return text.replace("\n", decode(sides[1], name).newline).encode()
