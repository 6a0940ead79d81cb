"""Markdown and MDX."""

import re
from collections.abc import Sequence

from lifecycle.records.formats.markups.base import Markup
from lifecycle.text.markdown import Outline, scan


class Markdown(Markup):
    suffix = ".md"
    comment_marks = ("<!-- ", " -->")
    code_marks = ("`", "`")
    active_text = re.compile(r"[<*\\{]|\]\(|&#?\w+;|~~|(?<![^\W_])_")
    item_marker = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])(?: +|\t|$)")
    definition_opener = ("[", "*[", " [")
    definition = r"\[\^[^\]]+\]:|\*\[[^\]]+\]:| *\[[^\]]+\]:\s*+(?:<.*>|\S*+)\s*+(?:[\"'(].*)?$"

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        return scan(lines, start)

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        if level <= min(len(peers), 2) and len(peers[level - 1]) == 2:
            return [text, "=-"[level - 1] * max(len(text), 3)]
        return [f"{'#' * min(level, 6)} {text}"]

    def link(self, label: str, address: str) -> str:
        return f"[{label}]({address})"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
        fence = "`" * max(3, longest + 1)
        return [f"{fence}text", *lines, fence]


class Mdx(Markdown):
    suffix = ".mdx"
    comment_marks = ("{/* ", " */}")
