"""A page that lists the records is checked, mended, and kept current."""

import datetime as dt

import pytest

from tests.check.folders import FOLDER, findings, record

TODAY = dt.date.today()
#: Each is a page's name, its head, and its line for a record.
FORMS = {
    "table": (
        "README.md",
        "| No | Title | Status |\n|-|-|-|",
        "| [000{n}]({file}) | {title} | {Status} |",
    ),
    "dated": (
        "index.md",
        "| ADR | Date | Status |\n|-|-|-|",
        "| [{title}](./{file}) | {day} | **{status}** |",
    ),
    "unlinked": (
        "README.md",
        "| ID | Title | Status |\n|-|-|-|",
        "| ADR-00{n} | {title} | {Status} |",
    ),
    "file column": (
        "README.md",
        "| ID | Status | File |\n|-|-|-|",
        "| ADR-00{n} | {Status} | {file} |",
    ),
    "list": ("README.md", "", "- [ADR-{n}: {title}]({file}) ({status})"),
    "titled list": ("toc.md", "", "* [ADR-000{n}]({file}) - {title} - {Status}"),
    "bold list": ("README.md", "", "- **[{n}. {title}]({file})** — *{Status}*"),
    "plain list": ("README.md", "", "* [{n}. {title}]({file})"),
    "asciidoc": ("index.adoc", "", "* link:{file}[{title}] - {Status}"),
}


def page(form, statuses, order=1):
    _, head, line = FORMS[form]
    lines = [
        line.format(
            n=n, file=f"000{n}-use-{x}.md", title=f"Use {x}", status=s, Status=s.title(), day=TODAY
        )
        for n, (x, s) in enumerate(zip("abcd", statuses.split(), strict=False), 1)
    ]
    return "\n".join(filter(None, ["# Decisions\n", head, *lines[::order], "\nAsk us.\n"]))


@pytest.fixture
def folder(project):
    for number, name in enumerate("abc", 1):
        file = record(project, f"000{number}-{name}.md")
        file.rename(file.with_name(f"000{number}-use-{name}.md"))
    return project


def stale(project):
    return [each.message for each in findings(project) if each.code == "stale_index"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", [1, -1])
def test_fix_new_and_transitions_keep_an_index_in_its_own_form(folder, form, order):
    index = folder.write(f"{FOLDER}/{FORMS[form][0]}", page(form, "accepted proposed", order))
    assert "The index lacks ADR-0003 (Use c)." in stale(folder)
    assert len(folder.json("check", "--fix")["fixed"]) == 1 + (form != "plain list")
    assert index.read_text() == page(form, "accepted accepted accepted", order)
    folder.json("new", "Use d", "--decision", "D.")
    assert index.read_text() == page(form, "accepted accepted accepted proposed", order)
    folder.json("accept", 4)
    folder.json("supersede", 1, "--by", 4)
    assert index.read_text() == page(form, "superseded accepted accepted accepted", order)
    assert stale(folder) == []


A, B, C, D = (f"[Use {x}](000{n}-use-{x}.md)" for n, x in enumerate("abcd", 1))


def test_a_record_moves_to_the_heading_of_its_status(folder):
    record(folder, "0003-use-c.md", "Deprecated")
    text = "## Active\n\n- {}\n\n## Deprecated\n\n- {}\n"
    index = folder.write(f"{FOLDER}/README.md", text.format(f"{A}\n  Why.\n- {B}", C))
    folder.json("deprecate", 1, "--reason", "Unused")
    assert index.read_text() == text.format(B, f"{A}\n  Why.\n- {C}")


def test_an_emoji_follows_the_status(folder):
    record(folder, "0003-use-c.md", "Proposed")
    index = folder.write(f"{FOLDER}/README.md", f"- ✅ {A}\n- ✅ {B}\n- 🤔 {C}\n")
    folder.json("new", "Use d")
    folder.json("accept", 3)
    assert index.read_text() == f"- ✅ {A}\n- ✅ {B}\n- ✅ {C}\n- 🤔 {D}\n"


def test_a_toctree_gains_the_record(project):
    for name in ("0001-a", "0002-b"):
        project.write(f"{FOLDER}/{name}.rst", "Title\n=====\n\nStatus\n------\n\nAccepted\n")
    text = "Decisions\n=========\n\n.. toctree::\n   :maxdepth: 1\n\n   0001-a\n   0002-b\n"
    index = project.write(f"{FOLDER}/index.rst", text)
    project.json("new", "Use c")
    assert index.read_text() == f"{text}   0003-use-c\n"


def test_a_page_by_subject_is_left_to_a_person(folder):
    index = folder.write(f"{FOLDER}/README.md", text := f"## Data\n\n- {A}\n\n## Web\n\n- {B}\n")
    folder.json("check", "--fix")
    assert (len(stale(folder)), index.read_text()) == (1, text)


@pytest.mark.parametrize(
    "text",
    [
        f"Start with {A}, then {B}.\n",
        f"- {A}\n",
        f"```\n- {A}\n- {B}\n```\n",
        f"- {A}: deprecated APIs stay\n- {B} (partly superseded)\n- {C}\n",
    ],
)
def test_what_is_no_index_or_no_status_is_not_reported(folder, text):
    folder.write(f"{FOLDER}/README.md", text)
    assert stale(folder) == []


def test_an_index_of_the_records_in_force_need_not_list_the_others(folder):
    record(folder, "0003-use-c.md", "Rejected")
    folder.write(f"{FOLDER}/README.md", f"- {A}\n- {B}\n")
    assert stale(folder) == []


def test_line_ends_are_kept_and_a_title_stays_text(folder):
    index = folder.write(
        f"{FOLDER}/README.md", page("table", "accepted " * 3).replace("\n", "\r\n").encode()
    )
    folder.json("new", "A | <b> [c](d)")
    assert b"| A b c(d) | Proposed |\r\n" in index.read_bytes()


def test_a_project_that_ignores_the_warning_keeps_its_page(folder):
    folder.write(".adrl.toml", '[check]\nignore = ["stale_index"]\n')
    index = folder.write(f"{FOLDER}/README.md", text := page("table", "accepted proposed"))
    folder.json("new", "Use d")
    assert index.read_text() == text
