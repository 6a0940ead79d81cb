"""A private copy of Claude Code's hooks, for a conversation that is started in a sub-folder.

From there Claude Code does not read the shared settings at the repository's top, but does read the
local ones. It runs a hook once if both files hold the same command.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.run import run_git
from lifecycle.integrations.install.edits import BEGIN, BLOCK, END, Edit, saved_text, text_edit
from lifecycle.integrations.install.hooks import add_hooks, hook_groups, hook_launcher, remove_hooks
from lifecycle.integrations.install.hosts import CLAUDE_LOCAL, HOSTS
from lifecycle.integrations.install.json_settings import Settings, edited, parsed
from lifecycle.project.repository import Repository
from lifecycle.project.workspace import Workspace

_CLAUDE: Final = HOSTS["claude"]
_SHARED: Final = _CLAUDE.hooks_file


def local_copy(
    workspace: Workspace, launcher: Sequence[str] = (), *, remove: bool = False
) -> list[Edit]:
    """The edits that keep the copy the same as the shared hooks. Empty if none is needed."""
    root, git = workspace.root, workspace.git
    if not git or git.main_top != root or not is_untracked(workspace, CLAUDE_LOCAL):
        return []
    shared = parsed(saved_text(root, _SHARED), _SHARED)
    old = hook_launcher(shared, _CLAUDE, _SHARED)
    add_hooks(shared, _CLAUDE, _SHARED, launcher)
    wanted = [] if remove else hook_groups(shared, _CLAUDE, _SHARED)
    ours = [old] if remove else [old, hook_launcher(shared, _CLAUDE, _SHARED), []]

    def edit(local: Settings) -> None:
        # With another launcher they came from `--local`, and are the user's own.
        is_copy = hook_launcher(local, _CLAUDE, CLAUDE_LOCAL) in ours
        if is_copy and hook_groups(local, _CLAUDE, CLAUDE_LOCAL) != wanted:
            remove_hooks(local, _CLAUDE, CLAUDE_LOCAL)
            for event, group in wanted:
                local.setdefault("hooks", {}).setdefault(event, []).append(group)

    try:
        copy = text_edit(root, CLAUDE_LOCAL, lambda text: edited(text, CLAUDE_LOCAL, edit))
    except BadInput:
        # The shared hooks work without it, and `adrl doctor` names the fault.
        return []
    return [] if copy.action == "unchanged" else [copy, *_exclusion(git, copy)]


def is_untracked(workspace: Workspace, name: str) -> bool:
    """Whether git says that a file is the user's own, and did not come with the clone."""
    try:
        # It may also have come through a committed link, or in a submodule.
        real = (workspace.root / name).resolve()
        tracked = run_git(workspace.root, "ls-files", "--", f":(icase){name}")
        nested = any((workspace.root / each / ".git").exists() for each in Path(name).parents[:-1])
    except (AdrlError, OSError, RuntimeError):
        return False
    return not tracked and not nested and real == workspace.root / name


def _exclusion(git: Repository, copy: Edit) -> list[Edit]:
    """Keeps the local settings out of commits, for as long as the file exists."""

    def edit(text: str) -> str:
        if copy.after is None:
            return BLOCK.sub("", text)
        return text if CLAUDE_LOCAL in text else f"{BEGIN}\n/{CLAUDE_LOCAL}\n{END}\n{text}"

    exclusion = text_edit(git.common_dir, "info/exclude", edit)
    return [] if exclusion.action == "unchanged" else [exclusion]
