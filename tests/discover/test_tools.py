"""What came and went, from manifests and the names of files."""

import pytest

from lifecycle.discover.timeline import globs_for

REPLACEMENT = "Replace Moment with Day.js for dates"


def test_a_replacement_over_many_commits_is_told_once_with_its_quoted_reason(shop):
    before = shop.project.snapshot()
    found = shop.found()
    assert set(found) == {REPLACEMENT, "Use Express as the web framework", "Abandon Kafka"}
    swap = found[REPLACEMENT]
    assert (swap["kind"], swap["date"], swap["replaced"]) == ("replaced", "2021-05-02", ["moment"])
    assert (swap["chosen"][0], swap["scope"]) == ("dayjs", ["src/**"])
    assert swap["rationale"] == "Moment is no longer maintained."
    assert [each["commit"] for each in swap["evidence"]] == [shop.added, shop.removed]
    assert found["Abandon Kafka"]["kind"] == "dead_end"
    assert found["Use Express as the web framework"]["rationale"] == ""
    assert (shop.project.snapshot(), shop.project.json("inbox")) == (before, [])


@pytest.mark.parametrize(
    ("before", "after", "title"),
    [
        ({".travis.yml": "a"}, {".github/workflows/ci.yml": "a"}, "Travis CI with GitHub Actions"),
        (
            {"requirements.txt": "psycopg2"},
            {"requirements.txt": "asyncpg"},
            "psycopg2 with asyncpg",
        ),
        ({"Gemfile": "gem 'resque'"}, {"Gemfile": "gem 'sidekiq'"}, "Resque with Sidekiq"),
        ({"pom.xml": "<project/>"}, {"build.gradle": ""}, "Maven with Gradle"),
        (
            {"go.mod": "module m\nrequire github.com/sirupsen/logrus v1.0.0"},
            {"go.mod": "module m\nrequire go.uber.org/zap v1.0.0"},
            "Logrus with zap",
        ),
        (
            {"compose.yml": "services:\n  db:\n    image: mysql:8"},
            {"compose.yml": "services:\n  db:\n    image: postgres:16"},
            "MySQL with PostgreSQL",
        ),
        (
            {"a.tf": 'resource "aws_instance" "a" {}'},
            {"b.tf": 'resource "aws_ecs_service" "a" {}'},
            "Amazon EC2 with Amazon ECS",
        ),
        (
            {"build.gradle": "implementation 'org.x:spring-boot-starter-freemarker:1.0'"},
            {"build.gradle": "implementation 'org.x:spring-boot-starter-thymeleaf:1.0'"},
            "FreeMarker with Thymeleaf",
        ),
    ],
)
def test_rivals_are_known_in_every_kind_of_file(story, before, after, title):
    story.commit("2020-01-01", "Start", before)
    story.commit("2021-01-01", "Change", dict.fromkeys(before) | after)
    assert [each for each in story.found() if each.startswith(f"Replace {title} ")]


def test_unknown_packages_are_a_replacement_only_if_the_message_says_so(story):
    story.commit("2020-01-01", "Start", {"package.json": ["alpha", "gamma", "omega"]})
    story.commit("2021-01-01", "Switch to beta", {"package.json": ["beta", "gamma", "omega"]})
    story.commit("2022-01-01", "Reports", {"package.json": ["beta", "delta", "omega"]})
    story.commit("2023-01-01", "Use @new/omega", {"package.json": ["beta", "delta", "@new/omega"]})
    assert [title for title in story.found() if "Replace" in title] == ["Replace alpha with beta"]


def test_noise_is_left_out(story):
    files = {
        "package.json": ["lodash", "@types/node", "shop"],
        "vendor/lib/package.json": ["react"],
        "examples/one/package.json": ["vue"],
        "tools/a.py": "",
    }
    story.commit("2020-01-01", "Start", files)
    message = "Bump lodash from 1.0.0 to 2.0.0\n\nDecision: switch to Redis because it is faster"
    story.commit("2020-02-01", message, {"a": "a"}, author="dependabot[bot]")
    assert story.found() == {}


def test_a_moved_or_briefly_broken_manifest_changes_nothing(story):
    first = story.commit("2020-01-01", "Start", {"package.json": ["react"]})
    story.commit("2021-01-01", "Merge badly", {"package.json": "<<<<<<< HEAD"})
    story.commit("2021-06-01", "Mend", {"package.json": ["react"]})
    story.commit("2022-01-01", "Move", {"package.json": None})
    story.commit("2022-01-02", "Move, part 2", {"web/package.json": ["react"]})
    (react,) = story.found().values()
    assert (react["date"], react["evidence"][0]["commit"]) == ("2020-01-01", first)


def test_a_merged_branch_gives_its_own_commit_and_the_merge_gives_the_reason(story):
    story.commit("2020-01-01", "Start", {"a": "a"})
    story.project.git("checkout", "-qb", "cache")
    added = story.commit("2020-02-01", "wip", {"requirements.txt": "redis"})
    story.project.git("checkout", "-q", "main")
    message = "Merge pull request #1 from a/cache\n\nAdd Redis\n\nWe need keys that expire."
    story.git("2020-03-01", "merge", "--no-ff", "cache", "-m", message)
    (redis,) = story.found().values()
    assert (redis["date"], redis["evidence"][0]["commit"]) == ("2020-02-01", added)
    assert redis["rationale"] == "We need keys that expire."


