"""Plans the installation for an agent host: its hooks, its MCP server, or both.

From there Claude Code does not read the shared settings at the repository's top, but does read the
local ones. It runs a hook once if both files hold the same command.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.hooks.entry import TOOLS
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
from lifecycle.install.hosts import CLAUDE_LOCAL, HOSTS, Host, as_arguments, codex_trust_problem
from lifecycle.install.mcp import ServerOptions, with_server
from lifecycle.project.repository import Repository, run_git
from lifecycle.project.workspace import Workspace

_MARK: Final = "// Written by `adrl install opencode`"
_LAUNCHER: Final = re.compile(r"^const LAUNCHER = (\[.*\]);?$", re.MULTILINE)

_CLAUDE: Final = HOSTS["claude"]
_SHARED: Final = _CLAUDE.hooks_file

_GUARDKIT_RULE: Final = """\
# Architecture decisions in GuardKit commands

This project keeps its architecture decisions as ADRs, with `adrl`. It passes over answers that
are not decisions, and a repeated call adds nothing, so there is no need to judge first.

| Command | When | Run |
| --- | --- | --- |
| `/feature-plan`, `/task-review` | Before weighing options | `adrl search "TOPIC"` |
| `/task-work` | Before planning | `adrl context PATH...` for the files that will change |
| `/feature-plan`, `/task-work` | Once clarifications are saved | `adrl capture --from TASK_FILE` |
| `/task-review` | Once the checkpoint's decision is saved | `adrl capture --from TASK_FILE` |

For an answer that is not saved in a task file, or to keep a reason that the file leaves out, give
the user's own words on standard input, so that the shell does not read them:

```sh
adrl capture --input - <<'END'
{"question": "...", "answer": "...", "task": "TASK-ID", "feature": "FEAT-ID"}
END
```

Add `--proposed` for a default that the user did not choose, and for a choice of your own.
Tell the user the id of each new record. If `adrl` fails, say so and carry on with the command.
"""
_AGENTS_SECTION: Final = """\
## Architecture decisions

This project keeps its decisions as ADRs, with `adrl`. Accepted records bind your work.

- Before changing files, run `adrl context PATH...`.
- Before choosing a design, run `adrl search "TOPIC"`.
- After changing files, run `adrl enforce`, and fix what it reports.
- Propose a decision with `adrl new "TITLE" --decision "WHAT" --rationale "WHY" --actor agent`.
  Leave accepting and retiring records to the user.
"""

TRUST_CODEX: Final = "Start `codex` here, and choose to trust the project."
_REVIEW_HOOKS: Final = "Codex runs a new or changed hook only once you have trusted it in `/hooks`."


def with_plugin(text: str, name: str, launcher: Sequence[str] = (), *, remove: bool) -> str:
    if text and not text.startswith(_MARK):
        raise unparsable(name, "adrl did not write it")
    if remove:
        return ""
    words = as_arguments(launcher or plugin_launcher(text) or ["adrl"])
    plugin = template("opencode-plugin.js").replace("%TOOLS%", json.dumps([*TOOLS["opencode"]]))
    return plugin.replace("%LAUNCHER%", json.dumps(words))


def plugin_launcher(text: str) -> list[str]:
    """How the plugin starts adrl. Empty if there is no plugin."""
    if found := _LAUNCHER.search(text):
        with suppress(ValueError):
            return [str(word) for word in json.loads(found[1])]
    return []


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


class Section(NamedTuple):
    #: The `adrl install` command that writes it.
    target: str
    file: str
    text: str

    def is_in(self, text: str) -> bool:
        return f"<!-- adrl:{self.target} " in text


# GuardKit's commands are shared by all of a user's projects, and replaced on each upgrade.
GUARDKIT: Final = Section("guardkit", ".claude/rules/adrl.md", _GUARDKIT_RULE)
AGENTS: Final = Section("agents", "AGENTS.md", _AGENTS_SECTION)


def section_edit(workspace: Workspace, section: Section, *, remove: bool = False) -> Edit:
    mark = f"<!-- adrl:{section.target} "
    begin = f"{mark}begin. `adrl install {section.target}` rewrites this block. -->"
    block = "" if remove else f"{begin}\n{section.text}{mark}end -->\n"

    def edit(text: str) -> str:
        found = re.search(rf"{mark}begin\b.*?{mark}end -->\n?", text, re.DOTALL)
        if text.count(mark) != (2 if found else 0):
            raise unparsable(section.file, "adrl's begin and end markers do not pair up")
        if found:
            above, below = text[: found.start()], text[found.end() :]
            return (above.removesuffix("\n") if remove and not below else above) + block + below
        return f"{text}\n{block}" if text and block else text + block

    return text_edit(workspace.root, section.file, edit)


def plan_server(
    workspace: Workspace, hosts: Sequence[Host], options: ServerOptions, *, remove: bool = False
) -> Plan:
    edits = [_server_edit(workspace, host, None if remove else options) for host in hosts]
    return Plan(edits, [] if remove else _trust_notes(workspace, hosts))


def plan_host(
    workspace: Workspace,
    host: Host,
    options: ServerOptions,
    *,
    server: bool = False,
    local: bool = False,
    remove: bool = False,
) -> Plan:
    """`local` puts Claude Code's hooks in the user's own settings alone."""
    name, launcher = CLAUDE_LOCAL if local else host.hooks_file, options.launcher
    wanted = None if remove else options
    shares_file = server and name == host.server_file

    def edit(text: str) -> str:
        text = with_hooks(text, host, name, launcher, remove=remove)
        return with_server(text, host, name, wanted) if shares_file else text

    if name:
        edits = [text_edit(workspace.root, name, edit)]
    else:
        edits = [section_edit(workspace, AGENTS, remove=remove)]
    is_new = edits[0].action != "unchanged"
    if host.name == "claude" and not local:
        edits += local_copy(workspace, launcher, remove=remove)
    if server and not shares_file:
        edits.append(_server_edit(workspace, host, wanted))
    review = [_REVIEW_HOOKS] if host.name == "codex" and is_new else []
    return Plan(edits, [] if remove else _trust_notes(workspace, [host]) + review)


def with_hooks(
    text: str, host: Host, name: str, launcher: Sequence[str] = (), *, remove: bool = False
) -> str:
    if host.name == "opencode":
        return with_plugin(text, name, launcher, remove=remove)

    def edit(settings: Settings) -> None:
        if remove:
            remove_hooks(settings, host, name)
        else:
            add_hooks(settings, host, name, launcher)

    return edited(text, name, edit, comments=host.takes_comments)


def installed_launcher(text: str, host: Host, name: str) -> list[str]:
    """How the hooks in a file start adrl. Empty if it has none."""
    if host.name == "opencode":
        return plugin_launcher(text)
    return hook_launcher(parsed(text, name, comments=host.takes_comments), host, name)


def _server_edit(workspace: Workspace, host: Host, options: ServerOptions | None) -> Edit:
    name = host.server_file_in(workspace.root)
    return text_edit(workspace.root, name, lambda text: with_server(text, host, name, options))


def _trust_notes(workspace: Workspace, hosts: Sequence[Host]) -> list[str]:
    problem = any(host.name == "codex" for host in hosts) and codex_trust_problem(workspace)
    return [f"{problem} {TRUST_CODEX}"] if problem else []
