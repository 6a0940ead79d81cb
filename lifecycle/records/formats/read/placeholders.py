"""Text that only holds the place of what someone has yet to write."""

import re
from typing import Final

from lifecycle.records.formats.read.vocabulary import fold

_LONGEST: Final = 400
_STUBS: Final = frozenset(
    {"tbd", "t b d", "tba", "tbc", "todo", "to do", "wip", "pending", "n a", "none", "none yet"}
    | {"undecided", "open", "xxx", "placeholder", "coming soon", "not decided", "not yet decided"}
    | {
        "not decided yet",
        "no decision yet",
        "decision pending",
        "offen",
        "a definir",
        "未定",
        "待定",
    }
    | {f"to be {word}" for word in ("decided", "determined", "confirmed", "defined", "written")}
)
#: How the guidance in the common templates begins.
_PROMPTS: Final = (
    *("what is the change that we", "the change that we re proposing", "lorem ipsum"),
    *("this section describes our response", "describe the decision", "describe here"),
    *("describe your decision", "state the decision", "decision goes here", "what did we decide"),
)
_SLOT: Final = r"""\{\{?[^{}"]*\}\}?|\[[^\[\]]*\]|<[^<>=:]*>|(?:TODO|TBD|FIXME)[*_]*\s*[:(–—-].*"""


def is_stub(text: str) -> bool:
    if len(text) > _LONGEST or "\n\n" in text:
        return False
    bare, words = text.strip("*_`>- .\n"), fold(text)
    if not any(map(str.isalnum, text)) or (words in _STUBS and not any(map(str.isdigit, text))):
        return True
    bare += ">" if bare.startswith("<") else ""
    may_be_slot = bare.startswith(("{", "[", "<", "TODO", "TBD", "FIXME"))
    return words.startswith(_PROMPTS) or bool(may_be_slot and re.fullmatch(_SLOT, bare))
