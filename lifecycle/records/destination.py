"""Which ADR folder a new record goes to."""

from collections.abc import Sequence
from itertools import takewhile

from lifecycle.core.errors import BadInput
from lifecycle.project.folders import Folder
from lifecycle.project.workspace import Workspace


def destination(workspace: Workspace, scope: Sequence[str], replaced: Sequence[str]) -> Folder:
    """The folder nearest to the scope, else to the current directory, else home.

    With no home, that of the records which it replaces, whose files are in `replaced`.
    """
    home, *others = [folder for folder in workspace.folders if not folder.is_shared]
    if not others:
        return home
    folders = [home, *others] if workspace.has_home else others
    fixed = [_fixed_part(glob) for glob in scope if not glob.lstrip().startswith("!")]
    here = workspace.relative(workspace.start) or ""
    if not fixed and (standing_in := workspace.folder_holding(workspace.start)) in folders:
        return standing_in
    for places in filter(None, (fixed, [here])):
        fitting = [each for each in folders if all(_governs(each, place) for place in places)]
        if fitting:
            return max(fitting, key=lambda each: len(each.component))
    if workspace.has_home:
        return home
    if len(theirs := {workspace.folder_of(file) for file in replaced} & {*others}) == 1:
        return theirs.pop()
    names = ", ".join(workspace.location(folder.prefix) for folder in others)
    raise BadInput(
        "ambiguous_folder",
        f"The project has several ADR folders, and none for all of it: {names}.",
        "Name one with --dir FOLDER, or give a --scope inside its component.",
    )


def _fixed_part(glob: str) -> str:
    parts = [part for part in glob.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(takewhile(lambda part: not set(part) & set("*?{"), parts))


def _governs(folder: Folder, place: str) -> bool:
    return not folder.component or f"{place}/".startswith(f"{folder.component}/")
