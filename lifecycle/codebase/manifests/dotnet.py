"""The manifests of .NET."""

import re
from collections.abc import Iterator

from lifecycle.codebase.manifests.base import Dependency, Kind, kind_named, line_at, without


def xml_without_comments(text: str) -> str:
    """Raises `ValueError` if the XML is not well formed."""
    from xml.parsers import expat

    parser = expat.ParserCreate()
    # With a default handler, entities are not expanded.
    parser.DefaultHandler = lambda data: None
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return without(text, r"<!--.*?-->|<!\[CDATA\[.*?\]\]>")


def msbuild(text: str, path: str) -> Iterator[Dependency]:
    text = xml_without_comments(text)
    entry = r"<((?:Global)?PackageReference|PackageVersion|Reference|package)\s([^>]*)>"
    for found in re.finditer(entry, text):
        pairs = re.findall(r"""(\w+)\s*=\s*(["'])(.*?)\2""", found[2])
        fields = {key.lower(): value for key, _, value in pairs}
        is_tool = fields.get("privateassets", "").lower() == "all"
        kind: Kind = "dev" if is_tool else kind_named(path.rpartition("/")[2])
        line = line_at(text, found.start())
        for name in (fields.get("include") or fields.get("id") or "").split(";"):
            if name := name.partition(",")[0].strip():
                yield Dependency(name, "nuget", line, kind, fields.get("version", ""))


def paket(text: str, path: str) -> Iterator[Dependency]:
    for found in re.finditer(r"(?m)^[ \t]*nuget[ \t]+([\w.-]+)[ \t]*([^\n/]*)", text):
        yield Dependency(found[1], "nuget", line_at(text, found.start()), version=found[2].strip())
