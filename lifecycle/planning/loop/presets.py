"""`adrl loop init`: a whole team of one coding agent, written into `.adrl.toml`."""

import json
import tomllib
from typing import Final, TypedDict

from lifecycle.core.epic.vocabulary import Role
from lifecycle.core.errors import BadInput
from lifecycle.planning.root_files import extended, write_root_files
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.files import decode
from lifecycle.project.workspace import Workspace

_FOLLOW: Final = "Follow the prompt in the JSON brief on standard input."
_CLAUDE: Final = ["claude", "-p", _FOLLOW, "--output-format", "json"]
# A login shell may reset the PATH, and so lose `adrl`.
_CODEX: Final = [
    "codex",
    "exec",
    _FOLLOW,
    "--json",
    "--sandbox",
    "workspace-write",
    "-c",
    "allow_login_shell=false",
]
_ADRL: Final = [f"Bash(adrl {name}:*)" for name in ("epic", "list", "show", "search", "context")]
# Epics and handoffs are in the main work tree. Codex keeps a git folder read-only unless named.
_ROOT: Final = ["--add-dir", "{root}"]
_GIT: Final = ["--add-dir", "{git}"]

COMMANDS: Final = {
    "claude": {
        Role.PLANNER: [*_CLAUDE, "--allowedTools", *_ADRL],
        Role.IMPLEMENTER: [
            *_CLAUDE,
            *_ROOT,
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash",
        ],
        Role.REVIEWER: [*_CLAUDE, *_ROOT, "--allowedTools", "Bash"],
        Role.RELEASER: [*_CLAUDE, "--allowedTools", "Bash"],
    },
    "codex": {
        Role.PLANNER: _CODEX,
        Role.IMPLEMENTER: [*_CODEX, *_ROOT, *_GIT, "--add-dir", "{cwd_git}"],
        Role.REVIEWER: [*_CODEX, *_ROOT],
        Role.RELEASER: [*_CODEX, *_GIT],
    },
}
_WORKTREE: Final = "worktrees/epic-{epic}"
_PLACES: Final[dict[Role, dict[str, object]]] = {
    Role.IMPLEMENTER: {
        "cwd": _WORKTREE,
        "setup": ["git", "worktree", "add", "-b", "feat/epic-{epic}", _WORKTREE],
    },
    Role.REVIEWER: {"cwd": _WORKTREE},
}
_IGNORED: Final = "/worktrees/"


class Initialised(TypedDict):
    agent: str
    #: The roles that were given a command. Those that had one keep it.
    roles: list[str]
    config: str
    files: list[str]
    changed: bool


def init_team(workspace: Workspace, agent: str, *, dry_run: bool = False) -> Initialised:
    workspace = workspace.main()
    if workspace.git is None:
        message = f"The team works in git worktrees, and {workspace.root} is not in a repository."
        raise BadInput("bad_usage", message, "Run `git init`, and commit something.")
    present = workspace.config.section("loop").section("roles").values
    roles = [role for role in Role if role not in present]
    config = "\n".join(_table(role, COMMANDS[agent][role]) for role in roles)
    additions = {CONFIG_NAME: config, ".gitignore": f"{_IGNORED}\n"}
    files = {name: extended(workspace, name, text) for name, text in additions.items()}
    try:
        tomllib.loads(decode(files[CONFIG_NAME] or b"", CONFIG_NAME).text)
    except tomllib.TOMLDecodeError:
        message = f"{CONFIG_NAME} gives `loop` as an inline table, which nothing can be added to."
        raise BadInput("bad_config", message, "Write it as [loop.roles.ROLE] tables.") from None
    written = write_root_files(workspace, files, dry_run=dry_run)
    return {
        "agent": agent,
        "roles": [role.value for role in roles],
        "config": config,
        "files": written,
        "changed": bool(written),
    }


def _table(role: Role, command: list[str]) -> str:
    values = {"command": command, **_PLACES.get(role, {})}
    return f"[loop.roles.{role}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items())
