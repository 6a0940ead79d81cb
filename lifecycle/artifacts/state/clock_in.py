"""Writing the current state. A source that fails costs its own part and no other."""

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
from typing import Any, Final

from detectors.redaction import redact
from detectors.text import one_line, shorten
from lifecycle.artifacts.changelog.entries import SHORT_SHA
from lifecycle.artifacts.changelog.page import ChangelogFiles
from lifecycle.artifacts.state.drift import DriftFinder, context_files
from lifecycle.artifacts.state.formats import State, render
from lifecycle.artifacts.state.location import STATE_TYPE, STATE_VERSION, StateFile
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import OPEN_STATES, EpicState, FeedbackStatus
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.planning.session import Store
from lifecycle.project import processes
from lifecycle.project.config import Config
from lifecycle.project.files import write_atomically, writing_files
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_RECENT: Final = 10
_TIMEOUT_SECONDS: Final = 60
#: The host stops a hook that takes too long, and the briefing would be lost with it.
_HOOK_TIMEOUT_SECONDS: Final = 20
_NOTHING_COLLECTED: Final = 5
#: Beside one of these, pytest's zero says nothing about the project's tests.
_OTHER_BUILDS: Final = r"(package|composer)\.json|go\.mod|Cargo\.toml|pom\.xml|Gemfile|.*\.gradle.*"
_SCRIPTS: Final = "Scripts" if os.name == "nt" else "bin"
_COLOUR: Final = re.compile(r"\x1b\[[0-9;]*m")
_SUMMARY: Final = re.compile(r"^[= ]*(?:no|(\d{1,12})(?:/\d+)?) tests? collected\b", re.MULTILINE)
# What pytest prints depends on the project's options and plugins. Its list of items does not.
_PLUGIN: Final = """\
import atexit

def pytest_collection_finish(session):
    atexit.register(print, f"\\n{len(session.items)} tests collected")
"""


def clock_in(
    workspace: Workspace,
    files: Sequence[StateFile],
    count: Callable[[], int],
    *,
    dry_run: bool = False,
) -> State:
    """Query the project now, and write the answers to each file. `count` counts its tests."""

    def ask(query: Callable[[], Any]) -> Any:
        try:
            return _cleaned(query())
        except (AdrlError, OSError) as error:
            # A mistyped setting is the user's to correct, not a fact about the project.
            if getattr(error, "code", "") == "bad_config":
                raise
            # The file may be committed, and should not tell where this checkout is.
            return {"unavailable": _cleaned(str(error).replace(str(workspace.root), "."))}

    for file in files:
        file.require_replaceable(workspace.root)
    git = ask(lambda: _git(History(workspace)))
    meta = {"type": STATE_TYPE, "version": STATE_VERSION, "generated_at": _time(None)}
    with Catalog(workspace.from_root().own()) as catalog:
        state = {
            "meta": meta | {"commit": git.get("commit")},
            "git": git,
            "changelog": ask(lambda: _changelog(ChangelogFiles(workspace))),
            "tests": ask(lambda: {"count": count()}),
            "context_files": ask(lambda: _context_files(workspace)),
            "decisions": ask(lambda: _decisions(catalog)),
            "epics": ask(lambda: _epics(workspace)),
            "drift": ask(lambda: [each._asdict() for each in DriftFinder(catalog).findings()]),
        }
    with writing_files():
        for file in () if dry_run else files:
            write_atomically(file.path, render(state, file.format).encode())
    return state


