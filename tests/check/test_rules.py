import datetime as dt

import pytest

from lifecycle.project.workspace import hook_log
from lifecycle.records.links import clashes
from tests.check.folders import FOLDER, STATUS, errors, findings, record, rewrite, warnings

BY_B = "Superseded by [2. B](0002-b.md)"
OVER_A = "Accepted\n\nSupersedes [1. A](0001-a.md)"


def test_a_consistent_folder_has_no_findings_and_is_not_written_to(project):
    record(project, "0001-a.md", BY_B)
    record(project, "0002-b.md", OVER_A)
    before = project.snapshot()
    assert project.run("check") == (0, "Checked 2 records: 0 errors, 0 warnings.\n", "")
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (BY_B, "Accepted", [("0001-a.md", "one_sided_supersession")]),
        ("Accepted", OVER_A, [("0002-b.md", "one_sided_supersession")]),
        ("Superseded", OVER_A, [("0002-b.md", "one_sided_supersession")]),
        ("Superseded by ADR-0009", "Accepted", [("0001-a.md", "dangling_supersession")]),
        ("Accepted\n\nSupersedes ADR-0009", "Accepted", [("0001-a.md", "dangling_supersession")]),
        (BY_B, "Proposed\n\nSupersedes ADR-0001", [("0001-a.md", "successor_not_accepted")]),
        (BY_B, "Rejected", [("0001-a.md", "successor_not_accepted")]),
        ("Superseded by ADR-0001", "Accepted", [("0001-a.md", "supersession_cycle")]),
        (
            BY_B,
            "Superseded by ADR-0001",
            [("0001-a.md", "supersession_cycle"), ("0002-b.md", "supersession_cycle")],
        ),
        ("Accepted", "Accepted\n\nSupersedes ADR-0001 (hosting only)", []),
        ("Accepted", "Proposed\n\nSupersedes ADR-0001", []),
        ("Accepted", "Rejected\n\nSupersedes ADR-0001", []),
        ("Accepted", "Proposed\n\nSupersedes ADR-0009", []),
        (BY_B, "Deprecated\n\nSupersedes ADR-0001", []),
        ("Accepted", "Accepted\n\nSupersedes [ours](https://example.com/adr/0001-other.md)", []),
        ("Accepted", "Accepted\n\nSupersedes [theirs](../../web/adr/0001-other.md)", []),
        ("Accepted", "Accepted\n\nSupersedes the notes in deploy.md", []),
        (BY_B, "Accepted\n\nSupersedes [it](https://example.com/adr/0001-a.md)", []),
    ],
)
def test_supersession(project, first, second, expected):
    record(project, "0001-a.md", first)
    record(project, "0002-b.md", second)
    assert errors(project) == expected


def test_a_record_that_only_leads_into_a_cycle_is_not_part_of_it(project):
    record(project, "0001-a.md", BY_B)
    record(project, "0002-b.md", "Superseded by ADR-0003\n\nSupersedes ADR-0001")
    record(project, "0003-c.md", "Superseded by ADR-0004")
    record(project, "0004-d.md", "Superseded by ADR-0002")
    assert [file for file, _ in errors(project)] == ["0002-b.md", "0003-c.md", "0004-d.md"]


def test_two_statuses_that_differ_are_reported_with_both_lines(project):
    file = record(project, "0001-a.md", "Rejected")
    file.write_text(f"---\nstatus: accepted\n---\n{file.read_text()}")
    (finding,) = findings(project)
    assert (finding.code, finding.line) == ("conflicting_status", STATUS + 3)
    assert "accepted on line 2" in finding.message


def test_a_record_in_force_may_not_name_a_successor(project):
    text = "---\nstatus: accepted\nsuperseded-by: ADR-0002\n---\n# A\n\n## Decision\n\nA.\n"
    project.write(f"{FOLDER}/0001-a.md", text)
    record(project, "0002-b.md", OVER_A)
    assert errors(project) == [("0001-a.md", "conflicting_status")]
    assert project.run("check", "--fix").status == 0
    assert project.service.get_adr(1).status == "superseded"


