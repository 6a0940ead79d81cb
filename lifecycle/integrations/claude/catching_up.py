"""What a hook had no time for, done by a detached process."""

from lifecycle.artifacts.state import refresh_if_kept
from lifecycle.project import detached
from lifecycle.project.workspace import Workspace
from lifecycle.service.indexes import update_for_hooks
from lifecycle.service.queries import Queries


def catch_up(workspace: Workspace) -> None:
    with Queries(workspace) as queries:
        update_for_hooks(queries)
    refresh_if_kept(workspace)


if __name__ == "__main__":
    detached.serve(catch_up)
