"""Asking the project how it stands. A source that fails costs its own part and no other."""

import datetime as dt
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Final, Literal, TypeVar

from detectors.redaction import redact
from detectors.text import shorten
from lifecycle.artifacts.changelog.entries import SHORT_SHA
from lifecycle.artifacts.changelog.page import ChangelogFiles
from lifecycle.artifacts.state import schema
from lifecycle.artifacts.state.drift import DriftFinder, context_files
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import OPEN_STATES, EpicState, FeedbackStatus
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.planning.session import EpicSession
from lifecycle.project.config import Config
from lifecycle.project.history import History
from lifecycle.project.processes import (
    Approve,
    Launch,
    NotStarted,
    TimedOut,
    Unfinished,
    execute,
    require_trust,
    tail,
)
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import Session

#: Why the state is being written: a person asked, with or without tests, or a hook ran.
Occasion = Literal["asked", "skipped", "dry run", "hook"]

_TIMEOUT_SECONDS: Final = 60
#: The host stops a hook that takes too long, and the briefing would be lost with it.
_HOOK_TIMEOUT_SECONDS: Final = 20
_TAIL_BYTES: Final = 65_536
_NOTHING_COLLECTED: Final = 5
#: Beside one of these, pytest's zero says nothing about the project's tests.
_OTHER_BUILDS: Final = (
    "package.json",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
)
_SCRIPTS: Final = "Scripts" if os.name == "nt" else "bin"
_COLOUR: Final = re.compile(r"\x1b\[[0-9;]*m")
_SUMMARY: Final = re.compile(r"^[= ]*(?:no|(\d{1,12})(?:/\d+)?) tests? collected\b", re.MULTILINE)

# What pytest prints depends on the project's options and plugins. Its list of items does not.
_PLUGIN: Final = """\
import pathlib


def pytest_collection_finish(session):
    pathlib.Path(__file__).with_name("count").write_text(str(len(session.items)))
"""

Answer = TypeVar("Answer")

_RECENT: Final = 10


def epics_of(workspace: Workspace) -> list[schema.Epic]:
    """From the main work tree, where epics live."""
    with Catalog(workspace.main()) as catalog:
        # Catching up also settles a change that was interrupted half way.
        catalog.refresh()
        return _listed(EpicSession(Session(catalog)).plan)


def _listed(plan: Plan) -> list[schema.Epic]:
    epics = [
        schema.Epic(
            id=epic.id,
            title=epic.title,
            state=epic.state.value,
            blockers=list(_blockers(plan, epic)) if epic.state in OPEN_STATES else [],
        )
        for epic in plan.in_order()
    ]
    return epics + [
        schema.Epic(id=name, title="", state="unknown", blockers=[problem.message])
        for name, problem in plan.unreadable.items()
    ]


def _blockers(plan: Plan, epic: Epic) -> Iterator[str]:
    is_blocked = epic.state is EpicState.BLOCKED
    if is_blocked:
        yield epic.reason or "It was blocked with no reason given."
    if epic.state is EpicState.PLANNED or is_blocked:
        for other in plan.holding_up(epic):
            yield f"{other.id} holds the lane, and is {other.state}."
    if epic.state is EpicState.VERIFIED and plan.lacks_sign_off(epic):
        yield f"{epic.adr} has not been signed off by {' or '.join(epic.sign_off)}."
    for item in epic.items(FeedbackStatus.UNTRIAGED):
        yield f"Feedback {item.id} is not triaged: {item.text}"
    for item in epic.items(FeedbackStatus.FIX_NOW):
        yield f"Feedback {item.id} is waiting to be fixed: {item.text}"