@pytest.mark.parametrize(
    ("ending", "code", "line"),
    [
        ("<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> other\n", "merge_conflict", 16),
        ("\n<!-- adrl: format 99 -->\n", "newer_format", 1),
        ("\0\0\1", "not_text", 1),
    ],
)
def test_an_unreadable_file_is_one_error_and_links_to_it_do_not_dangle(project, ending, code, line):
    record(project, "0001-a.md", "Superseded by ADR-0002")
    record(project, "0002-b.md", body=ending)
    assert [(f.file, f.code, f.line, f.severity) for f in findings(project)] == [
        ("0002-b.md", code, line, "error")
    ]


@pytest.mark.parametrize(
    ("paths", "is_clash"),
    [
        ("0001-a.md 0001-b.md", True),
        ("0001-a.md 001-b.rst", True),
        ("0001-a.md adr-0001-b.md", True),
        ("0002-a/index.md 0002-b/index.md", True),
        ("0001-a.md 0002-b.md api/0002-c.md", True),
        ("api/0001-a.md api/0002-b.md web/0002-c.md", True),
        ("0001-a.md api/0001-b.md api/0002-c.md api/0002-d.md", True),
        ("0001-a.md 0002-b.md api/0001-c.md api/0002-d.md", False),
        ("a/02-x.md a/03-x.md a/04-x.md b/02-y.md b/03-y.md b/04-y.md", False),
        ("ADR-API-002.md ADR-WEB-002.md", False),
        ("0001-a.md 0001-a.de.md", False),
        ("0005-a.md 0005a-more.md 0005.1-yet-more.md", False),
    ],
)
def test_a_number_clashes_only_within_its_series(paths, is_clash):
    assert bool(clashes(paths.split())) is is_clash


def test_a_shared_number_is_an_error_in_each_file_and_makes_links_ambiguous(project):
    record(project, "0001-a.md", "Accepted\n\nAmended by ADR-0002")
    record(project, "0002-b.md")
    record(project, "0002-c.md")
    assert errors(project) == [("0002-b.md", "duplicate_number"), ("0002-c.md", "duplicate_number")]
    assert warnings(project) == [("0001-a.md", "ambiguous_link")]


def test_a_bare_number_means_the_record_of_the_same_series(project):
    for folder in ("api", "web"):
        record(project, f"{folder}/0001-a.md", "Superseded by ADR-0002")
        record(project, f"{folder}/0002-b.md", "Accepted\n\nSupersedes ADR-0001")
    assert findings(project) == []


def test_a_proposal_is_stale_after_the_configured_days(project):
    record(project, "0001-a.md", "Proposed", date=dt.date.today() - dt.timedelta(31))
    record(project, "0002-b.md", "Proposed", date=dt.date.today() - dt.timedelta(30))
    record(project, "0003-c.md", "Accepted", date="2001-01-01")
    assert warnings(project) == [("0001-a.md", "stale_proposal")]
    assert project.run("check").status == 0
    project.write(".adrl.toml", "[check]\nproposal_days = 90\n")
    assert warnings(project) == []


def test_warnings_can_be_turned_off_and_errors_cannot(project):
    record(project, "0001-a.md", "Superseded")
    assert warnings(project) == [("0001-a.md", "no_successor")]
    project.write(".adrl.toml", '[check]\nignore = ["no_successor"]\n')
    assert warnings(project) == []
    project.write(".adrl.toml", '[check]\nignore = ["duplicate_number"]\n')
    assert project.run("check", "--json").json["error"]["code"] == "bad_config"


@pytest.mark.parametrize("has_git", [True, False])
def test_scopes_that_match_no_file_are_warnings(project, has_git):
    project.write("src/db/pool.py", "")
    project.write(".github/workflows/ci.yml", "")
    gone = project.write("old/main.go", "")
    project.commit()
    gone.unlink()
    if not has_git:
        (project.root / ".git").rename(project.root.parent / "git")
    live = ["src/**/*.py", "src/db", "*.{yml,toml}", "!src/none/**"]
    project.add(scope=[*live, "old/*.go", "src/web/**"])
    project.add("Gone", status="rejected", scope=["nowhere/**"])
    found = findings(project)
    assert [(f.code, f.others[0]) for f in found] == [
        ("empty_scope", "old/*.go"),
        ("empty_scope", "src/web/**"),
    ]
    lines = (project.folder / found[0].file).read_text().splitlines()
    assert "old/*.go" in lines[found[0].line - 1]


