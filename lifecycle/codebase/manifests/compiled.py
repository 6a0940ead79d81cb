"""Manifests of the compiled languages: JVM, .NET, Go, Rust, C, C++, Haskell, Swift and Dart."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Final

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    Kind,
    Toml,
    items,
    kind_named,
    line_at,
    line_of,
    matching,
    parse_yaml,
    table,
    without,
    without_comments,
)

_CARGO: Final[dict[str, Kind]] = {
    "dependencies": "direct",
    "dev-dependencies": "dev",
    "build-dependencies": "dev",
}


def _reader(
    ecosystem: str, declared: str, comment: str = "", kind: Kind = "direct"
) -> Callable[[str, str], list[Dependency]]:
    """For a manifest that one pattern reads, whose first group is the name."""
    return lambda text, path: matching(
        without_comments(text, comment) if comment else text, declared, ecosystem, kind
    )


paket = _reader("nuget", r"(?m)^[ \t]*nuget[ \t]+([\w.-]+)")
meson = _reader("native", r"\b(?:dependency|subproject)\(\s*'([\w.+-]+)'", HASH)
stack = _reader("hackage", r"(?m)^[ \t]*- ([\w-]+?)-\d[\d.]*(?:@|$)", kind="indirect")
swift = _reader("swift", r'\.package\([^)]*?url:\s*"[^"]*/([\w.-]+?)(?:\.git)?"', SLASHES)
pods = _reader("swift", r"""(?m)^[ \t]*pod[ (]+["']([\w.+-]+)""")


def xml_without_comments(text: str) -> str:
    """Raises `ValueError` if the XML is not well formed."""
    from xml.parsers import expat

    parser = expat.ParserCreate()
    # With a default handler, entities are not expanded.
    parser.DefaultHandler = lambda data: None
    # Maven knows HTML's entities, such as `&oslash;`.
    parser.UseForeignDTD(True)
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
                yield Dependency(name, "nuget", line, kind)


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
        yield Dependency(name, "maven", line, kind)


def gradle(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, SLASHES)
    coordinates = (
        r"""["']([A-Za-z][\w.-]*):([A-Za-z][\w.${}-]*)(?::([^"'\n]*))?["']"""
        r"""|\bgroup\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["']"""
        r"""|\(\s*"(\w+\.[\w.-]+)"\s*,\s*"([\w.-]+)"\s*,\s*"\d"""
    )
    pins = [m.span() for m in re.finditer(r"constraints\s*\{(?:[^{}]|\{[^{}]*\})*\}", text)]
    for found in re.finditer(coordinates, text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        before = re.sub(r"""["'][^"']*["']""", "", before)
        if re.search(r"exclude|substitute|include|project|[dD]ependsOn|[tT]ask|print", before):
            continue
        kind: Kind = "dev" if re.search(r"(?i)test|classpath|debug", before) else "direct"
        is_pin = any(start < found.start() < end for start, end in pins)
        if is_pin or re.search(r"\bforce\b|[pP]latform|mavenBom", before):
            kind = "indirect"
        name = ":".join(part for part in found.group(1, 2, 4, 5, 6, 7) if part)
        yield Dependency(name, "maven", line_at(text, found.start()), kind)
    yield from matching(text, r"""\bid[\s(]+["']([\w.-]+)["']""", "maven", "dev")
    for each in matching(text, r'\(\s*kotlin\("([\w-]+)"', "maven"):
        yield each._replace(name=f"org.jetbrains.kotlin:kotlin-{each.name}")
    accessor = r"""(?<![\w."/-])([a-z]\w*)\.(?:find(Library|Bundle|Plugin)\(["'])?([\w.-]+)"""
    for found in re.finditer(accessor, text):
        group = {"Bundle": "bundles.", "Plugin": "plugins."}.get(found[2], "")
        alias = group + re.sub(r"\.(?:get|asProvider)\b.*", "", found[3])
        reference = f"gradle/{found[1]}.versions.toml {alias}"
        yield Dependency("", "maven", line_at(text, found.start()), reference=reference)


def version_catalog(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    bundles = table(toml.data, "bundles")
    for alias, value in table(toml.data, "libraries").items():
        entry = table(value)
        written = entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
        parts = str(written if entry else value).split(":")
        line = toml.line_of("libraries", alias)
        aliases = (alias, *(f"bundles.{name}" for name in bundles if alias in items(bundles[name])))
        yield Dependency(":".join(parts[:2]), "maven", line, aliases=aliases)
    for alias, value in table(toml.data, "plugins").items():
        name = str(table(value).get("id", value)).partition(":")[0]
        line = toml.line_of("plugins", alias)
        yield Dependency(name, "maven", line, "dev", aliases=(f"plugins.{alias}",))


def sbt(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, SLASHES)
    declared = r'"([\w.-]+)"\s*%{1,3}\s*"([\w.-]+)"(?:\s*%\s*"?[\w.-]+"?)?(\s*%\s*"?[Tt]est)?'
    for found in re.finditer(declared, text):
        kind: Kind = "dev" if found[3] or path.endswith("plugins.sbt") else "direct"
        line = line_at(text, found.start())
        yield Dependency(f"{found[1]}:{found[2]}", "maven", line, kind)


def clojure(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text.replace("'", " "), r";[^\n]*")
    declared = r'([\w./-]+)\s*\{\s*:(?:mvn/version|git/\w+)\s+"([^"]*)|\[([\w./-]+)\s+"(\d[^"]*)"'
    for found in re.finditer(declared, text):
        group, _, artifact = (found[1] or found[3]).partition("/")
        yield Dependency(f"{group}:{artifact or group}", "maven", line_at(text, found.start()))


def go_mod(text: str, path: str) -> Iterator[Dependency]:
    block, required, tools = "", [], []
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        verb, *rest = [block, *words] if block else words or [""]
        if verb == "require" and len(rest) == 2:
            kind: Kind = "indirect" if comment.strip().startswith("indirect") else "direct"
            required.append(Dependency(rest[0].strip('"'), "go", number, kind))
        elif verb == "tool":
            tools += rest
    # Go marks a tool's module as indirect, though somebody chose it.
    for each in required:
        is_tool = any(f"{tool}/".startswith(f"{each.name}/") for tool in tools)
        yield each._replace(kind="dev") if is_tool and each.kind == "indirect" else each


def go_dep(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    for each in map(table, items(toml.data.get("constraint"))):
        if isinstance(name := each.get("name"), str):
            yield Dependency(name, "go", toml.line_of(item=name))


def cargo(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    targets = [("target", name) for name in table(toml.data, "target")]
    for parent in ((), ("workspace",), *targets):
        for section, kind in _CARGO.items():
            for alias, value in table(toml.data, *parent, section).items():
                name = str(table(value).get("package", alias))
                line = toml.line_of(*parent, section, alias)
                reference = f"Cargo.toml {alias}" if table(value).get("workspace") else ""
                aliases = (alias,) if parent == ("workspace",) else ()
                yield Dependency(name, "cargo", line, kind, reference, aliases)


def cmake(text: str, path: str) -> list[Dependency]:
    text = without_comments(without(text, r"#\[(=*)\[.*?\]\1\]"), HASH)
    declared = (
        r"(?im)^[ \t]*(?:(?:find_package|find_dependency|FetchContent_Declare|ExternalProject_Add"
        r"|hunter_add_package)\s*\(\s*|pkg_(?:check_modules|search_module)\s*\(\s*\w+"
        r"(?:\s+(?:REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL))*\s+"
        r"""|CPM(?:Add|Find)Package\s*\(\s*(?:NAME\s+|"\w+:[\w.-]+/))"?([\w.+-]+)"""
    )
    return matching(text, declared, "native")


def conan(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    if path.endswith(".txt"):
        lists = r"\[(\w*)requires\]([^\[]*(?:(?<=/)\[[^\[]*)*)"
    else:
        lists = r"\b(\w*)requires\s*(?:=\s*[\[(]|\(|=)((?:\s*[\"'][^\"'\n]*[\"']\s*,?)+)"
    for listed in re.finditer(lists, text):
        for found in re.finditer(r"(?<![\w.@/+-])([\w.+-]+)/([^\s@\"']+)", listed[2]):
            line = line_at(text, listed.start(2) + found.start())
            yield Dependency(found[1], "native", line, "dev" if listed[1] else "direct")


def vcpkg(text: str, path: str) -> Iterator[Dependency]:
    data = table(json.loads(text))
    for owner in (data, *table(data, "features").values()):
        for entry in items(table(owner).get("dependencies")):
            name = str(table(entry).get("name", entry))
            yield Dependency(name, "native", line_of(text, '"dependencies"', f'"{name}"'))


def cabal(text: str, path: str) -> Iterator[Dependency]:
    text = without(text, r"--[^\n]*")
    # A field goes on over the lines that are indented more than its name.
    field = r"(?im)^([ \t]*)build-depends[ \t]*:(.*(?:\n(?:\1[ \t]+.*|[ \t]*$))*)"
    for listed in re.finditer(field, text):
        stanzas = re.findall(r"(?m)^[A-Za-z-]+", text[: listed.start()])
        is_dev = "".join(stanzas[-1:]).lower() in ("test-suite", "benchmark")
        entries = without(listed[2], r"\{[^}]*\}")
        for found in re.finditer(r"(?:^|,)\s*([A-Za-z0-9][\w-]*)", entries):
            line = line_at(text, listed.start(2) + found.start(1))
            yield Dependency(found[1], "hackage", line, "dev" if is_dev else "direct")


def hpack(text: str, path: str) -> Iterator[Dependency]:
    bare = without_comments(text, HASH)

    def within(value: Any, keys: tuple[str, ...]) -> Iterator[Dependency]:
        kind: Kind = "dev" if keys[:1] in (("tests",), ("benchmarks",)) else "direct"
        if keys[-1:] == ("dependencies",):
            for entry in [value] if isinstance(value, str) else value or []:
                name = str(table(entry).get("name", entry)).partition(" ")[0]
                line = line_of(bare, *(f"{key}:" for key in keys), name)
                yield Dependency(name, "hackage", line, kind)
            return
        for key, inner in table(value).items():
            yield from within(inner, (*keys, key))
        for inner in items(value):
            yield from within(inner, keys)

    return within(parse_yaml(text, path), ())


def pubspec(text: str, path: str) -> Iterator[Dependency]:
    data, bare = parse_yaml(text, path), without_comments(text, HASH)
    for section in ("dependencies", "dev_dependencies"):
        for name in table(data, section):
            line = line_of(bare, f"{section}:", f"{name}:")
            yield Dependency(name, "pub", line, kind_named(section))
