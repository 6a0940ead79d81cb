"""A repository with several ADR folders."""

import os
from pathlib import Path

import pytest

from tests.support import Project


def record(number, title, status="Accepted"):
    return f"# {number}. {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{title}.\n"


@pytest.fixture
def monorepo(project):
    project.write("docs/adr/0001-use-git.md", record(1, "Use git"))
    project.write("packages/api/docs/adr/0001-use-rest.md", record(1, "Use REST"))
    project.write("packages/api/docs/adr/0002-use-json.md", record(2, "Use JSON"))
    project.write("packages/web/.archgate/adrs/0001-use-react.md", record(1, "Use React"))
    project.write("packages/web/src/app.ts", "")
    project.commit()
    return project


def ids(project, *arguments):
    return [row["id"] for row in project.json("list", *arguments)]


def error(project, *arguments):
    return project.run(*arguments, "--json").json["error"]["code"]


def test_every_folder_is_listed_and_only_home_keeps_bare_ids(monorepo):
    assert ids(monorepo) == ["ADR-0001", "api:ADR-0001", "api:ADR-0002", "web:ADR-0001"]
    shown = monorepo.json("show", "api:1")
    assert shown["location"] == "packages/api/docs/adr/0001-use-rest.md"
    assert shown["file"] == "../../packages/api/docs/adr/0001-use-rest.md"
    assert monorepo.json("check")["findings"] == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1", "ADR-0001"),
        ("root:1", "ADR-0001"),
        ("2", "api:ADR-0002"),
        ("WEB:ADR-0001", "web:ADR-0001"),
        ("0001-use-react", "web:ADR-0001"),
        ("api:0001-use-rest.md", "api:ADR-0001"),
        ("packages/api/docs/adr/0001-use-rest.md", "api:ADR-0001"),
    ],
)
def test_an_id_works_wherever_it_means_one_record(monorepo, typed, meant):
    assert monorepo.json("show", typed)["id"] == meant


@pytest.mark.parametrize(
    "place",
    [
        "vendor/lib/docs/adr",
        "packages/api/node_modules/x/docs/adr",
        "packages/api/integration-tests/project/docs/adr",
        "fixtures/adr",
        "ignored/docs/adr",
        "website/versioned_docs/v1/adr",
    ],
)
def test_other_peoples_folders_and_test_data_are_left_out(monorepo, place):
    monorepo.write(".gitignore", "ignored/\n")
    monorepo.write(f"{place}/0001-x.md", record(1, "X"))
    assert len(ids(monorepo)) == 4


def test_a_worktree_inside_the_project_is_left_out(monorepo):
    monorepo.git("worktree", "add", "-q", "inner")
    assert len(ids(monorepo)) == 4


def test_a_new_folder_shows_at_once_and_a_warm_call_searches_nothing(monorepo, monkeypatch):
    ids(monorepo)
    monorepo.write("packages/cli/doc/decisions/0001-use-go.md", record(1, "Use Go"))
    assert "cli:ADR-0001" in ids(monorepo)
    monkeypatch.setattr("lifecycle.project.folder_search._search", None)
    monorepo.write("packages/web/src/more.ts", "")
    assert "cli:ADR-0001" in ids(monorepo)


def test_folders_are_found_without_git(tmp_path):
    plain = Project(tmp_path)
    for name in ("a", "b"):
        plain.write(f"{name}/docs/adr/0001-x.md", record(1, "X"))
    assert ids(plain) == ["a:ADR-0001", "b:ADR-0001"]


def test_components_of_one_name_are_told_apart(project):
    for name in ("apps/core", "libs/core"):
        project.write(f"{name}/docs/adr/0001-x.md", record(1, "X"))
    assert ids(project) == ["apps/core:ADR-0001", "libs/core:ADR-0001"]
    assert project.json("show", "libs/core:1")["location"].startswith("libs/")


def test_the_only_folder_is_home_wherever_it_is(project):
    project.write(".archgate/adrs/0001-x.md", record(1, "X"))
    assert ids(project) == ["ADR-0001"]
    assert project.json("new", "Y")["location"] == ".archgate/adrs/0002-y.md"


def test_a_new_record_goes_to_the_folder_nearest_its_scope_or_the_caller(monorepo):
    assert monorepo.json("new", "A", "--scope", "packages/api/src/**")["id"] == "api:ADR-0003"
    both = ("--scope", "packages/api/**", "--scope", "packages/web/**")
    assert monorepo.json("new", "B", *both)["id"] == "ADR-0002"
    assert Project(monorepo.root / "packages/web/src").json("new", "C")["id"] == "web:ADR-0002"