@pytest.mark.parametrize(
    ("name", "text", "broken"),
    [
        ("0002-b.md", "[x](gone.md#top) ![y](img/gone.png 'Y')", ["gone.md", "img/gone.png"]),
        ("0002-b.md", "[x]: ../gone.md", ["../gone.md"]),
        ("0002-b.md", '<img width="9" src="gone.svg">', ["gone.svg"]),
        ("0002-b.md", "[x](0001-a.md#status) [y](<../my notes.md>) [z](../my%20notes.md)", []),
        ("0002-b.md", "[x](0001-a) [y](0001-a.html) [z](../0001-a/) [up](../..)", []),
        ("0002-b.md", "[x](https://example.com/a.md) [y](#a) [z](/a.md) [i](../../../../7)", []),
        ("0002-b.md", "`[x](gone.md)` <!-- [y](gone.md) -->\n\n```\n[z](gone.md)\n```", []),
        ("0002-b.md", "[^1]: see.it\n\n[Note]: a.b is slow\n\n[x]({{ url }})", []),
        ("0002-b.rst", "`x <gone.rst>`_ :doc:`lost` :doc:`0001-a`", ["gone.rst", "lost"]),
        ("0002-b.rst", "`x <label_>`_ :ref:`y <z>`\n\n::\n\n    `x <gone.rst>`_", []),
        ("0002-b.adoc", "link:gone.pdf[x] <<lost.adoc#,y>> <<a,z>>", ["gone.pdf", "lost.adoc"]),
        ("README.md", "* [2](0002-gone.md)", ["0002-gone.md"]),
        ("template.md", "[x](NNNN-example.md)", []),
    ],
)
def test_broken_links(project, name, text, broken):
    record(project, "0001-a.md")
    project.write("doc/my notes.md", "")
    project.write(f"{FOLDER}/{name}", f"B\n\n{text}\n")
    found = findings(project)
    assert sorted(each.others[0] for each in found) == broken
    assert all((f.code, f.severity, f.line) == ("broken_link", "warning", 3) for f in found)


def test_a_status_that_its_history_rules_out_is_a_warning(project):
    project.service.reject_adr(project.add(), "Too slow")
    (file,) = project.folder.iterdir()
    rewrite(file, "rejected", "accepted")
    assert warnings(project) == [(file.name, "status_differs_from_history")]


def test_failed_hooks_and_skipped_files_are_pointed_to(project, tmp_path):
    file = record(project, "0001-a.md")
    file.with_name("0002-b.md").symlink_to(tmp_path / "outside.md")
    assert warnings(project) == [(".", "skipped_file")]
    log = project.write(hook_log(project.root), "failed\n")
    assert str(log) in project.run("check").out


def test_each_finding_has_its_place_code_and_remedy(project):
    record(project, "0001-a.md", "Superseded by ADR-0009")
    run = project.run("check")
    assert run.status == 1
    assert run.out.splitlines() == [
        "doc/adr/0001-a.md:7: error: ADR-0001 is superseded by ADR-0009, and there is no such "
        "record. [dangling_supersession]",
        "    Restore that record, or correct the link.",
        "Checked 1 record: 1 error, 0 warnings.",
    ]
    report = project.run("check", "--json").json
    assert (report["ok"], report["errors"], report["findings"][0]["line"]) == (False, 1, STATUS)