def test_a_reason_for_something_else_in_the_commit_is_not_quoted(story):
    body = "* Add Redis\n\n* Skip the test because it is flaky\n\n* Tidy"
    story.commit("2020-01-01", f"Add Redis (#4)\n\n{body}", {"requirements.txt": "redis"})
    assert [each["rationale"] for each in story.found().values()] == [""]


@pytest.mark.parametrize(
    ("manifest", "declared", "suffix", "statement"),
    [
        ("requirements.txt", "alpha\nbeta", "py", "from beta.x import (\n  y,\n)"),
        ("package.json", ["alpha", "beta"], "tsx", "import {\n  y,\n} from 'beta/x';"),
        ("Cargo.toml", "[dependencies]\nalpha = '1'\nbeta = '1'", "rs", "use beta::{\n  y,\n};"),
        ("go.mod", "module m\nrequire x.io/beta v1.0.0", "go", 'import (\n\tb "x.io/beta/y"\n)'),
        ("build.gradle", "implementation 'org.beta:beta:1'", "kt", "import org.beta.Y"),
        ("a.csproj", '<P><PackageReference Include="Beta"/></P>', "cs", "\ufeffusing Beta.Y;"),
        ("composer.json", '{"require": {"beta/beta": "1"}}', "php", "<?php\nuse Beta\\Y;"),
    ],
)
def test_the_code_that_rests_on_a_package_gives_its_weight_and_scope(
    story, manifest, declared, suffix, statement
):
    code = {f"src/pay/{name}.{suffix}": f"{statement}\n" for name in "abcdefg"}
    code |= {f"src/mail/{name}.{suffix}": "" for name in "abcdefg"}
    story.commit("2020-01-01", "Start", {manifest: declared} | code)
    used = [each for title, each in story.found().items() if "beta" in title.lower()]
    assert [each["scope"] for each in used] == [["src/pay/**"]]
    assert "Use alpha" not in story.found()


@pytest.mark.parametrize(
    ("paths", "globs"),
    [
        (["src/pay/a.py", "src/pay/bank/b.py"], ["src/pay/**"]),
        (["main.go", "Gemfile"], ["/*.go", "Gemfile"]),
        ([f"src/{name}/a.py" for name in "abcdef"], ["src/**"]),
    ],
)
def test_a_scope_covers_new_code_beside_the_old(paths, globs):
    assert globs_for(paths) == globs


def test_what_a_kept_candidate_replaced_is_a_dead_end_in_the_whole_project(shop):
    project, swap = shop.project, shop.found("--save")[REPLACEMENT]
    project.json("inbox", "keep", swap["id"], "--accept")
    project.write("admin/report.js", "import moment from 'moment';\n")
    assert [each["file"] for each in project.json("enforce")["findings"]] == ["admin/report.js"]
    assert [(r["target"], r["paths"]) for r in project.json("rule", "suggest")] == [("Moment", [])]


@pytest.mark.parametrize(
    ("first", "second", "date"),
    [
        ("Add Handlebars", "Upgrade our copy of Handlebars", "2020-01-01"),
        ("Add Handlebars", "Remove Handlebars", "2023-01-01"),
        ("Add Handlebars & tidy", "Remove Handlebars globals", "2020-01-01"),
        ("Add handlebars.md", "Link to Handlebars", None),
        ("Add a note on Handlebars", "Link to Handlebars", None),
    ],
)
def test_a_tool_is_dated_from_its_use_before_a_manifest_declared_it(story, first, second, date):
    story.commit("2020-01-01", first, {"package.json": ["express"]})
    story.commit("2021-01-01", second, {"a.txt": ""})
    story.commit("2023-01-01", "Declare all", {"package.json": ["express", "handlebars"]})
    assert story.found()["Use Handlebars for templates"]["date"] == date


def test_a_replacement_is_dated_when_announced_and_says_if_it_has_ended(story):
    story.commit("2019-01-01", "Start", {"package.json": ["moment"]})
    story.commit("2020-01-01", "Start to replace Moment", {"package.json": ["moment", "dayjs"]})
    story.commit("2021-01-01", "Tidy up", {"package.json": ["dayjs"]})
    assert story.found()[REPLACEMENT]["date"] == "2020-01-01"
    story.commit("2023-01-01", "Format dates by hand", {"package.json": []})
    assert f"{REPLACEMENT} (until 2023)" in story.found()


def test_moving_files_is_no_decision_and_fenced_text_no_reason(story):
    story.commit("2020-01-01", "Start", {"package.json": ["moment"]})
    story.commit("2020-02-01", "Move the parser to lib/parser\n\nThis is because it is shared.")
    log = "~~~\nThe build failed because the disk is full.\n~~~"
    story.commit("2021-01-01", f"Replace moment with dayjs\n\n{log}", {"package.json": ["dayjs"]})
    assert [(title, each["rationale"]) for title, each in story.found().items()] == [
        (REPLACEMENT, "")
    ]


