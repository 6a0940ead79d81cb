"""Where an epic's code is, and what `adrl enforce` finds in it."""

from pathlib import Path

from lifecycle.core.epic.model import Epic
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.results import Violation
from lifecycle.enforce.run import enforce
from lifecycle.planning.session import EpicSession
from lifecycle.project.history import History
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import Workspace


def note_start(session: EpicSession, epic: Epic) -> None:
    """At the first decision. What is committed from then on may be the epic's work."""
    if session.workspace.git and not epic.base:
        epic.base = History(session.workspace).resolve("HEAD") or ""


def note_branch(session: EpicSession, epic: Epic) -> None:
    """At `ralph_done`, since the reviewer may stand in another work tree."""
    git = session.caller.git
    if git and git.top != git.main_top:
        epic.branch = git.head().removeprefix("ref: ")


def findings_in(session: EpicSession, epic: Epic) -> list[Violation]:
    """Against the main work tree's records, so that a branch escapes no rule by lacking it."""
    main = session.workspace
    if main.git is None:
        return []
    tree, history = _tree_of(session, epic), History(main)
    # In the main work tree, `base` is unknown for an epic from before it was kept.
    base = history.resolve("HEAD") if tree else history.resolve(epic.base) if epic.base else None
    result = enforce(session.records.catalog, base=base, decisions=False, tree=tree)
    for skipped in result.skipped if result.rules else ():
        main.warn(f"{skipped['file']} was not checked against the rules: {skipped['reason']}.")
    return result.findings


def broken_rules(session: EpicSession, epic: Epic) -> list[str]:
    from lifecycle.enforce.rules import list_rules

    try:
        errors = (each for each in findings_in(session, epic) if each["severity"] == "error")
    except AdrlError as error:
        # Rules that could not be checked are not known to hold.
        return [f"it could not be checked: {error}"] if list_rules(session.records.catalog) else []
    return [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]


def _tree_of(session: EpicSession, epic: Epic) -> Workspace | None:
    """The linked worktree that holds the work, if one does."""
    main, git = session.workspace, session.workspace.git
    assert git
    roles = main.config.section("loop").section("roles")
    folders = (roles.section(role).text("cwd") for role in ("implementer", "reviewer"))
    places = [main.root / folder.replace("{epic}", epic.id) for folder in folders if folder]
    places += [top for top in git.worktrees() if epic.branch and _branch_of(top) == epic.branch]
    for place in (*places, session.caller.root):
        found = find_repository(place.resolve()) if place.is_dir() else None
        if found and found.common_dir == git.common_dir and found.top != git.top:
            return Workspace(
                found.top / main.root.relative_to(git.top), main.folder, main.config, found
            )
    return None


def _branch_of(top: Path) -> str:
    found = find_repository(top)
    return found.head().removeprefix("ref: ") if found else ""
