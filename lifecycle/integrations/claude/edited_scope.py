"""A decision's scope, from the files that the agent edited after it."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Final

from lifecycle.core.errors import AdrlError
from lifecycle.integrations.claude.turns import Turns
from lifecycle.project.time_limit import OutOfTime
from lifecycle.project.workspace import Workspace
from lifecycle.service.inbox import Inbox
from lifecycle.service.inbox.items import ID_PREFIX

_MOST_GLOBS: Final = 8
#: Notes, tests and lock files change along with every decision, and say nothing of its reach.
_BY_PRODUCT: Final = re.compile(
    r"\.(?:md|mdx|rst|lock|sum)$|-lock\.\w+$|(?:^|/)(?:tests?|__tests__|\.claude)/"
    r"|(?:^|/)test_|[._](?:test|spec)\.\w+$"
)


def settle_scopes(turns: Turns, workspace: Workspace) -> list[str]:
    """Give the edited code to the decisions that wait for a scope, and return it as globs."""
    scope = scope_of(turns.take_edits(), workspace)
    if not scope or not workspace.config.section("claude").flag("edits", True):
        return []
    for name in turns.take_unscoped():
        # It may have been discarded or retired since.
        with suppress(AdrlError, OutOfTime):
            if name.startswith(ID_PREFIX):
                Inbox(workspace).guess_scope(name, scope)
            else:
                _scope_record(name, scope, workspace)
    return scope


def scope_of(paths: list[str], workspace: Workspace) -> list[str]:
    """The project's code among the paths. Many files give way to their folders."""
    places = (Path(os.path.realpath(path)) for path in paths)
    inside = (p.relative_to(workspace.root) for p in places if p.is_relative_to(workspace.root))
    globs = sorted({name for path in inside if not _BY_PRODUCT.search(name := path.as_posix())})
    depth = max((glob.count("/") for glob in globs), default=0)
    while len(globs) > _MOST_GLOBS and depth:
        globs = sorted({_cut(glob, depth) for glob in globs})
        depth -= 1
    # What touches this many top folders is about the whole project.
    return globs if len(globs) <= _MOST_GLOBS else []


def _cut(glob: str, depth: int) -> str:
    parts = PurePosixPath(glob).parts
    return "/".join((*parts[:depth], "**")) if len(parts) > depth else glob


def _scope_record(record_id: str, scope: list[str], workspace: Workspace) -> None:
    from lifecycle.integrations.claude.recording import service_for

    service = service_for(workspace)
    record = service.get_adr(record_id)
    if record and not record.scope:
        service.edit_adr(record_id, {"scope": scope})
