"""YAML from users' files: bounded in size, and with every scalar kept as the text that was typed.

YAML 1.1 would read `no` as false and `0010` as 8, so typing is left to the models.
"""

from typing import Any, Final

import yaml

from lifecycle.core.errors import MAX_YAML_DEPTH, MAX_YAML_NODES, BadInput

_LOADER: Final = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS: Final = frozenset({"", "~", "null", "Null", "NULL"})


class RepeatedKey(BadInput):
    def __init__(self, source: str, key: str, line: int, first_line: int) -> None:
        super().__init__(
            "bad_yaml",
            f"{source} repeats the key `{key[:80]}` at line {line} (first at line {first_line}).",
            "One would hide the other. Join them under one key, or delete one, and retry.",
        )
        self.line = line


def load_yaml(text: str, source: str, *, last_key_wins: bool = False) -> Any:
    """Dicts, lists, strings and None. `source` names the text in errors.

    A repeated key is refused, since one value would hide the other and the next write lose it.
    `last_key_wins` is for another tool's file, which is never written back from these values.
    """
    try:
        _check_size(text, source)
        node = yaml.compose(text, Loader=_LOADER)
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise BadInput(
            "bad_yaml", f"{source} is not valid YAML{where}: {problem}.", "Correct it and retry."
        ) from None
    return None if node is None else _plain(node, source, 0, last_key_wins)


def _check_size(text: str, source: str) -> None:
    """Count nodes as if aliases were expanded, on the event stream, before building anything."""
    sizes: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, Loader=_LOADER):
        if isinstance(event, yaml.AliasEvent):
            # An alias inside what it names would expand for ever.
            is_cycle = any(anchor == event.anchor for anchor, _ in open_nodes)
            total += MAX_YAML_NODES if is_cycle else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.ScalarEvent):
            weight = 1 + len(event.value) // 100
            total += weight
            if event.anchor:
                sizes[event.anchor] = weight
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            if anchor:
                sizes[anchor] = total - before
        if total > MAX_YAML_NODES or len(open_nodes) > MAX_YAML_DEPTH:
            raise _too_large(source)


def _plain(node: yaml.Node, source: str, depth: int, last_key_wins: bool) -> Any:
    if depth > MAX_YAML_DEPTH:
        raise _too_large(source)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, source, depth + 1, last_key_wins) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        values, lines = {}, dict[str, int]()
        for key, value in node.value:
            name, line = str(_plain(key, source, depth + 1, last_key_wins)), key.start_mark.line + 1
            if name in values and not last_key_wins:
                raise RepeatedKey(source, name, line, lines[name])
            values[name], lines[name] = _plain(value, source, depth + 1, last_key_wins), line
        return values
    is_bare = not getattr(node, "style", None)
    return None if is_bare and node.value in _NULLS else node.value


def _too_large(source: str) -> BadInput:
    return BadInput(
        "too_large",
        f"{source} expands to more than {MAX_YAML_NODES:,} YAML values "
        f"or nests deeper than {MAX_YAML_DEPTH} levels.",
        "Remove the aliases or split the input.",
    )