def test_with_no_home_new_asks_and_check_still_checks(project):
    project.write("backend/docs/adr/001-orm.md", record(1, "ORM"))
    project.write("frontend/docs/adr/001-spa.md", record(1, "SPA", "Superseded by ADR-9"))
    before = project.snapshot()
    assert error(project, "new", "Keep logs") == "ambiguous_folder"
    assert error(project, "show", "1") == "ambiguous_id"
    assert project.snapshot() == before
    report = project.run("check", "--json").json
    assert (report["records"], report["errors"]) == (2, 1)
    assert project.json("new", "No ORM", "--supersedes", "backend:1")["id"] == "backend:ADR-0002"
    assert project.json("init")["folders"] == ["backend/docs/adr", "frontend/docs/adr"]
    assert len(ids(project)) == 3
    assert not (project.root / "docs").exists()


@pytest.mark.parametrize("old", ["ADR-0001", "api:ADR-0001", "web:ADR-0001"])
@pytest.mark.parametrize("scope", ["**", "packages/api/**", "packages/web/**"])
def test_supersession_crosses_folders_and_can_be_undone(monorepo, old, scope):
    made = monorepo.json(
        *("new", "Start again", "--decision", "Anew", "--status", "accepted"),
        *("--scope", scope, "--supersedes", old),
    )
    retired = monorepo.json("show", old)
    assert (retired["status"], retired["superseded_by"]) == ("superseded", [made["id"]])
    assert retired["history"][-1]["targets"] == [made["id"]]
    assert monorepo.json("show", made["id"])["supersedes"] == [old]
    assert monorepo.json("check", "--base", "HEAD")["findings"] == []
    assert monorepo.json("undo", old, "--reason", "Mistake")["status"] == "accepted"


def test_a_file_means_the_same_whichever_folder_is_home(project):
    project.write(
        ".log4brains.yml",
        "project:\n  adrFolder: ./docs/adr\n  packages:\n"
        "    - name: ui\n      path: ./web\n      adrFolder: ./web/log\n",
    )
    project.write("docs/adr/20200101-use-css.md", record(1, "Use CSS").replace("1. ", ""))
    project.write("web/log/20200102-use-sass.md", record(1, "Use Sass").replace("1. ", ""))
    project.json("supersede", "20200101-use-css", "--by", "ui:20200102-use-sass")
    seen_from_web = Project(project.root / "web").json("show", "root:20200101-use-css")
    assert seen_from_web["superseded_by"] == ["20200102-use-sass.md"]
    assert seen_from_web["history"][-1]["targets"] == ["20200102-use-sass.md"]


def test_renumbering_mends_links_from_other_folders(monorepo):
    monorepo.json("supersede", "web:1", "--by", "api:2")
    assert monorepo.json("renumber", "api:2", "--to", "7")["id"] == "api:ADR-0007"
    assert monorepo.json("show", "web:1")["superseded_by"] == ["api:ADR-0007"]
    assert monorepo.json("check")["findings"] == []


def test_the_base_is_compared_in_every_folder(monorepo):
    (monorepo.root / "packages/api/docs/adr/0002-use-json.md").unlink()
    findings = monorepo.run("check", "--base", "HEAD", "--json").json["findings"]
    assert [each["code"] for each in findings] == ["deleted_record"]


def test_config_names_the_folders_and_check_names_the_rest(monorepo):
    monorepo.write(".adrl.toml", 'dirs = ["packages/api/docs/adr", "docs/adr"]\n')
    assert ids(monorepo) == ["ADR-0001", "api:ADR-0001", "api:ADR-0002"]
    [finding] = monorepo.json("check")["findings"]
    assert finding["code"] == "unused_folder"
    monorepo.write(".adrl.toml", 'dir = "docs/adr"\n')
    assert ids(monorepo) == ids(monorepo, "--dir", "docs/adr") == ["ADR-0001"]
    assert len(monorepo.json("init")["unused_folders"]) == 2


