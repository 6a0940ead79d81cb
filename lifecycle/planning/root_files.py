"""Adding to the settings files in a project's root, when a person asks for it.

The path guard keeps every other write away from these, so a link in their place is refused here.
"""

from lifecycle.core.errors import BadInput
from lifecycle.project.files import decode, read_bytes, write_atomically, write_failure
from lifecycle.project.workspace import Workspace


def extended(workspace: Workspace, name: str, addition: str) -> bytes | None:
    """The file with these lines at its end, or None if it has them all."""
    file = workspace.root / name
    if file.is_symlink():
        raise BadInput("protected_path", f"{file} is a symbolic link.", "Make it a regular file.")
    saved = decode(read_bytes(file) if file.is_file() else b"", name)
    if set(addition.splitlines()) <= set(saved.text.splitlines()):
        return None
    return saved.encode(f"{saved.text.rstrip()}\n\n{addition}".lstrip("\n"))


def write_root_files(
    workspace: Workspace, files: dict[str, bytes | None], *, dry_run: bool = False
) -> list[str]:
    """Gives the names of those that had something to write."""
    written = {name: data for name, data in files.items() if data}
    try:
        for name, data in () if dry_run else written.items():
            write_atomically(workspace.root / name, data)
    except OSError as error:
        raise write_failure(error) from None
    return list(written)
