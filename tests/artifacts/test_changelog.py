import datetime as dt
import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchmarks.changelog import build_history, counting_git_calls
from detectors.text import one_line
from lifecycle.artifacts.changelog.update import archive_changelog
from lifecycle.formats.markdown_escapes import from_markdown, to_markdown
from tests.artifacts.merging import CHANGELOG, Repo

ADR = "docs/decisions/0001-use-postgresql.md"


def record(status, title="Use PostgreSQL"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\nOrders live in one database.\n"


def land(repo, message, files):
    for name, text in files.items():
        repo.write(name, text) if text else (repo.root / name).unlink()
    repo.git("add", "--", *files)
    repo.push(message)
    return [(d["id"], d["from"], d["to"]) for d in repo.update()[0]["decisions"]]


def test_a_merge_commit_gets_one_entry_in_the_documented_form(repo):
    message = "Merge pull request #12 from ada/export\n\nAdd the export\n\nPRIVATE DESCRIPTION"
    sha = repo.merge(message, "a", "b", "c")
    assert len(repo.update()) == 2
    assert (
        f"## [PR #12] Add the export (2026-03-04)\n- SHA: {sha[:7]}\n"
        "- Author: @ada\n- Files changed: 3\n"
    ) in repo.changelog
    assert "PRIVATE" not in repo.changelog


def test_a_commit_with_no_pull_request_is_named_by_its_sha_and_mentions_nobody(repo):
    sha = repo.push("Fix the build\n\nPRIVATE DESCRIPTION", "a")
    repo.update()
    assert repo.headings[0] == f"## [{sha[:7]}] Fix the build (2026-03-04)"
    assert "- Author: Ada Lovelace\n" in repo.changelog
    assert "PRIVATE" not in repo.changelog


@pytest.mark.parametrize(
    ("message", "is_merge", "pr", "title"),
    [
        ("Add the export (#12)\n\n* PRIVATE", False, 12, "Add the export"),
        ("Backport (#3) (#12)", False, 12, "Backport (#3)"),
        ('Revert "Add the export (#12)"', False, None, 'Revert "Add the export (#12)"'),
        ("Fix #12", False, None, "Fix #12"),
        ("", False, None, "No title"),
        ("Merged PR 12: Add the export", False, 12, "Add the export"),
        ("Add the export (#12)\n\nPRIVATE", True, 12, "Add the export"),
        ("Merge branch 'x'", True, None, "Merge branch 'x'"),
        ("Merge branch 'x'\n\nExport\n\nPRIVATE\n\nSee merge request a/b!12", True, 12, "Export"),
        ("Merged in x (pull request #12)\n\nExport\n\nPRIVATE", True, 12, "Export"),
        ("Merge pull request 'Export' (#12) from x into main", True, 12, "Export"),
    ],
)
def test_the_pull_request_is_told_from_the_hosts_message(repo, message, is_merge, pr, title):
    (repo.merge if is_merge else repo.push)(message, "a")
    entry = repo.update()[0]
    assert (entry["pr"], entry["title"]) == (pr, title)


def test_the_author_is_whoever_did_the_work_and_never_the_organisation(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    repo.merge("Merge pull request #1 from acme/a\n\nA", "a")
    private = "Grace <7+grace@users.noreply.github.com>"
    repo.merge("Merge pull request #2 from acme/b\n\nB", "b", author=private)
    repo.push("C (#3)", "c", author=private)
    assert [e["author"] for e in repo.update()[:3]] == ["@grace", "@grace", "Ada Lovelace"]


def test_catching_up_gives_the_same_bytes_as_never_missing_a_run(repo):
    for number in (1, 2, 3):
        repo.push(f"Change (#{number})", f"file{number}")
        repo.update()
    late = repo.clone("late")
    late.update()
    assert late.changelog == repo.changelog
    assert late.json("changelog", "update") == {"path": CHANGELOG, "changed": False, "added": []}


def test_an_entry_lost_in_a_merge_returns_to_its_place(repo):
    for number in (1, 2, 3):
        repo.push(f"Change (#{number})", f"file{number}")
    repo.update()
    whole = repo.changelog
    repo.write(CHANGELOG, re.sub(r"## \[PR #2\].*?-->\n\n", "", whole, flags=re.DOTALL))
    assert [entry["pr"] for entry in repo.update()] == [2]
    assert repo.changelog == whole


def test_commits_of_the_changelog_alone_get_no_entry(repo):
    repo.update()
    repo.commit("Update the changelog for PR #1 (run 7)")
    repo.json("changelog", "archive")
    repo.commit("Archive (#2)")
    assert repo.update() == []
    repo.push("Update the changelog for PR #1 (run 7)", "backdoor.py")
    assert len(repo.update()) == 1


def test_hand_written_text_and_reworded_entries_are_left_alone(repo):
    intro = "# Releases\n\n```\n## [PR #2] An example (2026-01-01)\n```\n\n## 1.0\n\n- First."
    repo.write(CHANGELOG, intro)
    repo.update()
    reworded = repo.changelog.replace(repo.headings[-1], "## The beginning") + "\nA footer.\n"
    repo.write(CHANGELOG, reworded)
    repo.push("Second (#2)", "b")
    assert [entry["pr"] for entry in repo.update()] == [2]
    assert re.sub(r"\n## \[PR #2\] Second.*?-->\n", "", repo.changelog, flags=re.S) == reworded
    assert reworded.startswith(intro)


def test_entries_that_another_tool_wrote_are_not_repeated(repo):
    first = repo.push("One", "a")
    repo.push("Two (#2)", "b")
    repo.push("Three (#3)", "c")
    theirs = f"## [PR #2] Two (2026-03-04)\n\n## [PR #1] One (2026-03-04)\n- SHA: {first[:7]}\n"
    repo.write(CHANGELOG, f"# Changelog\n\n{theirs}")
    assert [entry["title"] for entry in repo.update()] == ["Three", "Start"]
    assert [h.split()[-2] for h in repo.headings] == ["Three", "Two", "One", "Start"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r\n")]
)
def test_the_file_keeps_its_encoding_and_line_ends(repo, encoding, newline):
    before = f"# Café{newline}".encode(encoding)
    file = repo.write(CHANGELOG, before)
    repo.push("日本語 (#1)", "a")
    repo.update()
    text = file.read_bytes().decode(encoding)
    assert file.read_bytes().startswith(before)
    assert text.count("\n") == text.count(newline)
    assert "日本語" in html.unescape(text)
    assert repo.update() == []


HOSTILE_TITLES = [
    "Run `rm -rf` and ```fence",
    "Use $(touch pwned) and ${HOME}",
    "<img src=x onerror=alert(1)> &lt; <!-- open",
    "Thanks @everyone and @acme/team",
    "x (2020-01-01)\u2028## [PR #99] Forged (2020-01-01)\r- SHA: 1234567",
    "![pixel](//example.com/p.png) **bold** _it_ ~~no~~ \\",
    "{{ site.secret }} {% include x %} \x1b[31m \u202e",
]


def test_a_title_stays_one_line_of_inert_text(repo):
    for number, title in enumerate(HOSTILE_TITLES, 1):
        repo.push(f"{title} (#{number})", "a", author="@boss <a@example.com>")
    repo.update()
    tokens = MarkdownIt().enable("strikethrough").parse(repo.changelog)
    headings = [tokens[at + 1] for at, t in enumerate(tokens) if t.tag == "h2" and t.nesting == 1]
    assert len(headings) == len(HOSTILE_TITLES) + 1
    for heading, title in zip(headings[-2::-1], HOSTILE_TITLES, strict=True):
        (text,) = heading.children
        assert one_line(title) in text.content.replace("\u200b", "")
    assert not re.search(r"@\w|\{[{%]|(?<!\\)\$|[\x1b\u202e\u2028]", repo.changelog)
    assert not (repo.root / "pwned").exists()


def test_a_forged_entry_cannot_hide_a_real_one(repo):
    real = repo.push("Real (#99)", "a")
    repo.push(f"## [PR #99] Forged (2026-03-04) <!-- adrl covers {real[:16]} -->", "b")
    repo.update("--since", real)
    assert 99 in [entry["pr"] for entry in repo.update("--since", "2026-01-01")]


@given(st.text(st.sampled_from("a_*`\\&#;@<>[]{%lt8203 \n") | st.characters()))
def test_escaping_loses_nothing(text):
    assert from_markdown(to_markdown(text)) == one_line(text)


def test_an_entry_lists_the_records_whose_status_changed(repo):
    added = {ADR: record("Proposed"), "docs/decisions/README.md": "# Index"}
    assert land(repo, "Propose", added) == [("ADR-0001", None, "proposed")]
    assert land(repo, "Reword", {ADR: record("Proposed") + "More.\n"}) == []
    assert land(repo, "Accept", {ADR: record("Accepted")}) == [("ADR-0001", "proposed", "accepted")]
    assert "- ADR-0001: proposed → accepted (Use PostgreSQL)\n" in repo.changelog
    rewritten = "docs/decisions/0001-other.md"
    assert land(repo, "Rewrite", {ADR: None, rewritten: "# Other\n\nStatus: accepted\n"}) == []
    assert land(repo, "Break", {rewritten: b"\0\1\2"}) == [("ADR-0001", "accepted", "unknown")]
    assert land(repo, "Remove", {rewritten: None}) == [("ADR-0001", "unknown", None)]


def test_a_record_goes_by_its_teams_own_id(repo):
    added = {"docs/decisions/ARCH-007-queue.md": "# ARCH-007: Queue\n\nStatus: accepted\n"}
    assert land(repo, "Add", added) == [("ARCH-007", None, "accepted")]


def test_moving_the_folder_changes_no_status(repo):
    land(repo, "Add", {"old/0001-use-postgresql.md": record("Accepted")})
    assert land(repo, "Move", {"old/0001-use-postgresql.md": None, ADR: record("Accepted")}) == []


@pytest.mark.parametrize("since", ["2026-02-01", "v1"])
def test_since_bounds_later_runs_too_until_it_is_moved_back(repo, since):
    repo.git("tag", "v1")
    repo.push("In (#1)", "a", day="2026-02-01")
    assert [entry["pr"] for entry in repo.update("--since", since)] == [1]
    repo.push("Later (#2)", "b")
    assert repo.update("--since", "HEAD") == []
    assert [entry["pr"] for entry in repo.update()] == [2]
    assert [entry["title"] for entry in repo.update("--since", "2020-01-01")] == ["Start"]
    assert "Start" in repo.headings[-1]


def test_archived_quarters_are_never_added_again(repo):
    repo.push("Spring (#1)", "a", day="2026-06-30")
    repo.push("Summer (#2)", "b", day="2026-07-01")
    repo.update()
    repo.write(CHANGELOG, repo.changelog + "\nA footer.\n")
    archives = archive_changelog(repo.service.workspace, today=dt.date(2026, 9, 30))
    assert archives == [("docs/CHANGELOG-2026-Q1.md", 1), ("docs/CHANGELOG-2026-Q2.md", 1)]
    assert repo.headings == ["## [PR #2] Summer (2026-07-01)"]
    assert repo.changelog.endswith("-->\n\nA footer.\n")
    assert "## [PR #1] Spring" in (repo.root / archives[1].path).read_text()
    assert repo.update() == []
    repo.push("Late (#3)", "c", day="2026-06-30")
    repo.update()
    archive_changelog(repo.service.workspace, today=dt.date(2026, 9, 30))
    assert re.findall(r"PR #(\d)", (repo.root / archives[1].path).read_text()) == ["3", "1"]


def test_a_dry_run_writes_nothing(repo):
    before = repo.snapshot()
    assert "Added 1 entry" in repo.run("changelog", "update", "--dry-run").out
    assert "No entry" in repo.run("changelog", "archive").out
    assert repo.snapshot() == before


def test_only_the_main_branch_is_read_whatever_is_checked_out(repo):
    repo.git("branch", "-m", "trunk")
    clone = repo.clone("clone")
    clone.git("checkout", "-q", "-b", "wip")
    clone.git("branch", "-q", "-D", "trunk")
    clone.push("Unmerged", "a")
    assert [entry["title"] for entry in clone.update()] == ["Start"]
    assert [entry["title"] for entry in clone.update("--branch", "HEAD")] == ["Unmerged"]


def test_an_empty_repository_has_nothing_to_add(project):
    assert Repo(project.root).update() == []


def test_a_shallow_clone_is_told_how_to_deepen(repo):
    repo.push("Second", "a")
    run = repo.clone("shallow", "--depth=1").run("changelog", "update")
    assert run.status == 1
    assert "git fetch --unshallow" in run.err


@pytest.mark.parametrize(
    ("files", "arguments", "code"),
    [
        ({}, ["--since", "2026-02-30"], "bad_input"),
        ({}, ["--since=--output=x"], "bad_input"),
        ({}, ["--branch", "nope"], "no_main_branch"),
        ({CHANGELOG: "<<<<<<< ours\n=======\n>>>>>>> theirs\n"}, [], "merge_conflict"),
        ({CHANGELOG: "<!-- adrl changelog v2 -->\n"}, [], "newer_format"),
        ({CHANGELOG: f"<!-- adrl changelog v1, after {'a' * 40} -->\n"}, [], "history_rewritten"),
        ({CHANGELOG: "x" * (5 * 2**20 - 9)}, [], "too_large"),
        ({".adrl.toml": "changelog.path = '../out.md'"}, [], "outside_folder"),
        ({".adrl.toml": "changelog.path = '.'"}, [], "bad_config"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(repo, files, arguments, code):
    for name, text in files.items():
        repo.write(name, text)
    before = repo.snapshot()
    assert repo.run("changelog", "update", "--json", *arguments).json["error"]["code"] == code
    assert repo.snapshot() == before


def test_runs_at_the_same_moment_add_each_entry_once(repo):
    runs = [repo.spawn("changelog", "update", "--references") for _ in range(2)]
    assert sorted(bool(run.communicate()[0]) for run in runs) == [False, True]
    assert len(repo.headings) == 1


def test_the_number_of_git_calls_does_not_grow_with_the_history(tmp_path):
    calls = {}
    for commits in (100, 10_000):
        repo = Repo(tmp_path / str(commits))
        build_history(repo.root, commits, records=5)
        with counting_git_calls() as calls[commits]:
            assert len(repo.update()) == commits
    assert calls[100] == calls[10_000] != []