def test_a_shared_folder_is_read_but_never_written_or_checked(monorepo, tmp_path):
    shared = Project(tmp_path / "handbook")
    shared.write("docs/adr/0001-use-tls.md", record(1, "Use TLS") + "\n[gone](gone.md)\n")
    config = Project(Path(os.environ["ADRL_CONFIG_DIR"]))
    config.write("config.toml", f"shared_dirs = ['{shared.root}/docs/adr']\n")
    before = shared.snapshot(), monorepo.snapshot()
    assert monorepo.json("search", "TLS")[0]["id"] == "handbook:ADR-0001"
    assert error(monorepo, "supersede", "handbook:1", "--by", "1") == "read_only_folder"
    assert error(monorepo, "renumber", "handbook:1") == "read_only_folder"
    assert (shared.snapshot(), monorepo.snapshot()) == before
    report = monorepo.json("check")
    assert (report["records"], report["findings"]) == (4, [])


PLAN = "---\nstatus: approved\n---\n\n# ADR-1 plan\n\n## Background\n\nX\n\n## Decisions\n\nY\n"
FULL = "# {0}\n\nStatus: accepted\n\n## Context\n\nX\n\n## Decision\n\nY\n\n## Consequences\n\nZ\n"
GERMAN = "# {0}\n\nStatus: akzeptiert\n\n## Kontext\n\nX\n\n## Entscheidung\n\nY\n"


def locations(project):
    return [row["location"] for row in project.json("list")]


@pytest.mark.parametrize(
    ("folder", "name", "text"),
    [
        (".planning/adr", "00{}-x.md", FULL),
        ("handbook/engineering/why", "000{}-x.md", FULL),
        ("rfcs", "000{}-x/README.md", FULL),
        ("notes/choices", "topic-{}x.md", FULL),
        ("doku/entscheidungen", "000{}-x.md", GERMAN),
    ],
)
def test_a_folder_is_known_by_its_pages_and_one_guide_does_not_hide_it(project, folder, name, text):
    project.write("00_START_HERE.md", FULL.format("Start here"))
    files = [f"{folder}/{name.format(number)}" for number in (1, 2)]
    for file in files:
        project.write(file, text.format("Use X"))
    assert locations(project) == files
    assert project.json("new", "Y")["location"].startswith(folder)


def test_plans_and_skills_that_are_named_after_records_are_none(monorepo):
    for name in ("adr-001-plan.md", "adr-002-plan.md", "2024-01-01-design.md"):
        monorepo.write(f"docs/plans/{name}", PLAN)
    for name in ("SKILL.md", "QUICK_START.md"):
        monorepo.write(f".github/tools/adr/{name}", "# Using the skill\n\nRun it.\n")
    monorepo.write(".github/tools/adr/SUMMARY_OF_WORK.md", FULL.format("Summary"))
    assert len(ids(monorepo)) == 4


def test_a_few_notes_are_not_home_beside_many_records(project):
    project.write(".agent/decisions/0001-note.md", record(1, "Note"))
    for number in range(1, 9):
        project.write(f".process/architecture/ADR-00{number}-x.md", FULL.format("X"))
    assert project.json("show", "1")["location"].startswith(".process/")


def test_reports_and_guides_beside_one_record_are_not_records(monorepo):
    monorepo.write("docs/theme/ADR-001-colours.md", FULL.format("ADR-001: Colours"))
    monorepo.write("docs/theme/trial.md", "# Trial\n\nStatus: Done\n\n## Background\n\nFonts.\n")
    monorepo.write("docs/theme/writing.md", "# Writing a theme\n\nStatus: Accepted\n")
    assert [each for each in locations(monorepo) if "theme" in each] == [
        "docs/theme/ADR-001-colours.md"
    ]


@pytest.mark.parametrize("place", [".private/adr", "docs"])
def test_a_real_folder_that_is_left_out_is_named(monorepo, place):
    monorepo.write(".gitignore", ".private/\n")
    monorepo.write(f"{place}/ADR-007-x.md", FULL.format("X"))
    assert len(ids(monorepo)) == 4
    [finding] = monorepo.json("check")["findings"]
    assert (finding["code"], finding["location"]) == ("unused_folder", place)
    assert f"{place} holds records too" in monorepo.run("list").err


def test_records_are_found_among_many_more_notes(project):
    for number in (1, 2):
        project.write(f"docs/work/ADR-00{number}-x.md", FULL.format("X"))
    for day in range(1, 9):
        project.write(
            f"docs/work/2024-01-0{day}-plan.md", "# Plan\n\nStatus: Done\n\n## Background\n\nX\n"
        )
    assert ids(project) == ["ADR-0001", "ADR-0002"]
