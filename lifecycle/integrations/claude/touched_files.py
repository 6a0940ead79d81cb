"""The files that an event is about: a tool's, a prompt's `@file`, those that a command reads.

This runs before every shell command of the agent, so it imports next to nothing.
"""

import os
import re

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
FILE_TOOLS = ("Read", *EDIT_TOOLS)

_MOST_FILES = 20
_COMMAND_CHARS = 10_000
#: Commands that show or change the files that they are given.
_READERS = {
    *("cat", "bat", "head", "tail", "less", "more", "nl", "sed", "awk", "perl", "tee"),
    *("grep", "egrep", "rg", "diff", "jq", "yq", "type", "Get-Content"),
}
_MENTION = r'(?<![^\s("\'])@(?:"([^"\n]+)"|((?:\\ |[^\s#])+))'
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"


def files_in(payload: dict[str, object]) -> list[str]:
    """Absolute paths. A tool's own file need not exist yet; any other must."""
    folder = str(payload.get("cwd") or "")
    if payload.get("hook_event_name") == "UserPromptSubmit":
        paths = _mentioned(str(payload.get("prompt")), folder)
    elif (tool := payload.get("tool_name")) in FILE_TOOLS or tool == "Bash":
        paths = _used(str(tool), payload.get("tool_input") or {}, folder)
    else:
        return []
    return list(dict.fromkeys(map(os.path.abspath, paths)))[:_MOST_FILES]


def _used(tool: str, given: object, folder: str) -> list[str]:
    if not isinstance(given, dict):
        raise TypeError(f"The hook's `tool_input` is a {type(given).__name__}, not a dict.")
    if tool == "Bash":
        return _read_by(str(given.get("command")), os.path.join(folder, given.get("workdir") or ""))
    if tool == "apply_patch":
        names = [name.strip() for name in re.findall(_PATCHED, str(given.get("command")))]
    else:
        parts = [part for part in (given, *(given.get("edits") or ())) if isinstance(part, dict)]
        names = [part.get("file_path") or part.get("notebook_path") for part in parts]
    return [os.path.join(folder, name) for name in names if name]


def _mentioned(prompt: str, folder: str) -> list[str]:
    if "@" not in prompt:
        return []
    names = [quoted or bare.replace("\\ ", " ") for quoted, bare in re.findall(_MENTION, prompt)]
    # A mention may end a sentence.
    names = [each for name in names for each in (name, name.rstrip(".,;:!?)\"'"))]
    return [path for name in names if os.path.isfile(path := os.path.join(folder, name))]


def _read_by(command: str, folder: str) -> list[str]:
    command = command[:_COMMAND_CHARS]
    if ">" not in command and not any(reader in command for reader in _READERS):
        return []
    paths = []
    for words in _simple_commands(command):
        if words[0] == "cd" and words[1:]:
            folder = os.path.join(folder, words[-1])
        reads = os.path.basename(words[0]) in _READERS
        for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
            if reads or before in (">", ">>", "<"):
                paths += _matches(word, folder)
    return paths


def _simple_commands(command: str) -> list[list[str]]:
    import shlex

    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        # A here-document may hold a lone quote. What came before it still counts.
        pass
    return [words for words in commands if words]


def _matches(word: str, folder: str) -> list[str]:
    if os.path.isfile(path := os.path.join(folder, word)):
        return [path]
    if "*" not in word or "\0" in word:
        return []
    from glob import glob

    found = sorted(glob(word, root_dir=folder or None))[:_MOST_FILES]
    return [path for name in found if os.path.isfile(path := os.path.join(folder, name))]
