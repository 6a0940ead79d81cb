import pytest

from lifecycle import BadInput
from lifecycle.project.workspace import Workspace
from tests.support import Project

RECORD = "# Use A\n\n## Status\n\nAccepted\n\n## Decision\n\nA.\n"
DEFAULT = "docs/decisions"
USUAL = """
. adr adrs ADR .adr decisions decision-records architecture-decision-log doc/adr docs/adr
docs/ADRs docs/decisions docs/madr docs/decision_log docs/architecture/decisions
doc/architecture/decisions docs/architecture docs/arch docs/09-architecture-decisions docs
docs/source/decisions docs/modules/ROOT/pages/adr architecture/adr arch/decisions
documentation/design-decisions .github/adr site/content/adr src/docs/adr backend/doc/adr
"""
PACKAGES = """\
project:
  name: Shop
  packages:
    - name: core
      path: ./packages/core
      adrFolder: ./packages/core/log
    - adrFolder: "./elsewhere/web log" # quoted
      path: ./packages/web
  adrFolder: ./log
"""


@pytest.fixture
def repo(tmp_path):
    """Discovery reads only git's files, so none is run."""
    made = Project(tmp_path / "shop")
    made.write(".git/HEAD", "ref: refs/heads/main\n")
    return made


def found(repo, start="."):
    (repo.root / start).mkdir(parents=True, exist_ok=True)
    return Workspace.around(repo.root / start).folder.relative_to(repo.root).as_posix()


@pytest.mark.parametrize("folder", USUAL.split())
def test_a_usual_place_is_found_from_anywhere_in_the_project(repo, folder):
    for name in ("0001-use-a.md", "0002-use-b.md"):
        repo.write(f"{folder}/{name}", RECORD)
    assert found(repo) == found(repo, "lib/deep") == found(repo, folder) == folder


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("decisions/notes.md docs/adr/0001-a.md", "docs/adr"),
        ("docs/adr/README.md docs/decisions/use-a.md", "docs/decisions"),
        ("docs/architecture/adr-001.md docs/architecture/adr/0001-a.md", "docs/architecture/adr"),
        ("docs/adr/0001-a.md docs/team/adr/0001-a.md", "docs/adr"),
        ("docs/adr/template.md", "docs/adr"),
        ("docs/adr/README.md backend/docs/adr/0001-a.md", "docs/adr"),
        ("adr/__init__.py adr/README.md", DEFAULT),
        ("vendor/docs/adr/0001-a.md examples/docs/adr/0001-a.md", DEFAULT),
        ("docs/node_modules/x/adr/0001-a.md docs/_build/adr/0001-a.md", DEFAULT),
        ("lib/.git lib/docs/adr/0001-a.md", DEFAULT),
        ("api/docs/adr/0001-a.md web/docs/adr/0001-a.md", DEFAULT),
    ],
)
def test_the_likeliest_folder_wins(repo, files, expected):
    for file in files.split():
        repo.write(file, RECORD)
    assert found(repo) == expected


def test_numbered_chapters_are_not_records(repo):
    for folder in ("docs", "tutorial"):
        repo.write(f"{folder}/01-install.md", "# Install\n\nRun it and check its status.\n")
    assert found(repo) == found(repo, "tutorial") == DEFAULT


def test_a_package_has_its_own_folder_where_the_project_has_none(repo):
    repo.write("services/api/docs/adr/0001-a.md", RECORD)
    assert found(repo, "services/api/src") == "services/api/docs/adr"


def test_without_git_the_folder_is_found_from_inside_it(tmp_path):
    plain = Project(tmp_path)
    plain.write("adr/use-a.md", RECORD)
    assert found(plain) == found(plain, "adr") == "adr"


@pytest.mark.parametrize(
    "content",
    [b"my log\n", b"./my log/ \r\nmore", b"\xef\xbb\xbf.\\my log", "my log".encode("utf-16")],
)
def test_adr_dir_wins_over_the_usual_places(repo, content):
    repo.write("docs/adr/0001-a.md", RECORD)
    repo.write(".adr-dir", content)
    assert found(repo, "src") == "my log"
    repo.write(".adrl.toml", 'dir = "ours"\n')
    assert found(repo) == "ours"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_log4brains_gives_a_packages_folder_inside_that_package(repo, newline):
    repo.write(".log4brains.yml", PACKAGES.replace("\n", newline))
    assert found(repo) == found(repo, "packages") == "log"
    assert found(repo, "packages/core/src") == "packages/core/log"
    assert found(repo, "packages/web") == found(repo, "elsewhere/web log") == "elsewhere/web log"


def test_a_declared_folder_may_not_leave_the_project(repo):
    repo.write(".adr-dir", "../other")
    with pytest.raises(BadInput, match="leads outside"):
        found(repo)


def test_tasks_whose_front_matter_logs_a_reviewers_decision_are_no_records(project):
    project.add("Use PostgreSQL", "accepted")
    task = (
        "---\nstatus: done\nturns:\n  - turn: 1\n    decision: approve\n---\n# Do\n\n## Context\n"
    )
    for number in (1, 2, 3):
        project.write(f"tasks/backlog/export/TASK-EX-00{number}-step.md", f"{task}\nSome need.\n")
    assert [row["title"] for row in project.json("list")] == ["Use PostgreSQL"]
