"""Rules, written by hand, that cannot be applied."""

from collections.abc import Iterator

from lifecycle.project.files import read_text
from lifecycle.records.catalog import Catalog
from lifecycle.rules.written import rule_lines
from lifecycle.service.check.finding import Finding


def bad_rules(catalog: Catalog) -> Iterator[Finding]:
    paths = catalog.map_contents(lambda fields, text: "orbid" in text and fields["path"])
    for path in filter(None, paths):
        for line in rule_lines(read_text(catalog.file(str(path))).split("\n"), str(path)):
            if line.problem:
                remedy = "Correct it, or delete it and use `adrl rule add`."
                yield Finding(
                    str(path), line.lines.start + 1, "bad_rule", "error", line.problem, remedy
                )
