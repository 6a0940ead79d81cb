"""The one check on every path that a repository can influence, by its config or by a link.

A clone is not trusted, so such a path stays in the project and out of the places whose content is
run: git's folder and hooks, agent hosts' settings, and workflows. Only installers write there.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.core.errors import BadInput
from lifecycle.project.files import within
from lifecycle.project.repository import Repository, find_repository

_GIT: Final = "git's own files"
_HOOKS: Final = "git hooks"
_AGENTS: Final = "an agent's or editor's settings"
_WORKFLOWS: Final = "workflows"

_NAMES: Final = {
    _GIT: ".git git~1 .gitmodules .gitattributes .gitignore .gitconfig",
    _HOOKS: ".husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml .lefthook",
    _AGENTS: ".claude .claude.json .claude-plugin .codex .agents .cursor .gemini .windsurf .kiro"
    " .continue .roo .amazonq .opencode opencode.json opencode.jsonc .aider.conf.yml .mcp.json"
    " .vscode .idea .zed .devcontainer .devcontainer.json .envrc",
    _WORKFLOWS: ".circleci .buildkite .woodpecker .gitlab-ci.yml .travis.yml azure-pipelines.yml"
    " bitbucket-pipelines.yml jenkinsfile .github/workflows .github/actions .gitea/workflows"
    " .forgejo/workflows .github/hooks",
    "adrl's own settings and state": ".adrl.toml .adrl-local .adrl-journal",
}
#: Protected at any depth, since a package or a submodule has its own.
_PROTECTED: Final = {name: kind for kind, names in _NAMES.items() for name in names.split()}
#: Some teams keep records in `.claude/decisions` or the like, from which no host loads anything.
_DOCUMENTS: Final = ("adr", "adrs", "decisions", "docs")
#: Files and folders that hosts give to an agent as its instructions.
_INSTRUCTIONS: Final = re.compile(
    r"(?:agents?|claude|gemini|qwen|crush|warp|skill)(?:\.local|\.override)?\.md|\.junie"
    r"|.*(?:instructions|\.prompt|\.agent|\.chatmode)\.md|\.\w*rules|\.goosehints"
)
#: macOS leaves these characters out when it compares names.
_IGNORED: Final = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)


def guarded(path: Path, boundary: Path, *, reading: bool = False) -> Path:
    """The real path, if it is inside `boundary` and in no protected place.

    A file that is only read, such as a prompt, may be anywhere inside but in git's own folder.
    """
    real = within(path, boundary)
    base = Path(os.path.realpath(boundary))
    git = find_repository(base)
    # Names count from the work tree's top, which may itself lie under `.claude/worktrees`.
    top = git.top if git else base
    for kind in _kinds(real, top, git):
        if kind == _GIT or not reading:
            leads = "is" if real == path else f"leads to {real},"
            raise BadInput(
                "protected_path",
                f"{path} {leads} among {kind}, which adrl leaves alone.",
                "Use another path in .adrl.toml, or remove the symbolic link that leads there.",
            )
    return real


def guarded_links(path: Path, boundary: Path) -> Path:
    """A path that the user typed may be anywhere, but a link in the project may not divert it."""
    typed = Path(os.path.abspath(path))
    inner = (place for place in (typed, *typed.parents) if place.is_relative_to(boundary))
    return guarded(path, boundary) if any(map(os.path.islink, inner)) else path


def require_own_kind(path: Path, root: Path, kind: str, is_of_kind: bool) -> None:
    """For a real path that a config chose, before adrl writes a document such as a changelog."""
    linked = (link for link in _links_in(root) if Path(os.path.realpath(link)) == path)
    names = (name for place in (path, *linked) for name in _folded(place.relative_to(root)))
    if any(map(_INSTRUCTIONS.fullmatch, names)):
        code, cause = "protected_path", "agents read it as their instructions"
    elif not is_of_kind:
        code, cause = "foreign_file", "it is another kind of file"
    else:
        return
    raise BadInput(
        code,
        f"{path.relative_to(root).as_posix()} cannot be the {kind}: {cause}.",
        "Nothing was written. Name another path in .adrl.toml.",
    )


def _kinds(real: Path, top: Path, git: Repository | None) -> Iterator[str]:
    yield from _by_name(_folded(real.relative_to(top)))
    names = _folded(real)
    for place, kind in _placed_elsewhere(top, git):
        start = _folded(place)
        if names[: len(start)] == start and not top.is_relative_to(place):
            yield kind


def _by_name(names: list[str]) -> Iterator[str]:
    for at, name in enumerate(names):
        inner = names[at + 1] if at + 1 < len(names) else ""
        kind = _PROTECTED.get(name) or _PROTECTED.get(f"{name}/{inner}")
        if kind and not (kind == _AGENTS and inner in _DOCUMENTS):
            yield kind


def _placed_elsewhere(top: Path, git: Repository | None) -> Iterator[tuple[Path, str]]:
    """Protected places under other names: where links and git's own settings have put them."""
    if git:
        yield Path(os.path.realpath(git.git_dir)), _GIT
        yield git.common_dir, _GIT
        yield Path(os.path.realpath(git.common_dir / "hooks")), _HOOKS
        with suppress(OSError, ValueError):
            config = (git.common_dir / "config").read_text("utf-8", "replace")
            for folder in re.findall(r'(?im)^\s*hookspath\s*=\s*"?([^"\n#;]+)', config):
                yield Path(os.path.realpath(top / folder.strip())), _HOOKS
    for link in _links_in(top):
        for kind in _by_name(_folded(link.relative_to(top))):
            yield Path(os.path.realpath(link)), kind


def _links_in(top: Path) -> Iterator[Path]:
    """The links that could stand for a settings file or folder, or for the workflows."""
    with suppress(OSError), os.scandir(top) as entries:
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry.path)
            if entry.name == ".github":
                yield Path(entry.path, "workflows")
            elif _PROTECTED.get(entry.name) == _AGENTS:
                with suppress(OSError), os.scandir(entry.path) as inner:
                    links = (each for each in inner if each.is_symlink())
                    yield from (Path(e.path) for e in links if e.name.endswith((".json", ".toml")))


def _folded(path: Path) -> list[str]:
    """Each name as the laxest file system reads it. Windows drops `:stream` and a final dot."""
    names = path.as_posix().translate(_IGNORED).casefold().replace("\\", "/").split("/")
    return [name.partition(":")[0].rstrip(". ") for name in names]
