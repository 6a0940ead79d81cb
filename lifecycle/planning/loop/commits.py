"""`--commit`: the files that epics own, and nothing else that is changed or staged."""

import os
from pathlib import Path

from filelock import FileLock

from lifecycle.git.run import run_git
from lifecycle.planning.session import EpicSession
from lifecycle.planning.store import Store
from lifecycle.project.repository import Repository


def commit_epic_files(store: Store, git: Repository, message: str) -> None:
    store.workspace.state_dir.mkdir(parents=True, exist_ok=True)
    # Not the writers' lock, which a commit hook that runs adrl would wait for.
    with FileLock(store.workspace.state_dir / "commit-lock"):
        with store.reading() as desk:
            owned = _owned(desk)
        status = run_git(git.top, "status", "--porcelain", "-z", "-uall", "--no-renames")
        changed = (entry[3:] for entry in status.split(b"\0") if entry)
        paths = b"\0".join(path for path in changed if git.top / os.fsdecode(path) in owned)
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        for command in (("add",), ("commit", "--only", "-m", message)) if paths else ():
            run_git(git.top, "--literal-pathspecs", *command, *listed, stdin=paths)


def _owned(desk: EpicSession) -> set[Path]:
    catalog, epics = desk.session.catalog, desk.plan.epics.values()
    return {
        desk.debt_file,
        *(desk.epic_file(epic.id) for epic in epics),
        *(desk.handoff_file(epic.id) for epic in epics if epic.layers),
        *(catalog.file(path) for _, path, _, _ in catalog.of_epics()),
    }
