"""The YAML in which epics and the debt register are kept."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import yaml

from lifecycle.core.epic.model import FORMAT_VERSION, DebtRegister, Epic
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.core.validation import Model, validated
from lifecycle.formats.yaml import load_yaml
from lifecycle.project.files import decode, read_if_there
from lifecycle.project.guard import guarded
from lifecycle.project.workspace import Workspace

DEFAULT_FOLDER: Final = "docs/epics"
DEFAULT_HANDOFF: Final = "TODO-{epic}.md"
SUFFIX: Final = ".yaml"
# No epic's id starts with an underscore.
DEBT_REGISTER: Final = "_debt.yaml"

# Users' text is always indented or escaped, so it cannot start a line with one.
CONFLICT_MARKER: Final = re.compile(r"^(?:<{7,}|>{7,})(?: |$)", re.MULTILINE)
_HEADER: Final = (
    "# Change this with `adrl epic`, which rewrites the file and moves comments here.\n"
)
# Written even at their defaults, for whoever reads the file without adrl.
_ALWAYS: Final = ("state", "lane", "order")

if TYPE_CHECKING:
    _SafeDumper = yaml.SafeDumper
else:
    _SafeDumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Outside double quotes, YAML takes U+0085 and U+2028 for line ends and folds them.
        needs_escapes = not text.replace("\n", "").isprintable()
        style = '"' if needs_escapes else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def folder_of(workspace: Workspace) -> Path:
    return workspace.path(workspace.config.section("epics").text("folder", DEFAULT_FOLDER))


def files_by_epic(workspace: Workspace) -> dict[str, tuple[Path, Path]]:
    """Each epic's own file and its handoff, which need not exist."""
    folder = folder_of(workspace)
    handoff = workspace.config.section("epics").text("handoff", DEFAULT_HANDOFF)
    return {
        name: (folder / f"{name}{SUFFIX}", workspace.path(handoff.replace("{epic}", name)))
        for name in epic_ids(folder)
    }


def epic_ids(folder: Path) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        message = f"Cannot list {folder}: {error.strerror}."
        hint = "Check it, or set `folder` under [epics] in .adrl.toml."
        raise AdrlError("unreadable_file", message, hint) from None
    return [n.removesuffix(SUFFIX) for n in names if n.endswith(SUFFIX) and n[0] not in "._"]


def read(file: Path, root: Path, source: str) -> bytes:
    """A file whose folder has passed the path guard, so only a link needs to be checked again."""
    real = guarded(file, root, reading=True) if file.is_symlink() else file
    if not real.is_file():
        raise BadInput("bad_epic_file", f"{source} is not a file.", "Remove it.")
    return read_if_there(real) or b""


def check_named(epic: Epic, epic_id: str, source: str) -> None:
    if checked_id(epic.id) != epic_id:
        message = f"{source} holds the epic {epic.id}."
        raise BadInput("bad_epic_file", message, f"Name it {epic.id}.yaml, or remove it.")


def check_merged(text: str, source: str) -> None:
    if marker := CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise BadInput(
            "bad_yaml",
            f"{source} has a merge conflict at line {line}.",
            "During the merge, `adrl epic merge` joins what each side added.",
        )


def parse(model: type[Model], data: bytes, source: str) -> Model:
    text = decode(data, source).text
    check_merged(text, source)
    values = load_yaml(text, source)
    version = str(values.pop("version", "")) if isinstance(values, dict) else ""
    if not version.isdecimal() or len(version) > 9:
        raise BadInput(
            "bad_epic_file",
            f"{source} has no format `version`, so it is not a file of `adrl epic`.",
            "Restore it from git, move it away, or set `folder` under [epics] in .adrl.toml.",
        )
    if int(version) > FORMAT_VERSION:
        raise BadInput(
            "newer_format",
            f"{source} has version {version}; this adrl reads up to {FORMAT_VERSION}.",
            "Upgrade adr-lifecycle.",
        )
    try:
        return validated(model, values, source, "bad_epic_file")
    except BadInput as error:
        error.hint = "Correct the file, or restore it from git."
        raise


def render(stored: Epic | DebtRegister, previous: bytes | None, source: str) -> bytes:
    """With the line ends of the previous file."""
    full = stored.model_dump(mode="json")
    brief = stored.model_dump(mode="json", exclude_defaults=True)
    kept = {name: brief.get(name, full[name]) for name in full if name in brief or name in _ALWAYS}
    values = {"version": FORMAT_VERSION if isinstance(stored, Epic) else 1} | kept
    saved = decode(previous or b"", source)
    text = "".join([_HEADER, *_comments(saved.text)]) + yaml.dump(
        values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100
    )
    # A file past the reader's limits must be refused now, not on every later command.
    load_yaml(text, source)
    return text.replace("\n", saved.newline).encode()


def _comments(text: str) -> Iterator[str]:
    """What people wrote between the values, a line each."""
    end = 0
    for token in yaml.scan(text) if text.count("#") > text.startswith(_HEADER) else ():
        for comment in re.findall("#.*", text[end : token.start_mark.index]):
            if not comment.startswith(_HEADER[:31]):
                yield f"{comment}\n"
        end = max(end, token.end_mark.index)
