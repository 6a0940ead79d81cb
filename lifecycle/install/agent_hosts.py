"""Plans the installation for an agent host: its hooks, its MCP server and the skill."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.hooks.dialects import TOOLS
from lifecycle.install.edits import (
    BEGIN,
    BLOCK,
    END,
    Edit,
    Plan,
    Settings,
    edited,
    parsed,
    saved_text,
    template,
    text_edit,
    unparsable,
)
from lifecycle.install.hooks import add_hooks, hook_groups, hook_launcher, remove_hooks
from lifecycle.install.hosts import (
    CLAUDE_LOCAL,
    HOSTS,
    TRUST_CODEX,
    Host,
    as_arguments,
    codex_trust_problem,
)
from lifecycle.install.mcp import ServerOptions, with_server
from lifecycle.project.files import digest
from lifecycle.project.repository import Repository, run_git
from lifecycle.project.workspace import Workspace

_MARK: Final = "// Written by `adrl install opencode`"
_LAUNCHER: Final = re.compile(r"^const LAUNCHER = (\[.*\]);?$", re.MULTILINE)

_SKILL: Final = Path(__file__).parent / "skills/adrl/SKILL.md"

_CLAUDE: Final = HOSTS["claude"]
_SHARED: Final = _CLAUDE.hooks_file

#: Where each `adrl install` command puts its instructions. GuardKit's own commands are no place
#: for them: they are shared by all of a user's projects, and replaced on each upgrade.
SECTION_FILES: Final = {"agents": "AGENTS.md", "guardkit": ".claude/rules/adrl.md"}


def local_copy(
    workspace: Workspace, launcher: Sequence[str] = (), *, remove: bool = False
) -> list[Edit]:
    """The edits that keep a copy of the shared hooks in the local settings, if any are needed.

    From a sub-folder Claude Code reads only the local settings at the repository's top. It runs a
    hook once if both files hold the same command.
    """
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


def section_mark(target: str) -> str:
    return f"<!-- adrl:{target} "


def section_edit(workspace: Workspace, target: str, *, remove: bool) -> Edit:
    mark, name = section_mark(target), SECTION_FILES[target]
    begin = f"{mark}begin. `adrl install {target}` rewrites this block. -->"
    block = "" if remove else f"{begin}\n{template(f'{target}.md')}{mark}end -->\n"

    def edit(text: str) -> str:
        found = re.search(rf"{mark}begin\b.*?{mark}end -->\n?", text, re.DOTALL)
        if text.count(mark) != (2 if found else 0):
            raise unparsable(name, "adrl's begin and end markers do not pair up")
        if found:
            above, below = text[: found.start()], text[found.end() :]
            return (above.removesuffix("\n") if remove and not below else above) + block + below
        return f"{text}\n{block}" if text and block else text + block

    return text_edit(workspace.root, name, edit)


def plan_server(
    workspace: Workspace, hosts: Sequence[Host], options: ServerOptions, *, remove: bool
) -> Plan:
    edits = [_server_edit(workspace, host, None if remove else options) for host in hosts]
    return Plan(edits, [] if remove else _trust_notes(workspace, hosts))


def plan_hosts(
    workspace: Workspace,
    hosts: Sequence[Host],
    launcher: Sequence[str],
    *,
    server: bool,
    remove: bool,
    local: bool = False,
) -> Plan:
    """`local` puts Claude Code's hooks in the user's own settings, and writes no shared skill."""
    edits: list[Edit] = []
    wanted = None if remove else ServerOptions(launcher)

    def edit(host: Host, name: str, text: str) -> str:
        text = with_hooks(text, host, name, launcher, remove=remove)
        # Gemini CLI keeps its hooks and its servers in one file.
        is_shared = server and name == host.server_file
        return with_server(text, host, name, wanted) if is_shared else text

    for host in hosts:
        name = CLAUDE_LOCAL if local else host.hooks_file
        edits.append(text_edit(workspace.root, name, partial(edit, host, name)))
        if host.name == "claude" and not local:
            edits += local_copy(workspace, launcher, remove=remove)
        if server and name != host.server_file:
            edits.append(_server_edit(workspace, host, wanted))
    skills = {host.skills_folder for host in hosts if not local}
    if remove:
        skills -= {h.skills_folder for h in HOSTS.values() if h not in hosts and _has(workspace, h)}
    edits += [_skill_edit(workspace, name, remove=remove) for name in sorted(skills)]
    if remove:
        return Plan(edits)
    return Plan(edits, _trust_notes(workspace, hosts), [host.next_step for host in hosts])


def _skill_edit(workspace: Workspace, folder: str, *, remove: bool) -> Edit:
    """Its last line holds a digest of the rest, so that one that the user has edited is kept."""

    def signed(body: str) -> str:
        mark = f"`adrl install` updates this unless it is edited: {digest(body, 4)}"
        return f"{body}\n<!-- {mark} -->\n"

    def edit(text: str) -> str:
        if text and text != signed(text.rpartition("\n<!-- ")[0]):
            return text
        return "" if remove else signed(_SKILL.read_text("utf-8"))

    return text_edit(workspace.root, f"{folder}/adrl/SKILL.md", edit)


def _has(workspace: Workspace, host: Host) -> bool:
    with suppress(AdrlError):
        text = saved_text(workspace.root, host.hooks_file)
        return bool(installed_launcher(text, host, host.hooks_file))
    return False


def with_hooks(
    text: str, host: Host, name: str, launcher: Sequence[str] = (), *, remove: bool = False
) -> str:
    if host.name == "opencode":
        if text and not text.startswith(_MARK):
            raise unparsable(name, "adrl did not write it")
        words = as_arguments(launcher or installed_launcher(text, host, name) or ["adrl"])
        plugin = template("opencode-plugin.js").replace("%TOOLS%", json.dumps([*TOOLS["opencode"]]))
        return "" if remove else plugin.replace("%LAUNCHER%", json.dumps(words))

    def edit(settings: Settings) -> None:
        if remove:
            remove_hooks(settings, host, name)
        else:
            add_hooks(settings, host, name, launcher)

    return edited(text, name, edit, comments=host.takes_comments)


def installed_launcher(text: str, host: Host, name: str) -> list[str]:
    """How the hooks in a file start adrl. Empty if it has none."""
    if host.name != "opencode":
        return hook_launcher(parsed(text, name, comments=host.takes_comments), host, name)
    if found := _LAUNCHER.search(text):
        with suppress(ValueError):
            return [str(word) for word in json.loads(found[1])]
    return []


def _server_edit(workspace: Workspace, host: Host, options: ServerOptions | None) -> Edit:
    name = host.server_file_in(workspace.root)
    return text_edit(workspace.root, name, lambda text: with_server(text, host, name, options))


def _trust_notes(workspace: Workspace, hosts: Sequence[Host]) -> list[str]:
    problem = any(host.name == "codex" for host in hosts) and codex_trust_problem(workspace)
    return [f"{problem} {TRUST_CODEX}"] if problem else []
