"""Counting a project's tests. That runs its code, so it is bounded, and hooks must opt in."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Final, Literal

from lifecycle.core.errors import AdrlError
from lifecycle.project.config import Config
from lifecycle.project.processes import Launch, NotStarted, TimedOut, Unfinished, execute, tail
from lifecycle.project.workspace import Workspace
from lifecycle.text.lines import shorten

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


def count_tests(workspace: Workspace, occasion: Occasion) -> int:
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
    with tempfile.TemporaryDirectory(prefix="adrl-", ignore_cleanup_errors=True) as scratch:
        if command:
            return _count_with(command, workspace.root, Path(scratch), seconds)
        return _count_with_pytest(workspace.root, Path(scratch), seconds)


def _command_in(settings: Config) -> list[str]:
    words = settings.texts("test_command")
    if not isinstance(settings.values.get("test_command"), str):
        return words
    try:
        return shlex.split(words[0])
    except ValueError:
        raise settings.invalid("test_command", "a command with its quotes closed") from None


def _count_with_pytest(root: Path, scratch: Path, seconds: float) -> int:
    (scratch / "adrl_count.py").write_text(_PLUGIN)
    options = ["--collect-only", "-q", "-p", "adrl_count", "-o", f"cache_dir={scratch / 'cache'}"]
    # The root is there as it is under `python -m pytest`, which many projects rely on.
    search_path = filter(None, (str(scratch), str(root), os.environ.get("PYTHONPATH")))
    status, output, errors = _run(
        [*_pytest(root), *options], root, scratch, seconds, PYTHONPATH=os.pathsep.join(search_path)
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
    cause = shorten(next(lines, _last_line(output)).removeprefix("E  "), 200)
    return _uncounted(f"{program} exited with status {status}" + (f": {cause}" if cause else "."))


def _uncounted(reason: str) -> AdrlError:
    return AdrlError("tests_uncounted", reason)
