"""The manifests of Python, JavaScript, PHP, Ruby and Elixir."""

import json
import re
from collections.abc import Iterator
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
    parse_yaml,
    table,
    without_comments,
)

_REQUIREMENT: Final = re.compile(
    r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:$|[;@\\]|--|(\(?[<>=!~][^;\\]*))"
)
_SETUP_KEYS: Final[dict[str, Kind]] = {
    "install_requires": "direct",
    "extras_require": "direct",
    "tests_require": "dev",
    "setup_requires": "dev",
}

_NPM: Final[dict[str, Kind]] = {
    "dependencies": "direct",
    "peerDependencies": "direct",
    "optionalDependencies": "direct",
    "devDependencies": "dev",
}
_ALIASED: Final = re.compile(r"(?:npm|jsr):/?((?:@[^/@]+/)?[^/@]+)")


def requirement(written: Any, line: int, kind: Kind) -> Iterator[Dependency]:
    """One requirement as pip takes it, or nothing if it is an option or a path."""
    if not isinstance(written, str) or written.startswith("#"):
        return
    without_ref = re.sub(r"(\w/[\w.-]+)@\S+", r"\1", written)
    if egg := re.search(r"[#&]egg=([\w.-]+)", written):
        yield Dependency(egg[1], "pypi", line, kind)
    elif url := re.match(r"(?:-e\s+)?git\+\S+?/([\w.-]+?)(?:\.git)?(?:[\s#]|$)", without_ref):
        yield Dependency(url[1], "pypi", line, kind)
    elif found := _REQUIREMENT.match(re.split(r"(?:^|\s)#", written)[0].strip()):
        yield Dependency(found[1], "pypi", line, kind)


def requirements(text: str, path: str) -> Iterator[Dependency]:
    name = path.rpartition("/")[2]
    kind = "indirect" if "constraints" in name else kind_named(path)
    lines = text.split("\n")
    found = [each for n, line in enumerate(lines, 1) for each in requirement(line.strip(), n, kind)]
    pinned = {each.name.lower() for each in found}
    for each in found:
        is_indirect = _is_brought_in(lines, each.line - 1, pinned)
        yield each._replace(kind="indirect") if is_indirect else each


def _is_brought_in(lines: list[str], index: int, pinned: set[str]) -> bool:
    """Whether a compiled file says that only other packages ask for this one."""
    end = index + 1
    while end < len(lines) and lines[end].startswith((" ", "\t")):
        end += 1
    via = "\n".join(lines[index:end]).partition("# via")[2]
    # What is not pinned in the file is the project itself, or one of its input files.
    askers = re.findall(r"(?<!-c )(?<!\S)(?!#|-c )\S+", via.lower())
    return bool(via) and pinned.issuperset(askers)