def test_annotations_are_escaped_and_leave_json_alone(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    record(project, "0001-a,b: 100%\n::stop-commands::##[x].md", "Accepted")
    project.write(f"{FOLDER}/0001-c.md", "# C\n")
    lines = project.run("check").out.splitlines()
    commands = [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    assert [line.split("::")[1] for line in commands] == [
        "error file=doc/adr/0001-a%2Cb%3A 100%25%0A%3A%3Astop-commands%3A%3A##[x].md,line=1,"
        "title=duplicate_number",
        "error file=doc/adr/0001-c.md,line=1,title=duplicate_number",
    ]
    run = project.run("check", "--json")
    assert (run.json["errors"], run.err.splitlines()) == (2, commands)


def test_a_folder_that_was_named_must_exist(project):
    assert project.run("check").status == 0
    assert project.run("check", "--dir", "typo").status == 2


@pytest.mark.parametrize(
    "body", ["Supersedes [1](0001-a.md).", "We replace what ADR 1 chose.", "This replaces 0001."]
)
def test_a_successor_may_say_so_in_its_text(project, body):
    record(project, "0001-a.md", BY_B)
    record(project, "0002-b.md", body=f"\n{body}\n")
    assert findings(project) == []


def test_a_record_rejected_in_favour_of_another_asks_nothing_of_it(project):
    record(project, "0001-a.md", "Rejected in favour of ADR-0002")
    record(project, "0002-b.md", "Proposed")
    assert findings(project) == []
    assert "(in favour of ADR-0002)" in project.run("list").out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Accepted", f"{OVER_A}\n\nSupersedes the retry parts of ADR-1"),
        ("Amended by ADR-2", OVER_A),
    ],
)
def test_a_record_stands_where_it_is_unclear_that_all_of_it_is_replaced(project, old, new):
    record(project, "0001-a.md", old)
    record(project, "0002-b.md", new)
    project.json("check", "--fix")
    assert warnings(project) == [("0002-b.md", "partial_supersession")]
    shown = project.json("show", 1)
    assert (shown["status"], shown["links"]) == (
        "accepted",
        [{"kind": "amended_by", "target": "ADR-0002"}],
    )


@pytest.mark.parametrize(
    ("link", "is_wrong"),
    [
        ("[ADR-0002](0001-a.md)", True),
        ("[**ADR 7**: Queues](./0001-a.md#status)", True),
        ("[2. Use b](0001-a.md)", True),
        (
            "[ADR-1](0001-a.md) [3 replicas](0001-a.md) [like ADR-2](0001-a.md) [2](0001-a.md)",
            False,
        ),
        ("`[ADR-0002](0001-a.md)`", False),
    ],
)
def test_a_label_that_names_another_record_is_a_warning(project, link, is_wrong):
    record(project, "0001-a.md")
    record(project, "0002-b.md", body=f"\n{link}\n")
    assert warnings(project) == [("0002-b.md", "label_mismatch")] * is_wrong


@pytest.mark.parametrize(
    ("file", "text", "is_wrong"),
    [
        ("src/job.py", "TRIES = 2  # On purpose (ADR-0042).", True),
        ("src/job.ts", "/**\n * See ADR 42.\n */", True),
        ("src/job.py", "# See ADR-0001.", False),
        ("src/job.py", "# An id, e.g. ADR-0042.", False),
        ("src/job.py", "# https://example.com/ADR-0042, cosmos:ADR-0042", False),
        ("src/job.py", 'name = "See ADR-0042 now"', False),
        ("tests/test_job.py", "# ADR-0042", False),
        ("CHANGELOG.md", "# ADR-0042", False),
    ],
)
def test_code_that_cites_no_record_is_a_warning(project, file, text, is_wrong):
    record(project, "0001-a.md")
    project.write(file, f"{text}\n")
    assert warnings(project) == [(f"../../{file}", "unknown_citation")] * is_wrong


@pytest.mark.parametrize(
    ("status", "body", "is_wrong"),
    [
        ("Accepted", "All queries are in `src/db.py`.", True),
        ("Deprecated", "All queries are in `src/db.py`.", False),
        ("Accepted", "We remove `src/db.py`.", False),
        ("Accepted", "They will be in `src/new.py`.", False),
        ("Accepted", "## Alternatives\n\nKeep `src/db.py`.", False),
        ("Accepted", "The pages are in `data/a.js`.", False),
    ],
)
def test_a_record_in_force_that_names_a_deleted_file_is_a_warning(project, status, body, is_wrong):
    record(project, "0001-a.md", status, body=f"\n{body}\n", date="2001-01-01")
    files = [project.write(name, "x\n") for name in ("src/db.py", "data/a.js")]
    project.commit()
    for file in files:
        file.unlink()
    project.write("web/data/a.js", "x\n")
    project.commit()
    assert warnings(project) == [("0001-a.md", "deleted_file")] * is_wrong
