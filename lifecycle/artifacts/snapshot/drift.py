"""Where hand-kept context files have fallen behind the repository. They are only ever read."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Final

from lifecycle.artifacts.changelog.files import ChangelogFiles
from lifecycle.artifacts.changelog.pull_requests import pull_in
from lifecycle.artifacts.snapshot.claims import cited_records, outline, waiting_pulls
from lifecycle.artifacts.snapshot.location import is_state, state_file
from lifecycle.artifacts.snapshot.schema import Drift
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.git.history import History
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Summary

_USUAL_PLACES: Final = (".hestai/context/*", ".hestai/context/state/*", "PROJECT-*")
_RETIRED: Final = (ADRStatus.REJECTED, ADRStatus.DEPRECATED, ADRStatus.SUPERSEDED)


def context_files(workspace: Workspace) -> dict[str, Path]:
    """By name within the project. Links that leave it, or lead into `.git`, are not followed."""
    root, state = workspace.root, state_file(workspace)
    beside = f"{glob.escape(str(PurePosixPath(state.name).parent))}/PROJECT-*"
    settings = workspace.config.section("state")
    patterns = settings.texts("context_files", (*_USUAL_PLACES, beside))
    if any(pattern.anchor or ".." in pattern.parts for pattern in map(Path, patterns)):
        raise settings.invalid("context_files", "globs within the project")
    names = (name for each in patterns for name in glob.glob(each, root_dir=root, recursive=True))
    files = set()
    for name in names:
        with suppress(AdrlError):
            files.add(workspace.path(name, reading=True))
    return {
        file.relative_to(root).as_posix(): file
        for file in sorted(files)
        if file.is_file() and file != state.path and not is_state(file)
    }


class DriftFinder:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._workspace = catalog.workspace

    def findings(self) -> list[Drift]:
        files = context_files(self._workspace).items()
        found = (drift for name, file in files for drift in self._in_file(name, file))
        return sorted(dict.fromkeys(found), key=lambda drift: (drift.file, drift.line or 0))

    def _in_file(self, name: str, file: Path) -> Iterator[Drift]:
        try:
            lines = outline(read_text(file))
        except AdrlError as error:
            if error.code != "not_text":
                message = error.message.replace(str(file), name)
                yield Drift(kind="unreadable_file", file=name, line=None, message=message)
            return
        for line, number in waiting_pulls(lines):
            if date := self._merged.get(number):
                message = f"PR #{number} is called pending or blocked, but was merged on {date}."
                yield Drift(kind="merged_pr", file=name, line=line.number, message=message)
        for line, cited in cited_records(lines):
            if record := self._retired.get(cited):
                fate = f"{record['status']}{_by(record['superseded_by'])}"
                message = f"{record['id']} is cited, but is not in force: it is {fate}."
                yield Drift(kind="retired_record", file=name, line=line.number, message=message)

    @cached_property
    def _merged(self) -> dict[int, str]:
        """When each pull request was merged. Only the changelog knows of rebase merges."""
        dates: dict[int, str] = {}
        with suppress(AdrlError):
            history = History(self._workspace)
            main = history.main_branch(self._workspace.config.section("changelog").text("branch"))
            for commit in history.mainline(*main.tips) if main else ():
                if pull := pull_in(commit):
                    dates.setdefault(pull.number, commit.date.isoformat())
        with suppress(AdrlError):
            pages = ChangelogFiles(self._workspace).pages()
            dates |= {entry.pr: entry.date for page in pages for entry in page.entries if entry.pr}
        return dates

    @cached_property
    def _retired(self) -> dict[int | str, Summary]:
        """By number and by file name, where that can mean only one record."""
        meanings: dict[int | str, list[Summary]] = {}
        for record in self._catalog.summaries():
            for name in (record["number"], record["file"]):
                if name is not None:
                    meanings.setdefault(name, []).append(record)
        return {
            name: record
            for name, (record, *others) in meanings.items()
            if not others and record["status"] in _RETIRED
        }


def _by(successors: Sequence[str]) -> str:
    return f" by {', '.join(successors)}" if successors else ""
