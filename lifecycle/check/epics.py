"""Epics' files: each can be read, holds no merge conflict, and agrees with its records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final

from lifecycle.check.snapshot import Finding, error, warning
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import DebtRegister, Epic
from lifecycle.core.epic.vocabulary import OPEN_STATES, EpicState
from lifecycle.core.errors import AdrlError
from lifecycle.formats import epics
from lifecycle.project.files import decode
from lifecycle.project.home_folder import relative_path
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, EpicRecord

#: A project may keep YAML of its own in a folder of this name.
_OURS: Final = re.compile(r"`adrl epic`|^  digest: |adrl (?:handoff|plan) v\d", re.MULTILINE)
_LINE: Final = re.compile(r" at line (\d+)")
_RESTORE: Final = "Restore the epic and its record from the same commit."


def epic_findings(catalog: Catalog, base: str | None = None) -> list[Finding]:
    """With `base`, an error is only a warning if no epic, handoff or record has changed since."""
    workspace = catalog.workspace
    try:
        files = epics.files_by_epic(workspace)
    except AdrlError as problem:
        return [warning(".", 1, "skipped_file", problem.message, problem.hint)]
    records: dict[str, list[EpicRecord]] = defaultdict(list)
    for record in catalog.of_epics():
        records[record.epic or ""].append(record)
    # A linked worktree's copies are from when it branched, and its records are the main one's.
    is_main = workspace.main() is workspace
    debt = epics.folder_of(workspace) / epics.DEBT_REGISTER
    pages = [*(handoff for _, handoff in files.values()), workspace.root / "PLAN.md"]
    findings: list[Finding] = []
    for file in (*(own for own, _ in files.values()), debt, *pages):
        name = relative_path(file, workspace.folder)
        try:
            if (epic := _read(workspace, file)) and is_main:
                findings += _disagreements(workspace, name, epic, records[epic.id])
        except AdrlError as problem:
            line = int(found[1]) if (found := _LINE.search(problem.message)) else 1
            findings.append(error(name, line, "bad_epic_file", problem.message, problem.hint))
    if is_main:
        findings += _orphans(records, files)
    if findings and base and _unchanged_since(workspace, base, [debt.parent, *pages]):
        return [each._replace(severity="warning", inherited=each.is_error) for each in findings]
    return findings


def _read(workspace: Workspace, file: Path) -> Epic | None:
    source = relative_path(file, workspace.root)
    if not file.is_file() or (file.name == "PLAN.md" and file.is_symlink()):
        return None
    data = epics.read(file, workspace.root, source)
    if not _OURS.search(data.replace(b"\0", b"").decode(errors="replace")) and data.strip():
        return None
    if file.suffix != epics.SUFFIX:
        epics.check_merged(decode(data, source).text, source)
    elif file.name != epics.DEBT_REGISTER:
        epic = epics.parse(Epic, data, source)
        epics.check_named(epic, file.stem, source)
        return epic
    elif data:
        counts = Counter(item.id for item in epics.parse(DebtRegister, data, source).items)
        for name in (name for name, count in counts.items() if count > 1):
            message = f"{source} has two items with the id {name}."
            raise AdrlError("bad_epic_file", message, "Give one of them an id that is free.")
    return None


def _disagreements(
    workspace: Workspace, file: str, epic: Epic, records: list[EpicRecord]
) -> Iterator[Finding]:
    def finding(message: str, *, is_error: bool = True) -> Finding:
        return (error if is_error else warning)(file, 1, "epic_disagrees", message, _RESTORE)

    if epic.history and epic.history[-1].to is not epic.state:
        yield finding(f"{epic.id} is {epic.state}, but its history ends at {epic.history[-1].to}.")
    by_id, named = {record.id: record for record in records}, [d.adr for d in epic.decisions]
    # A merge can make a number ambiguous, which changes the record's id.
    unclaimed = [record for record in records if record.id not in named]
    for name in named:
        record = by_id.get(name) or (unclaimed.pop(0) if unclaimed else None)
        if record and (why := _why_not(epic, record.status, is_latest=name == epic.adr)):
            yield finding(f"{record.id} is {record.status}, but {epic.id} {why}.")
        elif not record and name == epic.adr and not workspace.is_one_folder:
            message = f"{epic.id} was decided in {name}, which is missing."
            yield finding(message, is_error=epic.state in OPEN_STATES)
    for record in (record for record in unclaimed if record.status == ADRStatus.PROPOSED):
        yield finding(f"{record.id} is a hypothesis of {epic.id}, which has no such decision.")


def _why_not(epic: Epic, status: str, *, is_latest: bool) -> str:
    """What about the epic rules this status out, if anything does."""
    is_proposed = status == ADRStatus.PROPOSED
    if not is_latest:
        return "has been decided again" * is_proposed
    if epic.state is EpicState.CANCELLED:
        return "was cancelled" * is_proposed
    events = [step.event for step in epic.history]
    decided = max((n for n, event in enumerate(events) if event.startswith("lisa_")), default=0)
    verdicts = [event for event in events[decided:] if event in ("bart_ok", "bart_fail_adr")]
    if not verdicts:
        is_settled = status in (ADRStatus.ACCEPTED, ADRStatus.REJECTED)
        return "has had no verdict on it" * is_settled
    if verdicts[-1] == "bart_fail_adr":
        return "invalidated it" * (is_proposed or status == ADRStatus.ACCEPTED)
    may_be_unsigned = epic.state is not EpicState.DONE and any(r.sign_off for r in epic.reviews)
    return "confirmed it" * ((is_proposed or status == ADRStatus.REJECTED) and not may_be_unsigned)


def _orphans(
    records: dict[str, list[EpicRecord]], files: dict[str, tuple[Path, Path]]
) -> Iterator[Finding]:
    for epic in records.keys() - {"", *files}:
        for record in (each for each in records[epic] if each.status == ADRStatus.PROPOSED):
            message = f"{record.id} is a hypothesis that only {epic} can settle, which is missing."
            yield warning(record.path, 1, "epic_disagrees", message, _RESTORE)


def _unchanged_since(workspace: Workspace, base: str, paths: list[Path]) -> bool:
    places = [*map(str, paths), *(str(folder.path) for folder in workspace.folders)]
    git = partial(run_git, workspace.root, "--literal-pathspecs")
    with suppress(AdrlError):
        changed = git("diff", "--name-only", "--merge-base", base, "--", *places)
        added = git("ls-files", "-o", "--exclude-standard", "--", *places)
        return not changed and not added
    return False