def pyproject(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    arrays: list[tuple[tuple[str, ...], Kind]] = [
        (("project", "dependencies"), "direct"),
        (("build-system", "requires"), "dev"),
        (("tool", "uv", "dev-dependencies"), "dev"),
    ]
    extras = ("project", "optional-dependencies")
    arrays += [((*extras, name), kind_named(name)) for name in table(toml.data, *extras)]
    for groups in (("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        arrays += [((*groups, name), "dev") for name in table(toml.data, *groups)]
    hatch = ("tool", "hatch", "envs")
    arrays += [((*hatch, name, "dependencies"), "dev") for name in table(toml.data, *hatch)]
    for keys, kind in arrays:
        for written in items(table(toml.data, *keys[:-1]).get(keys[-1])):
            yield from requirement(written, toml.line_of(*keys, item=str(written)), kind)
    poetry = ("tool", "poetry")
    yield from _keyed(toml, (*poetry, "dependencies"), "direct")
    yield from _keyed(toml, (*poetry, "dev-dependencies"), "dev")
    for group in table(toml.data, *poetry, "group"):
        yield from _keyed(toml, (*poetry, "group", group, "dependencies"), "dev")


def pipfile(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    yield from _keyed(toml, ("packages",), "direct")
    yield from _keyed(toml, ("dev-packages",), "dev")


def _keyed(toml: Toml, keys: tuple[str, ...], kind: Kind) -> Iterator[Dependency]:
    for name in table(toml.data, *keys):
        if name != "python":
            yield Dependency(name, "pypi", toml.line_of(*keys, name), kind)


def setup_py(text: str, path: str) -> Iterator[Dependency]:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError as error:
        raise ValueError(f"{error.msg} on line {error.lineno}") from None
    variables = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def listed(node: ast.AST, kind: Kind, seen: tuple[str, ...] = ()) -> Iterator[Dependency]:
        if isinstance(node, ast.Constant):
            yield from requirement(node.value, node.lineno, kind)
        elif isinstance(node, ast.Name) and node.id in variables and node.id not in seen:
            yield from listed(variables[node.id], kind, (*seen, node.id))
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                yield from listed(value, kind_named(str(getattr(key, "value", ""))), seen)
        elif isinstance(node, ast.List | ast.Tuple | ast.BinOp | ast.Starred):
            for child in ast.iter_child_nodes(node):
                yield from listed(child, kind, seen)

    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in _SETUP_KEYS:
            yield from listed(node.value, _SETUP_KEYS[node.arg])


def setup_cfg(text: str, path: str) -> Iterator[Dependency]:
    section = ""
    kind: Kind | None = None
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("["):
            section, kind = line.strip("[] "), None
            continue
        if key := re.match(r"([\w.-]+)\s*[=:](.*)", line):
            kind = _SETUP_KEYS.get(key[1]) if section == "options" else None
            kind = kind_named(key[1]) if section == "options.extras_require" else kind
        if kind:
            yield from requirement((key[2] if key else line).strip(), number, kind)


def conda(text: str, path: str) -> Iterator[Dependency]:
    bare = without_comments(text, HASH)
    for entry in items(table(parse_yaml(text, path)).get("dependencies")):
        for written in items(entry.get("pip")) if isinstance(entry, dict) else [entry]:
            line = line_of(bare, "dependencies", str(written))
            yield from requirement(str(written).rpartition("::")[2], line, "direct")


def _entries(text: str, sections: dict[str, Kind]) -> Iterator[tuple[str, str, int, Kind]]:
    data = json.loads(text)
    for section, kind in sections.items():
        # The least indented key of that name is the top-level one.
        keys = re.finditer(rf'([ \t]*)"{section}"\s*:\s*\{{', text) if table(data, section) else ()
        at = min(((len(key[1]), key.end()) for key in keys), default=(0, 0))[1]
        for name, value in table(data, section).items():
            at = max(at, text.find(f'"{name}"', at))
            yield name, str(value), line_at(text, at), kind


def _npm(name: str, version: str, line: int, kind: Kind) -> Dependency:
    real, (protocol, _, catalog) = _ALIASED.match(version), version.partition(":")
    references = {
        "workspace": "local",
        "catalog": f"pnpm-workspace.yaml {catalog or 'default'}:{name}",
    }
    return Dependency(real[1] if real else name, "npm", line, kind, references.get(protocol, ""))


def package_json(text: str, path: str) -> Iterator[Dependency]:
    return (_npm(*entry) for entry in _entries(text, _NPM))


def pnpm_workspace(text: str, path: str) -> Iterator[Dependency]:
    data, bare = table(parse_yaml(text, path)), without_comments(text, HASH)
    for catalog, entries in ({"": data.get("catalog")} | table(data, "catalogs")).items():
        for name, version in table(entries).items():
            found = _npm(name, str(version), line_of(bare, "catalog", catalog, name), "direct")
            yield found._replace(aliases=(f"{catalog or 'default'}:{name}",))


def deno(text: str, path: str) -> Iterator[Dependency]:
    strict = re.sub(r",(?=\s*[}\]])", " ", without_comments(text, SLASHES))
    entries = _entries(strict, {"imports": "direct"})
    return (_npm(*entry) for entry in entries if _ALIASED.match(entry[1]))


def composer(text: str, path: str) -> Iterator[Dependency]:
    for name, _, line, kind in _entries(text, {"require": "direct", "require-dev": "dev"}):
        if name != "php":
            yield Dependency(name, "composer", line, kind)


def gems(text: str, path: str) -> Iterator[Dependency]:
    declared = re.compile(
        r"""(?:^|[\s.;])(gem|add_\w*dependency)[\s(]+(?:["']|%q<)([\w.-]+)["'>]"""
        r"""(?:\.freeze)?(?:\s*,\s*\[?["']([^"']*))?(.*)"""
    )
    blocks: list[Kind] = []
    for number, line in enumerate(without_comments(text, HASH).split("\n"), 1):
        if found := declared.search(line):
            group = "".join(re.findall(r"groups?\b(.*)", found[4]))
            is_dev = "dev" in (*blocks, kind_named(found[1]), kind_named(group))
            yield Dependency(found[2], "gem", number, "dev" if is_dev else "direct")
        elif re.search(r"\bdo\b[^\"']*$|^\s*(?:if|unless|case|begin|def)\b", line):
            is_group = line.lstrip().startswith("group") and "production" not in line
            blocks.append(kind_named(line) if is_group else "direct")
        elif line.strip() == "end" and blocks:
            blocks.pop()


def mix(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    declared = (
        r"""\{\s*:(\w+)\s*,\s*(?:"([~><=\d][^"]*)"|(?:git|github|path|in_umbrella):)([^}]*)"""
    )
    for found in re.finditer(declared, text):
        kind = kind_named(found[3].partition("only:")[2])
        yield Dependency(found[1], "hex", line_at(text, found.start(1)), kind)