def test_a_workflow_that_tends_issues_is_not_ci(story):
    story.commit("2018-01-01", "Start", {".travis.yml": "a"})
    story.commit("2019-01-01", "Close old issues", {".github/workflows/stale.yml": "a"})
    assert list(story.found()) == ["Use Travis CI for CI"]


def test_a_long_overlap_is_a_replacement_if_the_removal_says_so(story):
    story.commit("2018-01-01", "Start", {".travis.yml": "a"})
    story.commit("2019-01-01", "More checks", {".github/workflows/ci.yml": "a"})
    story.commit("2022-01-01", "Drop Travis, as we moved to GitHub Actions", {".travis.yml": None})
    assert list(story.found()) == ["Replace Travis CI with GitHub Actions for CI"]


@pytest.mark.parametrize(
    ("path", "is_used"), [("index.d.ts", False), ("test/types.ts", False), ("src/a.ts", True)]
)
def test_a_compiler_alone_does_not_make_the_language(story, path, is_used):
    story.commit("2020-01-01", "Add TypeScript", {"package.json": ["typescript"], path: ""})
    assert ("Use TypeScript as the language" in story.found()) == is_used


@pytest.mark.parametrize(("folder", "is_used"), [("test", False), ("src", True)])
def test_a_framework_that_only_tests_import_is_not_the_products(story, folder, is_used):
    manifest = '{"devDependencies": {"express": "1", "ejs": "1"}}'
    code = {f"{folder}/{name}.js": "import 'express';\nimport 'ejs';\n" for name in "abcdefg"}
    story.commit("2020-01-01", "Start", {"package.json": manifest} | code)
    found = story.found()
    assert ("Use Express as the web framework" in found) == is_used
    assert is_used or found == {}


def test_a_new_dependency_manager_neither_dates_nor_replaces_a_package(story):
    old = '[[constraint]]\nname = "github.com/lib/pq"\n[[constraint]]\nname = "x.io/beta"\n'
    story.commit("2018-01-01", "Start", {"Gopkg.toml": old})
    new = {"Gopkg.toml": None, "go.mod": "module m\nrequire github.com/lib/pq v1.0.0"}
    story.commit("2020-01-01", "Use Go modules", new)
    assert {title: each["date"] for title, each in story.found().items()} == {
        "Use PostgreSQL as the database": "2018-01-01",
        "Replace dep with Go modules as the dependency manager": "2020-01-01",
    }


@pytest.mark.parametrize(
    "file",
    [
        {".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - id: mypy\n"},
        {"tox.ini": "[testenv]\ncommands = mypy src\n# black is gone\n"},
        {"scripts/check.sh": "mypy .\n"},
    ],
)
def test_a_tool_that_still_runs_was_not_dropped(story, file):
    story.commit("2019-01-05", "Check types and style", {"requirements-dev.txt": "mypy\nblack\n"})
    story.commit("2019-11-01", "Tidy the requirements", {"requirements-dev.txt": ""})
    story.commit("2020-01-10", "Run checks", file)
    assert [title for title in story.found() if "Stop" in title] == ["Stop using Black"]
    assert all(e["date"] == "2019-01-05" for title, e in story.found().items() if "mypy" in title)


def test_a_renamed_package_was_neither_dropped_nor_adopted(story):
    code = {f"src/{name}.rs": "use tikv_jemallocator::A;\n" for name in "abcdefg"}
    story.commit("2019-01-01", "Start", {"Cargo.toml": "[dependencies]\njemallocator = '1'"})
    renamed = {"Cargo.toml": "[dependencies]\ntikv-jemallocator = '1'"}
    story.commit("2021-01-01", "Drop the old jemallocator", renamed | code)
    assert not [title for title in story.found() if "jemallocator" in title]


def test_a_reverts_reason_is_not_given_for_what_it_brought_back(story):
    story.commit("2019-01-01", "Start", {"package.json": ["express"]})
    sha = story.commit("2020-01-01", "Remove Express", {"package.json": []})
    message = f'Revert "Remove Express"\n\nThis reverts commit {sha}.\n\nOur router was too slow.'
    story.commit("2020-06-01", message, {"package.json": ["express"]})
    assert story.found()["Use Express as the web framework"]["rationale"] == ""


def test_what_is_declared_in_bulk_years_later_is_undated(story):
    for day in range(1, 23):
        story.commit(f"2019-01-{day:02}", "Work")
    story.commit("2026-01-01", "List what we need", {"package.json": ["jest", *"abcde"]})
    assert story.found()["Use Jest for tests"]["date"] is None


def test_a_bare_adoption_goes_last_and_governs_no_whole_source_tree(shop):
    found = list(shop.found("--save").values())
    assert (found[-1]["title"], found[-1]["scope"]) == ("Use Express as the web framework", [])
    assert shop.project.json("inbox")[-1]["id"] == found[-1]["id"]
