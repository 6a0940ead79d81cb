"""The agent hosts that adrl can be installed for, and the command by which they start it."""

import os
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.install.edits import template
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

CLAUDE_LOCAL: Final = ".claude/settings.local.json"
TRUST_CODEX: Final = "Start `codex` here, and choose to trust the project."

_PLAIN: Final = re.compile(r"[\w@%+=:,./-]+")
_SHELL_SYNTAX: Final = re.compile(r"\$\(|&&|[`;|<>]")
_VARIABLE: Final = re.compile(r"\$\{?[A-Za-z_]")


class Host(NamedTuple):
    name: str
    title: str
    #: If any of these exists, the project uses the host.
    signs: list[str]
    #: What the user must do before the host reads these files.
    next_step: str
    server_file: str
    hooks_file: str
    skills_folder: str = ".agents/skills"
    #: Whether the host reads JSON with comments.
    takes_comments: bool = False
    #: The key of the table of servers, what a new entry starts with, and what every entry needs.
    server_key: str = "mcpServers"
    server_entry: Mapping[str, object] = {}
    server_needs: Mapping[str, object] = {}
    #: The keys that the hooks' file needs beside `hooks`.
    hooks_header: Mapping[str, object] = {}
    #: Whether hooks stand in groups that share a matcher.
    has_groups: bool = True
    #: The `timeout` and any `matcher` of each event that adrl answers.
    events: Mapping[str, Mapping[str, object]] = {}

    def server_file_in(self, root: Path) -> str:
        with_comments = f"{self.server_file}c"
        is_preferred = self.name == "opencode" and (root / with_comments).exists()
        return with_comments if is_preferred else self.server_file


HOSTS: Final = {
    name: Host(name, **values) for name, values in tomllib.loads(template("hosts.toml")).items()
}


def hosts_in_use(workspace: Workspace, *always: str) -> list[Host]:
    """The hosts that the project shows signs of, and those that are named."""
    return [
        host
        for host in HOSTS.values()
        if host.name in always or any((workspace.root / sign).exists() for sign in host.signs)
    ]


def codex_trust_problem(workspace: Workspace) -> str:
    """Empty if the user's own Codex config trusts the project."""
    config = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "config.toml")
    git = workspace.git
    places = [workspace.root, *([git.top, git.main_top] if git else [])]
    with suppress(BadInput, tomllib.TOMLDecodeError, AttributeError):
        projects = tomllib.loads(read_text(config)).get("projects", {})
        levels = {os.path.realpath(place): entry for place, entry in projects.items()}
        entries = [levels[str(place)] for place in places if str(place) in levels]
        if entries and entries[0].get("trust_level") == "trusted":
            return ""
    return "Codex ignores .codex/ in a project that it does not trust, and does not trust this one."


class ShellText(str):
    """A launcher that only a shell can read, such as `cd tools && uv run adrl`."""


def launcher_words(text: str) -> list[str]:
    """The path of an existing program stays one word, even with spaces and without quotes."""
    pieces = text.strip().split(" ")
    for count in range(len(pieces), 0, -1):
        if os.path.isfile(os.path.expanduser(path := " ".join(pieces[:count]))):
            return [path, *_split(" ".join(pieces[count:]))]
    return [ShellText(text)] if _SHELL_SYNTAX.search(text) else _split(text) or ["adrl"]


def shell_line(words: Sequence[str]) -> str:
    """Quoted so that only `~` and variables, such as $CLAUDE_PROJECT_DIR, are expanded."""
    return " ".join(map(_quoted, words))


def as_arguments(words: Sequence[str]) -> list[str]:
    """For a host that starts the command without a shell."""
    if any(isinstance(word, ShellText) for word in words) or re.match(r"\w+=", words[0]):
        return ["sh", "-c", f'{shell_line(words)} "$@"', "sh"]
    return [os.path.expanduser(word) for word in words]


def _split(text: str) -> list[str]:
    try:
        # Doubled, so that a Windows path keeps its backslashes.
        return shlex.split(re.sub(r"\\(?! )", r"\\\\", text) if "'" not in text else text)
    except ValueError as error:
        message = f"The command {text!r} cannot be read: {error}."
        raise BadInput("bad_input", message, 'For example: --command "uv run adrl"') from None


def _quoted(word: str) -> str:
    if isinstance(word, ShellText) or _PLAIN.fullmatch(word):
        return word
    if word.startswith("~/"):
        return f"~/{_quoted(word[2:])}"
    if _VARIABLE.search(word):
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
    return shlex.quote(word)
