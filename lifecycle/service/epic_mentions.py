"""A renumbered record in epics and their handoffs.

They are changed as text, and alike, so that a handoff still equals the layers that its epic fixed.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final
from urllib.parse import quote

from lifecycle.records.formats.parsed import Target
from lifecycle.records.session import Session
from lifecycle.service.epic_files import files_by_epic
from lifecycle.text.encoding import decode

# In a quoted YAML string, a word may follow an escaped line end.
_WORD: Final = r"(?:(?<![\w-])|(?<=\\n))(?:{})(?![\w-])"


def mend_epics(
    session: Session, old: Target, new: Target, means_it: Callable[[str, str], bool]
) -> Iterator[Path]:
    """`means_it` tells, from an epic's id and text, whether the bare id there is this record's."""
    if session.workspace.main() is not session.workspace:
        return
    old_path, new_path = str(old.path), str(new.path)
    deciding = {record.epic for record in session.catalog.of_epics()}
    for epic, files in files_by_epic(session.workspace).items():
        # An epic with no record here has not decided yet, or is about another folder.
        if epic not in deciding:
            continue
        found = {file: session.files.read(file) for file in files if file.is_file()}
        texts = {file: decode(data, str(file)) for file, data in found.items() if data}
        names = {old_path: new_path, quote(old_path): quote(new_path)}
        if means_it(epic, "".join(decoded.text for decoded in texts.values())):
            names[old.label] = new.id
        for file, decoded in texts.items():
            if (text := _replaced(decoded.text, names)) != decoded.text:
                session.files.write(file, decoded.encode(text))
                yield file


def _replaced(text: str, names: dict[str, str]) -> str:
    longest_first = sorted(names, key=len, reverse=True)
    pattern = _WORD.format("|".join(map(re.escape, longest_first)))
    return re.sub(pattern, lambda found: names[found[0]], text)