def count_tests(workspace: Workspace, occasion: Occasion, approve: Approve | None) -> int:
    """Raises an `AdrlError` that says why, whenever there is no true count."""
    project, user = workspace.config.section("state"), workspace.user_config.section("state")
    if occasion == "skipped" or not all(each.flag("count_tests", True) for each in (project, user)):
        raise _uncounted("Counting tests is turned off.")
    if occasion == "dry run":
        raise _uncounted("A dry run does not run the project's code.")
    command = _command_in(project) or _command_in(user)
    seconds = project.number("test_timeout", user.number("test_timeout", _TIMEOUT_SECONDS))
    if occasion == "hook":
        if not user.flag("count_tests_in_hooks"):
            raise _uncounted("A hook does not run the project's code; `adrl clock-in` counts them.")
        if _command_in(project):
            raise _uncounted("A hook does not run the command that .adrl.toml names.")
        seconds = user.number("test_timeout", _HOOK_TIMEOUT_SECONDS)
    pytest = [] if command else _pytest(workspace.root)
    named = shlex.join(command) or "pytest --collect-only"
    try:
        require_trust(workspace, {"the test count": named}, approve)
    except Refusal:
        message = f"Counting runs `{shorten(named)}`. If you trust it, run `adrl clock-in --trust`."
        raise _uncounted(message) from None
    with tempfile.TemporaryDirectory(prefix="adrl-", ignore_cleanup_errors=True) as scratch:
        if command:
            return _count_with(command, workspace.root, Path(scratch), seconds)
        return _count_with_pytest(pytest, workspace.root, Path(scratch), seconds)


def _command_in(settings: Config) -> list[str]:
    words = settings.texts("test_command")
    if not isinstance(settings.values.get("test_command"), str):
        return words
    try:
        return shlex.split(words[0])
    except ValueError:
        raise settings.invalid("test_command", "a command with its quotes closed") from None


def _count_with_pytest(pytest: list[str], root: Path, scratch: Path, seconds: float) -> int:
    (scratch / "adrl_count.py").write_text(_PLUGIN)
    options = ["--collect-only", "-q", "-p", "adrl_count", "-o", f"cache_dir={scratch / 'cache'}"]
    # The root is there as it is under `python -m pytest`, which many projects rely on.
    search_path = filter(None, (str(scratch), str(root), os.environ.get("PYTHONPATH")))
    status, output, errors = _run(
        [*pytest, *options], root, scratch, seconds, PYTHONPATH=os.pathsep.join(search_path)
    )
    if status not in (0, _NOTHING_COLLECTED) or not (scratch / "count").is_file():
        raise _failed("pytest", status, output + errors)
    if status == _NOTHING_COLLECTED and any((root / name).is_file() for name in _OTHER_BUILDS):
        raise _uncounted("pytest finds no tests. To count another kind, set `state.test_command`.")
    return int((scratch / "count").read_text())


def _pytest(root: Path) -> list[str]:
    """The project's own, since adrl is often installed apart from what the tests import."""
    environments = (root / ".venv", root / "venv", os.environ.get("VIRTUAL_ENV"))
    folders = [str(Path(place, _SCRIPTS)) for place in environments if place]
    if program := shutil.which("pytest", path=os.pathsep.join([*folders, *os.get_exec_path()])):
        return [program]
    if find_spec("pytest"):
        return [sys.executable, "-m", "pytest"]
    raise _uncounted("pytest is not installed.")


def _count_with(command: Sequence[str], root: Path, scratch: Path, seconds: float) -> int:
    status, output, errors = _run(command, root, scratch, seconds)
    if status == 0 and re.fullmatch(r"\d{1,12}", _last_line(output)):
        return int(_last_line(output))
    if status in (0, _NOTHING_COLLECTED) and (counts := _SUMMARY.findall(output)):
        return int(counts[-1] or 0)
    if status:
        raise _failed(command[0], status, output + errors)
    raise _uncounted(f"{command[0]} printed neither a number nor pytest's summary of a collection.")


def _run(
    command: Sequence[str], root: Path, scratch: Path, seconds: float, **variables: str
) -> tuple[int, str, str]:
    """The exit status, and the end of each of the two streams."""
    environment = {"PYTHONDONTWRITEBYTECODE": "1", **variables}
    streams = (scratch / "output", scratch / "errors")
    try:
        status = execute(Launch(command, root, environment, seconds, *streams))
    except NotStarted as cause:
        raise _uncounted(f"{Path(command[0]).name} cannot be run: {cause}.") from None
    except TimedOut:
        raise _uncounted(f"Collecting the tests took more than {seconds:g} s.") from None
    except Unfinished as cause:
        raise _uncounted(f"{Path(command[0]).name} {cause}.") from None
    output, errors = (_COLOUR.sub("", tail(stream, _TAIL_BYTES)) for stream in streams)
    return status, output, errors


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2].strip()


