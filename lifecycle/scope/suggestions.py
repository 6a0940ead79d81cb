"""A few globs that cover some files and little else."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Final

from lifecycle.codebase.files import is_prose, is_test
from lifecycle.codebase.manifests import is_manifest

_MOST_GLOBS: Final = 12
#: A folder stands for its files if this share of its code is among them.
_LEAST_SHARE: Final = 0.6


def suggested_scope(governed: list[str], everything: Iterable[str]) -> list[str]:
    """`governed` is surest first, and so are the globs. A test is named only if all are tests."""
    code = [path for path in governed if _is_code(path)]
    ours = Counter(folder for path in code for folder in _folders(path))
    sizes = Counter(folder for path in everything if _is_code(path) for folder in _folders(path))

    def is_whole(folder: str) -> bool:
        return ours[folder] > 1 and ours[folder] >= _LEAST_SHARE * sizes[folder]

    def glob_for(path: str) -> str:
        whole = [folder for folder in _folders(path) if is_whole(folder)]
        # The deepest folder that holds as many of them as the widest does.
        if whole := [folder for folder in whole if ours[folder] == ours[whole[0]]]:
            return f"{whole[-1]}/**"
        # With no slash, a name would match at any depth.
        return path if "/" in path else f"/{path}"

    # A manifest only declares what the code uses, so beside tests alone it is not the subject.
    named = code if not all(map(is_manifest, code)) else governed
    return list(dict.fromkeys(map(glob_for, named)))[:_MOST_GLOBS]


def _is_code(path: str) -> bool:
    return not is_test(path) and not is_prose(path)


def _folders(path: str) -> Iterator[str]:
    """From the top down."""
    return (path[:at] for at, character in enumerate(path) if character == "/")
