"""Which files import each module, for a whole tree at once.

Parsing every file would take a minute in a large one. Here each different import statement is
parsed once, many to a parse. That misses imports inside functions, which weighing can afford.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

from lifecycle.codebase.files import read_source
from lifecycle.codebase.imports import imports_in
from lifecycle.codebase.languages import ECOSYSTEMS, language_of
from lifecycle.project.workspace import Workspace

_HEAD_CHARS: Final = 10_000
_BATCH: Final = 400
_WHOLE_LINE: Final = r"\n((?:import|using|require|# ?include|alias|use) [^\n{(]{1,200})", "{}"
#: How to find a statement, and how to write what was found as a statement on one line.
_STATEMENTS: Final = {
    "npm": (r"""(?:from |import |require\()['"]([@\w][^'"\n]{0,200})['"]""", "import '{}';"),
    "pypi": (r"\n[ \t]*(?:from|import) (\w[\w.]*)", "import {}"),
    "go": (r'\n(?:import |\t)(?:[\w.]+ )?"([\w.-]+\.\w+/[^"\s]+)"\s', 'import "{}"'),
    "cargo": (r"\n[ \t]*(?:(?:pub )?use|extern crate) (\w+)", "use {};"),
    "maven": (r"\nimport (?:static )?((?:[a-z]\w*\.)+)", "import {}X;"),
    "composer": (r"\nuse ([\w\\]+)", "<?php use {}; ?>"),
}
_SUFFIXES: Final = {"npm": "js", "maven": "java"}


def importers_by_module(
    workspace: Workspace, paths: Sequence[str]
) -> dict[tuple[str, str], set[str]]:
    """By ecosystem and module."""
    holders: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for done, path in enumerate(paths, 1):
        ecosystem = ECOSYSTEMS[str(language_of(path))]
        pattern, form = _STATEMENTS.get(ecosystem, _WHOLE_LINE)
        suffix = _SUFFIXES.get(ecosystem) or path.rpartition(".")[2]
        head = read_source(workspace.root, path).text[:_HEAD_CHARS]
        for found in set(re.findall(pattern, f"\n{head}")):
            holders[ecosystem, suffix][form.format(found)].append(path)
        if done % 500 == 0 or done == len(paths) > 500:
            workspace.progress("Reading imports", done, len(paths))
    importers = defaultdict(set)
    for (ecosystem, suffix), by_statement in holders.items():
        for statement, module in _modules(suffix, sorted(by_statement)):
            importers[ecosystem, module].update(by_statement[statement])
    return importers


def _modules(suffix: str, statements: list[str]) -> Iterator[tuple[str, str]]:
    for start in range(0, len(statements), _BATCH):
        batch = statements[start : start + _BATCH]
        for found in imports_in(f"all.{suffix}", "\n".join(batch) + "\n"):
            if found.line <= len(batch):
                yield batch[found.line - 1], found.module