def _failed(program: str, status: int, output: str) -> AdrlError:
    lines = (line for line in output.splitlines() if line.startswith(("ERROR ", "E  ", "ERROR: ")))
    cause = shorten(redact(next(lines, _last_line(output))).removeprefix("E  "), 200)
    return _uncounted(f"{program} exited with status {status}" + (f": {cause}" if cause else "."))


def _uncounted(reason: str) -> AdrlError:
    return AdrlError("tests_uncounted", reason)


def gather(workspace: Workspace, occasion: Occasion, approve: Approve | None) -> schema.State:
    def ask(query: Callable[[], Answer]) -> Answer | schema.Unavailable:
        try:
            return query()
        except (AdrlError, OSError) as error:
            # A mistyped setting is the user's to correct, not a fact about the project.
            if getattr(error, "code", "") == "bad_config":
                raise
            # The file may be committed, and should not tell where this checkout is.
            reason = str(error).replace(str(workspace.root), ".")
            return schema.Unavailable(unavailable=reason)

    now = dt.datetime.now(dt.UTC).replace(microsecond=0)
    git = ask(lambda: _git(History(workspace)))
    commit = git.commit if isinstance(git, schema.Git) else None
    with Catalog(workspace.from_root().own()) as catalog:
        return schema.State(
            meta=schema.Meta(generated_at=now, commit=commit),
            git=git,
            changelog=ask(lambda: _changelog(ChangelogFiles(workspace))),
            tests=ask(lambda: schema.Suite(count=count_tests(workspace, occasion, approve))),
            context_files=ask(lambda: _context_files(workspace)),
            decisions=ask(lambda: _decisions(catalog)),
            epics=ask(lambda: epics_of(workspace)),
            drift=ask(DriftFinder(catalog).findings),
        )


def _git(history: History) -> schema.Git:
    head = history.resolve("HEAD")
    commits = [
        schema.RecentCommit(
            sha=commit.sha[:SHORT_SHA],
            date=commit.date,
            author=shorten(commit.author),
            subject=shorten(redact(commit.subject)),
        )
        for commit in (history.latest(head, _RECENT) if head else ())
    ]
    return schema.Git(branch=history.current_branch(), commit=head, recent_commits=commits)


def _changelog(changelog: ChangelogFiles) -> schema.Changelog:
    if not changelog.path.is_file():
        message = f"There is no {changelog.name}; `adrl changelog update` starts one."
        raise AdrlError("no_changelog", message)
    entries = [entry for page in changelog.pages() for entry in page.entries]
    recent = [
        schema.RecentEntry(
            pr=entry.pr,
            sha=entry.keys[0][:SHORT_SHA] if entry.keys else None,
            date=entry.date,
            title=shorten(redact(entry.title)),
        )
        for entry in entries[:_RECENT]
    ]
    return schema.Changelog(path=changelog.name, recent_entries=recent)


def _context_files(workspace: Workspace) -> list[schema.ContextFile]:
    return [
        schema.ContextFile(
            path=name, modified_at=dt.datetime.fromtimestamp(int(file.stat().st_mtime), dt.UTC)
        )
        for name, file in context_files(workspace).items()
    ]


def _decisions(catalog: Catalog) -> schema.Decisions:
    return schema.Decisions(
        in_force=[
            schema.Decision(id=row["id"], title=row["title"], status=ADRStatus(row["status"]))
            for row in catalog.in_force()
        ],
        open_hypotheses=[
            schema.Hypothesis(
                id=row["id"],
                title=row["title"],
                epic=catalog.stored_fields(row["file"]).get("source_epic_id"),
            )
            for row in catalog.summaries([ADRStatus.PROPOSED])
        ],
        unreadable=list(catalog.problems()),
    )