def _cleaned(value: Any) -> Any:
    """With each text redacted, and on one line."""
    if isinstance(value, dict):
        return {key: _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return one_line(redact(value)) if isinstance(value, str) else value


def _time(seconds: float | None) -> str:
    moment = dt.datetime.fromtimestamp(seconds, dt.UTC) if seconds else dt.datetime.now(dt.UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _git(history: History) -> State:
    head = history.resolve("HEAD")
    commits = [
        {
            "sha": commit.sha[:SHORT_SHA],
            "date": commit.date.isoformat(),
            "author": shorten(commit.author),
            "subject": shorten(redact(commit.subject)),
        }
        for commit in (history.latest(head, _RECENT) if head else ())
    ]
    return {"branch": history.current_branch(), "commit": head, "recent_commits": commits}


def _changelog(changelog: ChangelogFiles) -> State:
    if not changelog.path.is_file():
        message = f"There is no {changelog.name}; `adrl changelog update` starts one."
        raise AdrlError("no_changelog", message)
    entries = [entry for page in changelog.pages() for entry in page.entries]
    recent = [
        {
            "pr": entry.pr,
            "sha": entry.keys[0][:SHORT_SHA] if entry.keys else None,
            "date": entry.date,
            "title": shorten(redact(entry.title)),
        }
        for entry in entries[:_RECENT]
    ]
    return {"path": changelog.name, "recent_entries": recent}


def _context_files(workspace: Workspace) -> list[State]:
    files = context_files(workspace).items()
    return [{"path": name, "modified_at": _time(file.stat().st_mtime)} for name, file in files]


def _decisions(catalog: Catalog) -> State:
    in_force = [{k: row[k] for k in ("id", "title", "status")} for row in catalog.in_force()]
    proposals = [
        {
            "id": row["id"],
            "title": row["title"],
            "epic": catalog.stored_fields(row["file"]).get("source_epic_id"),
        }
        for row in catalog.summaries([ADRStatus.PROPOSED])
    ]
    hidden = [str(catalog.workspace.relative(f)) for f in catalog.workspace.records_not_checked_out]
    unreadable = [*catalog.problems(), *hidden]
    return {"in_force": in_force, "open_hypotheses": proposals, "unreadable": unreadable}


def _epics(workspace: Workspace) -> list[State]:
    with Store(workspace).reading() as session:
        plan = session.plan
        rows = [(e.id, e.title, e.state.value, [*_blockers(plan, e)]) for e in plan.in_order()]
    rows += [(name, "", "unknown", [error.message]) for name, error in plan.unreadable.items()]
    return [dict(zip(("id", "title", "state", "blockers"), row, strict=True)) for row in rows]


def _blockers(plan: Plan, epic: Epic) -> Iterator[str]:
    if epic.state not in OPEN_STATES:
        return
    if epic.state is EpicState.BLOCKED:
        yield epic.reason or "It was blocked with no reason given."
    if epic.state in (EpicState.PLANNED, EpicState.BLOCKED):
        for other in plan.holding_up(epic):
            yield f"{other.id} holds the lane, and is {other.state}."
    if epic.state is EpicState.VERIFIED and plan.lacks_sign_off(epic):
        yield f"{epic.adr} has not been signed off by {' or '.join(epic.sign_off)}."
    for item in epic.items(FeedbackStatus.UNTRIAGED):
        yield f"Feedback {item.id} is not triaged: {item.text}"
    for item in epic.items(FeedbackStatus.FIX_NOW):
        yield f"Feedback {item.id} is waiting to be fixed: {item.text}"


def count_tests(
    workspace: Workspace, approve: processes.Approve | None = None, skip_because: str = ""
) -> int:
    """Without `approve` it is for a hook. Raises an `AdrlError` whenever there is no true count."""
    project, user = workspace.config.section("state"), workspace.user_config.section("state")
    if skip_because or not all(each.flag("count_tests", True) for each in (project, user)):
        raise _uncounted(skip_because or "Counting tests is turned off.")
    seconds = project.number("test_timeout", user.number("test_timeout", _TIMEOUT_SECONDS))
    if approve is None:
        if not user.flag("count_tests_in_hooks") or _command_in(project):
            raise _uncounted("A hook does not run the project's code; `adrl clock-in` counts them.")
        seconds = user.number("test_timeout", _HOOK_TIMEOUT_SECONDS)
    root, own = workspace.root, _command_in(project) or _command_in(user)
    command, named = own or _pytest(root), shlex.join(own) or "pytest --collect-only"
    try:
        processes.require_trust(workspace, {"the test count": named}, approve)
    except Refusal:
        message = f"Counting runs `{shorten(named)}`. If you trust it, run `adrl clock-in --trust`."
        raise _uncounted(message) from None
    environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryDirectory(prefix="adrl-", ignore_cleanup_errors=True) as scratch:
        if not own:
            Path(scratch, "adrl_count.py").write_text(_PLUGIN)
            command += ["--collect-only", "-qq", "-p", "adrl_count", "-o", f"cache_dir={scratch}/c"]
            # The root is there as it is under `python -m pytest`, which many projects rely on.
            search_path = filter(None, (scratch, str(root), os.environ.get("PYTHONPATH")))
            environment["PYTHONPATH"] = os.pathsep.join(search_path)
        done = processes.run(command, root, seconds, environment)
    count = _count_in(done, Path(own[0]).name if own else "pytest")
    if not (count or own) and any(re.fullmatch(_OTHER_BUILDS, name) for name in os.listdir(root)):
        raise _uncounted("pytest finds no tests. To count another kind, set `state.test_command`.")
    return count


def _command_in(settings: Config) -> list[str]:
    words = settings.texts("test_command")
    try:
        is_one_text = isinstance(settings.values.get("test_command"), str)
        return shlex.split(words[0]) if is_one_text else words
    except ValueError:
        raise settings.invalid("test_command", "a command with its quotes closed") from None


def _pytest(root: Path) -> list[str]:
    """The project's own, since adrl is often installed apart from what the tests import."""
    environments = (root / ".venv", root / "venv", os.environ.get("VIRTUAL_ENV"))
    folders = [str(Path(place, _SCRIPTS)) for place in environments if place]
    if program := shutil.which("pytest", path=os.pathsep.join([*folders, *os.get_exec_path()])):
        return [program]
    if find_spec("pytest"):
        return [sys.executable, "-m", "pytest"]
    raise _uncounted("pytest is not installed.")


def _count_in(done: processes.Finished, program: str) -> int:
    output = _COLOUR.sub("", done.output.decode(errors="replace")).strip()
    if done.status == 0 and (number := re.search(r"(?m)^\s*(\d{1,12})\Z", output[-100:])):
        return int(number[1])
    if done.status in (0, _NOTHING_COLLECTED) and (counts := _SUMMARY.findall(output)):
        return int(counts[-1] or 0)
    if done.status and (cause := re.search(r"(?m)^(?:E  |(?=ERROR:? ))(.*)", output)):
        raise _uncounted(f"{program} failed: {shorten(redact(cause[1]), 200)}")
    raise _uncounted(f"{program} {done.fault or 'printed neither a number nor a count of tests'}.")


def _uncounted(reason: str) -> AdrlError:
    return AdrlError("tests_uncounted", reason)
