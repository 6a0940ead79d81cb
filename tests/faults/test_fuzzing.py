"""Splices awkward text into each kind of file that adrl parses, and runs what reads it.

`make test-long` does so thousands of times. What it finds belongs in that parser's own tests.
"""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifecycle.testing.strategies import awkward_text
from tests.faults import operations
from tests.support import Project

pytestmark = pytest.mark.exhaustive

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
FAULTS = ("internal_error", "Please report this file as a bug", "please report the file as a bug")

_PIECES = ["[", "]", "{", "}", "- ", "&a ", "*a", "!!", "::", "|===", "----", ".. ", "9" * 30, "-1"]
splices = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.sampled_from([0, 0, 1, 3, 10, 60]),
        (awkward_text() | st.sampled_from(_PIECES)).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=3,
)


def spliced(data, edits):
    for where, length, piece in edits:
        at = int(where * len(data))
        data = data[:at] + piece + data[at + length :]
    return data


def samples(*folders):
    return sorted(
        file for name in folders for file in (FIXTURES / name).rglob("*.*") if file.is_file()
    )


def fuzz(project, targets, commands):
    """`targets` are pairs of a path in the project and the bytes to start from."""

    @settings(max_examples=settings().max_examples // 4)
    @given(target=st.sampled_from(targets), edits=splices)
    def attempt(target, edits):
        scratch = project.root.with_name("scratch")
        shutil.rmtree(scratch, ignore_errors=True)
        copy = Project(shutil.copytree(project.root, scratch))
        copy.write(target[0], spliced(target[1], edits))
        for command in commands:
            run = copy.run(*(str(word).replace("FILE", target[0]) for word in command))
            assert not any(fault in run.err for fault in FAULTS), (command, run.err)

    attempt()


def own(project, *patterns):
    files = [file for pattern in patterns for file in project.root.glob(pattern)]
    assert len(files) >= len(patterns)
    return [(str(file.relative_to(project.root)), file.read_bytes()) for file in files]


def test_records_in_every_style(project):
    project.write(".adr-dir", "adr")
    project.write("adr/0002-next.md", "# 2. Next\n\n## Status\n\nAccepted\n")
    records = [f for f in samples("styles") if f.suffix in (".md", ".rst", ".adoc")]
    targets = [(f"adr/0001-fuzzed{file.suffix}", file.read_bytes()) for file in records]
    reads = [["show", 1], ["search", "use"], ["check"], ["site", "out"]]
    fuzz(
        project,
        targets,
        [*reads, ["supersede", 1, "--by", 2], ["undo", 1, "--reason", "R"], ["new", "T"]],
    )


def test_records_with_a_history(project):
    project.json(*operations.verdict(project))
    commands = [["history", 3], ["check", "--fix"], ["undo", 3, "--reason", "R"], ["renumber", 1]]
    fuzz(project, own(project, "docs/decisions/*"), commands)


def test_epics_debt_and_handoffs(project):
    project.json(*operations.epic_debt(project))
    commands = [
        ["epic", "next", "E1"],
        ["epic", "handoff", "E1"],
        ["epic", "list"],
        ["site", "out"],
    ]
    commands += [["epic", "signal", "E1", "lovejoy_merge", "--actor", "lovejoy"]]
    fuzz(project, own(project, "docs/epics/*", "TODO-*"), commands)


def test_task_files_and_specs(project):
    targets = [(f"input/{file.name}", file.read_bytes()) for file in samples("guardkit", "speckit")]
    fuzz(project, targets, [["capture", "--from", "FILE"]])


@pytest.mark.parametrize("pattern", ["docs/CHANGELOG.md", ".hestai/context/*.oct", ".adrl.toml"])
def test_derived_files_and_config(project, pattern):
    project.json("init")
    project.add()
    project.commit("Add a record (#1)")
    commands = [
        ["stale"],
        ["changelog", "update"],
        ["changelog", "archive"],
        ["clock-in", "--no-tests"],
    ]
    for command in commands[1:]:
        project.json(*command)
    project.commit("Go on (#2)")
    fuzz(project, own(project, pattern), commands)
