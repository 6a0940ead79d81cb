"""`--commit`: the files that epics own, and nothing else that is changed or staged."""

import os
from pathlib import Path

from filelock import FileLock

from lifecycle.git.private_state import state_folder
from lifecycle.git.run import run_git
from lifecycle.planning.session import EpicSession
from lifecycle.planning.store import Store
from lifecycle.project.repository import Repository


def commit_epic_files(store: Store, git: Repository, message: str) -> None:
    # Not the writers' lock, which a commit hook that runs adrl would wait for.
    with FileLock(state_folder(store.workspace) / "commit-lock"):
        with store.reading() as session:
            owned = _owned(session)
        status = run_git(git.top, "status", "--porcelain", "-z", "-uall", "--no-renames")
        changed = (entry[3:] for entry in status.split(b"\0") if entry)
        paths = b"\0".join(path for path in changed if git.top / os.fsdecode(path) in owned)
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        for command in (("add",), ("commit", "--only", "-m", message)) if paths else ():
            run_git(git.top, "--literal-pathspecs", *command, *listed, stdin=paths)


def _owned(session: EpicSession) -> set[Path]:
    catalog, epics = session.records.catalog, session.plan.epics.values()
    return {
        session.debt_file,
        *(session.epic_file(epic.id) for epic in epics),
        *(session.handoff_file(epic.id) for epic in epics if epic.layers),
        *(catalog.file(path) for _, path, _, _ in catalog.of_epics()),
    }
