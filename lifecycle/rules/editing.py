"""Putting rules into a record's file, and taking them out.

They go at the end of the trailing section, which every writer keeps as it finds it.
"""

from collections.abc import Sequence

from lifecycle.core.errors import AdrlError
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.trailer import TrailerWriter, read_trailer
from lifecycle.records.formats.write.splicing import remove_lines
from lifecycle.rules.written import Rule, RuleLine, rule_lines
from lifecycle.text.encoding import decode


class RecordText:
    def __init__(self, data: bytes, path: str) -> None:
        self._path = path
        self._decoded = decode(data, path)
        self._lines = self._decoded.text.split("\n")
        self._rules = list(rule_lines(self._lines, path))

    def has(self, rule: Rule, *, exactly: bool) -> bool:
        return any(each.rule == rule if exactly else _is(each, rule) for each in self._rules)

    def with_rules(self, rules: Sequence[Rule]) -> bytes:
        """The file must have its trailing section."""
        document = Page(self._lines, self._path).document
        trailer = document.trailers[-1]
        end = document.filled(trailer.start, trailer.stop).stop
        writer = TrailerWriter(document, self._decoded.can_hold)
        bullet = read_trailer(document).bullet
        added = [
            f"{bullet} {rule.as_text(lambda text: writer.value(text, True))}" for rule in rules
        ]
        gap = [] if any(each.lines.stop == end for each in self._rules) else [""]
        data = self._encoded([*self._lines[:end], *gap, *added, *self._lines[end:]])
        written = RecordText(data, self._path)
        if not all(written.has(rule, exactly=True) for rule in rules):
            raise AdrlError(
                "cannot_write_faithfully",
                f"{self._path} would not read back with its new rule, so it was left alone.",
                "Add the rule by hand, and please report the file as a bug.",
            )
        return data

    def without_rules(self, rules: Sequence[Rule]) -> bytes:
        lines = self._lines
        for each in reversed(self._rules):
            if any(_is(each, rule) for rule in rules):
                lines = remove_lines(lines, each.lines)
        return self._encoded(lines)

    def _encoded(self, lines: list[str]) -> bytes:
        return self._decoded.encode("\n".join(lines))


def _is(line: RuleLine, rule: Rule) -> bool:
    return (
        line.rule is not None and line.rule._replace(paths=rule.paths and line.rule.paths) == rule
    )
