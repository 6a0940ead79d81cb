"""What an installer plans to do to a file. Planning writes nothing, so a dry run is the plan."""

import errno
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.project.files import decode, read_if_there, within, write_atomically, writing_files
from lifecycle.project.repository import require_checked_out

BEGIN: Final = "# adrl: begin"
END: Final = "# adrl: end"
#: Our lines in a file that is the user's.
BLOCK: Final = re.compile(rf"^ *{BEGIN}\n.*?^ *{END}$\n?", re.MULTILINE | re.DOTALL)

Settings = dict[str, Any]

_DECODER: Final = json.JSONDecoder()
_STRING: Final = r'"(?:[^"\\\n]|\\.)*"?'
_COMMENT: Final = re.compile(rf"{_STRING}|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA: Final = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


class Edit(NamedTuple):
    path: Path
    #: None stands for no file.
    before: bytes | None = None
    after: bytes | None = None
    is_executable: bool = False
    #: For a move, the file that goes to `path`.
    source: Path | None = None
    #: These go with the file, innermost first, if it was all that they held.
    folders: Sequence[Path] = ()

    @property
    def action(self) -> str:
        if self.source:
            return "moved"
        if self.before == self.after:
            return "unchanged"
        return "removed" if self.after is None else "created" if self.before is None else "updated"


class Plan(NamedTuple):
    edits: Sequence[Edit]
    #: What will keep it from working.
    notes: Sequence[str] = ()
    #: What is left for the user to do.
    next_steps: Sequence[str] = ()


def unparsable(name: str, problem: object) -> BadInput:
    return BadInput(
        "bad_settings",
        f"{name} cannot be merged into: {problem}.",
        "Nothing was changed. Correct the file and retry.",
    )


def template(name: str) -> str:
    return (Path(__file__).parent / "templates" / name).read_text("utf-8")


def saved_text(root: Path, name: str) -> str:
    """Empty if there is no such file."""
    return decode(read_if_there(within(root / name, root), BadInput) or b"", name).text


def text_edit(root: Path, name: str, edit: Callable[[str], str]) -> Edit:
    """`edit` is given the file's text, empty if there is none. An empty result removes the file.

    The file keeps its encoding and line ends.
    """
    path = within(root / name, root)
    require_checked_out(path)
    before = read_if_there(path, BadInput)
    saved = decode(before or b"", name)
    text = edit(saved.text)
    if text == saved.text:
        return Edit(path, before, before)
    if text:
        return Edit(path, before, saved.encode(text))
    if path != root / name:
        # Deleting what a symbolic link leads to would break the link.
        empty = "{}\n" if name.endswith((".json", ".jsonc")) else ""
        return Edit(path, before, saved.encode(empty))
    return Edit(path, before, None, folders=path.parents[: name.count("/")])


def apply(edits: Sequence[Edit]) -> None:
    wanted = [edit for edit in edits if edit.action != "unchanged"]
    with writing_files():
        for edit in wanted:
            if edit.before is not None and not os.access(edit.path, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only", str(edit.path))
        for edit in wanted:
            _carry_out(edit)


def _carry_out(edit: Edit) -> None:
    if edit.source:
        edit.source.replace(edit.path)
    elif edit.after is None:
        edit.path.unlink()
        with suppress(OSError):
            for folder in edit.folders:
                folder.rmdir()
    else:
        write_atomically(edit.path, edit.after)
        if edit.is_executable:
            edit.path.chmod(edit.path.stat().st_mode | 0o111)


class _Member(NamedTuple):
    #: The white space and comments before it.
    lead: str
    key: str | None
    #: The key and its colon as written; empty in an array.
    label: str
    text: str
    value: Any


def edited(
    text: str, name: str, edit: Callable[[Settings], None], *, comments: bool = False
) -> str:
    """The text after `edit` has changed the settings in place. Empty if it left nothing."""
    old, new = (parsed(text, name, comments=comments) for _ in range(2))
    edit(new)
    if new == old:
        return text
    if not new and _plain(text) == text:
        return ""
    indent = re.search(r"\n([ \t]+)\S", text)
    start, end = _plain(text).find("{"), _plain(text).rfind("}") + 1
    body = _rewritten(text[max(start, 0) : end], old, new, "", indent[1] if indent else "  ")
    result = text[:start] + body + text[end:] if end else f"{text.lstrip()}{body}\n"
    if _comments(result) != _comments(text) or parsed(result, name, comments=comments) != new:
        raise unparsable(name, "a comment stands in or right above what would change")
    return result


def table_at(settings: Settings, key: str, name: str) -> Settings:
    table = settings.get(key, {})
    if not isinstance(table, dict):
        raise unparsable(name, f"`{key}` is not an object")
    return table


def put(settings: Settings, key: str, value: object, *, was_filled: bool) -> None:
    """Set a container, or drop it if taking our entry out has left it empty."""
    if value:
        settings[key] = value
    elif was_filled:
        del settings[key]


def parsed(text: str, name: str, *, comments: bool = False) -> Settings:
    def unique(pairs: list[tuple[str, Any]]) -> Settings:
        if len(table := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return table

    text = _plain(text) if comments else text
    try:
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise unparsable(name, f"it is not valid JSON at line {error.lineno}") from None
    except (ValueError, RecursionError) as error:
        raise unparsable(name, error) from None
    if not isinstance(settings, dict):
        raise unparsable(name, "it does not hold a JSON object")
    return settings


def _plain(text: str) -> str:
    """With spaces in place of comments and trailing commas, so that all else keeps its position."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r".", " ", found[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def _comments(text: str) -> list[str]:
    return [found for found in _COMMENT.findall(text) if found[0] != '"']


def _rewritten(text: str, old: Any, new: Any, margin: str, indent: str) -> str:
    if old == new:
        return text
    if not (type(old) is type(new) and isinstance(new, dict | list) and text):
        return _dumped(new, margin, indent)
    members = _members(text) if old else []
    # What follows the last member: white space, comments, a trailing comma.
    closing = text[len(_plain(text)[:-1].rstrip()) :]
    if not (old and new) and not _comments(closing):
        return _dumped(new, margin, indent)
    lead = _lead(members) if members else f"\n{margin}{indent}"
    inner = lead.rpartition("\n")[2]
    parts = []
    for key, value in new.items() if isinstance(new, dict) else ((None, item) for item in new):
        same = (m for m in members if m.key == key and (key is not None or m.value == value))
        if kept := next(same, None):
            rewritten = _rewritten(kept.text, kept.value, value, inner, indent)
            parts.append(kept.lead + kept.label + rewritten)
        else:
            label = "" if key is None else f"{json.dumps(key)}: "
            parts.append(lead + label + _dumped(value, inner, indent if "\n" in lead else None))
    return text[0] + ",".join(parts) + (closing if parts else closing.removeprefix(","))


def _lead(members: list[_Member]) -> str:
    """The white space to put before a new member."""
    lead = members[-1].lead if len(members) > 1 else members[0].lead or " "
    _, line_end, margin = _plain(lead).rpartition("\n")
    return line_end + margin


def _dumped(value: object, margin: str, indent: str | None) -> str:
    return json.dumps(value, indent=indent).replace("\n", f"\n{margin}")


def _members(text: str) -> list[_Member]:
    """Of an object or array that is valid and not empty."""
    members, plain = [], _plain(text)
    position = 0
    while position < len(text) - 1:
        start = value_start = _next_token(plain, position + 1)
        key = None
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _next_token(plain, plain.index(":", key_end) + 1)
        value, end = _DECODER.raw_decode(plain, value_start)
        lead, label = text[position + 1 : start], text[start:value_start]
        members.append(_Member(lead, key, label, text[value_start:end], value))
        position = _next_token(plain, end)
    return members


def _next_token(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip())
