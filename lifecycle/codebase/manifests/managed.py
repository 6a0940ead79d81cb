"""The manifests of Maven, Gradle, sbt, Clojure and .NET. JVM names are `group:artifact`."""

import re
from collections.abc import Iterator

from lifecycle.codebase.manifests.base import (
    SLASHES,
    Dependency,
    Kind,
    Toml,
    kind_named,
    line_at,
    table,
    version_in,
    without,
    without_comments,
)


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


def pom(text: str, path: str) -> Iterator[Dependency]:
    text = without(xml_without_comments(text), r"<exclusions>.*?</exclusions>")
    managed = [m.span() for m in re.finditer(r"(?s)<(\w+Management)>.*?</\1>", text)]
    # A plugin's own fields end where its nested elements begin.
    entry = r"(?s)<(dependency|plugin|parent)>(.*?)(?=</\1>|<dependencies>|<configuration>)"
    for found in re.finditer(entry, text):
        fields = dict(re.findall(r"<(\w+)>\s*([^<\s]*)\s*</", found[2]))
        if "artifactId" not in fields:
            continue
        kind: Kind = "dev" if found[1] == "plugin" or fields.get("scope") == "test" else "direct"
        if any(start <= found.start() < end for start, end in managed):
            kind = "indirect"
        name = f"{fields.get('groupId', 'org.apache.maven.plugins')}:{fields['artifactId']}"
        line = line_at(text, text.find("<artifactId>", found.start()))
        yield Dependency(name, "maven", line, kind, fields.get("version", ""))


def gradle(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, SLASHES)
    coordinates = (
        r"""["']([A-Za-z][\w.-]*):([A-Za-z][\w.${}-]*)(?::([^"'\n]*))?["']"""
        r"""|\bgroup\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["']"""
        r"""|\(\s*"(\w+\.[\w.-]+)"\s*,\s*"([\w.-]+)"\s*,\s*"\d"""
    )
    for found in re.finditer(coordinates, text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if re.search(r"exclude|substitute|include|project|[dD]ependsOn|[tT]ask|print", before):
            continue
        kind: Kind = "dev" if re.search(r"(?i)test|classpath|debug", before) else "direct"
        kind = "indirect" if re.search(r"\bforce\b|[pP]latform|mavenBom", before) else kind
        name = ":".join(part for part in found.group(1, 2, 4, 5, 6, 7) if part)
        yield Dependency(name, "maven", line_at(text, found.start()), kind, found[3] or "")
    for found in re.finditer(r"""\bid[\s(]+["']([\w.-]+)["']""", text):
        yield Dependency(found[1], "maven", line_at(text, found.start()), "dev")


def version_catalog(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    for alias, value in table(toml.data, "libraries").items():
        entry = table(value)
        written = entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
        parts = str(written if entry else value).split(":")
        version = "".join(parts[2:3]) or version_in(entry)
        line = toml.line_of("libraries", alias)
        yield Dependency(":".join(parts[:2]), "maven", line, "direct", version)
    for alias, value in table(toml.data, "plugins").items():
        name = str(table(value).get("id", value)).partition(":")[0]
        yield Dependency(name, "maven", toml.line_of("plugins", alias), "dev")


def sbt(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, SLASHES)
    declared = r'"([\w.-]+)"\s*%{1,3}\s*"([\w.-]+)"(?:\s*%\s*"?([\w.-]+)"?)?(\s*%\s*"?[Tt]est)?'
    for found in re.finditer(declared, text):
        kind: Kind = "dev" if found[4] or path.endswith("plugins.sbt") else "direct"
        line = line_at(text, found.start())
        yield Dependency(f"{found[1]}:{found[2]}", "maven", line, kind, found[3] or "")


def clojure(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text.replace("'", " "), r";[^\n]*")
    declared = r'([\w./-]+)\s*\{\s*:(?:mvn/version|git/\w+)\s+"([^"]*)|\[([\w./-]+)\s+"(\d[^"]*)"'
    for found in re.finditer(declared, text):
        group, _, artifact = (found[1] or found[3]).partition("/")
        line, version = line_at(text, found.start()), found[2] or found[4] or ""
        yield Dependency(f"{group}:{artifact or group}", "maven", line, "direct", version)
