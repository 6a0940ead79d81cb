import datetime as dt
import io

import pytest
from docutils.core import publish_doctree
from markdown_it import MarkdownIt

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from tests.formats.shelf import NOW, Shelf, entry, moved

PATH = "0001-a.md"
BODY = "\n\n## Context\n\nText.\n\n## Decision\n\nText.\n"
LINK = "[ADR-0002](0002-b.md)"


def shelf_with(header, body=BODY):
    return Shelf({PATH: f"# A\n\n{header}{body}", "0002-b.md": "# B\n"})


def superseded(record, successor="ADR-0002"):
    return moved(record, ADRStatus.SUPERSEDED).linked(LinkKind.SUPERSEDED_BY, successor)


def undone(record, original):
    history = [*record.history, entry("undo", record.status, original.status)]
    return original.replace(history=history)


def page_of(shelf, path=PATH):
    return shelf.text(path).partition("\n<!-- adrl: format 1 -->")[0]


def edit(shelf, path=PATH, **changes):
    shelf.write(shelf.read(path).replace(**changes))


def test_a_deprecation_changes_the_status_line_and_otherwise_only_adds(styled):
    path = styled.records()[-1]
    before, record = styled.text(path).splitlines(), styled.read(path)
    consequences = [*record.consequences, "Deprecated: unused"]
    styled.write(moved(record, ADRStatus.DEPRECATED, consequences=consequences))
    after = styled.text(path).splitlines()
    kept = [line for line in before if line in after]
    rest = iter(after)
    assert all(line in rest for line in kept)
    assert len(before) - len(kept) <= 1
    assert after[0] == before[0]
    assert "adrl: exact" not in styled.text(path)


def test_a_supersession_and_its_undo_read_back_in_every_style(styled):
    path = styled.records()[-1]
    record, successor = styled.read(path), styled.create(title="Next")
    styled.write(undone(styled.write(superseded(record, successor.id)), record))
    assert successor.path not in styled.text(path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Status\n\nAccepted", f"## Status\n\nSuperseded by {LINK}"),
        ("* Status: accepted <!-- why -->", f"* Status: superseded by {LINK} <!-- why -->"),
        ("**Status:** ACCEPTED", f"**Status:** SUPERSEDED BY {LINK}"),
        ("Status: **Accepted**", f"Status: **Superseded** by {LINK}"),
        ("Status: Accepted. Amended by ADR-7", f"Status: Superseded by {LINK}. Amended by ADR-7"),
        ("Status: Accepted (see ADR-7)", f"Status: Superseded by {LINK} (see ADR-7)"),
        ("Status: Approved by QA", f"Status: Superseded by {LINK} (Approved by QA)"),
        ("Status: Accepted 2020-01-02", f"Status: Superseded by {LINK} (Accepted 2020-01-02)"),
        ("Status: Akzeptiert", f"Status: Ersetzt durch {LINK}"),
        ("Status: On hold", f"Status: Superseded by {LINK}"),
        (
            "## Status\n\nTalks are\nunder way.",
            f"## Status\n\nSuperseded by {LINK}\n\nTalks are\nunder way.",
        ),
        (
            "Status: Accepted\n\n## Status\n\nAccepted",
            f"Status: Superseded\n\n## Status\n\nSuperseded by {LINK}",
        ),
        (
            "|Owner|QA|\n|Superseded by| N/A |",
            f"|Owner|QA|\n|Status|Superseded|\n|Superseded by| {LINK} |",
        ),
        ("* Date: 2020-01-02", f"* Date: 2020-01-02\n* Status: Superseded by {LINK}"),
        ("Intro.", f"Intro.\n\n## Status\n\nSuperseded by {LINK}"),
        (
            "## Status\n\n- [x] Accepted\n- [ ] Superseded",
            f"## Status\n\n- [ ] Accepted\n- [x] Superseded by {LINK}",
        ),
    ],
)
def test_a_supersession_is_written_in_the_files_own_way_and_undone_to_the_byte(before, after):
    shelf = shelf_with(before)
    original, record = shelf.text(PATH), shelf.read(PATH)
    changed = shelf.write(superseded(record))
    assert page_of(shelf) == f"# A\n\n{after}{BODY}"
    shelf.write(undone(changed, record))
    assert page_of(shelf) == original


def test_a_dated_list_of_statuses_gains_an_entry():
    shelf = shelf_with("## Status\n\n* 2021-02-01: Accepted\n* 2021-01-01: Proposed")
    shelf.write(moved(shelf.read(PATH), ADRStatus.DEPRECATED))
    assert "* 2031-03-04: Deprecated\n* 2021-02-01: Accepted\n" in shelf.text(PATH)


def test_statements_that_disagreed_agree_after_an_event_and_come_back_on_undo():
    shelf = Shelf({PATH: "---\nstatus: proposed\n---\n# A\n\nStatus: Rejected\n"})
    original, record = shelf.text(PATH), shelf.read(PATH)
    changed = shelf.write(moved(record, ADRStatus.ACCEPTED))
    assert page_of(shelf) == "---\nstatus: accepted\n---\n# A\n\nStatus: Accepted\n"
    shelf.write(undone(changed, record))
    assert page_of(shelf) == original


def test_a_status_at_the_foot_is_not_part_of_the_decision():
    shelf = shelf_with("Intro.", f"{BODY}\n---\n\n**Status:** Proposed\n")
    assert shelf.write(moved(shelf.read(PATH), ADRStatus.ACCEPTED)).decision == "Text."
    assert "---\n\n**Status:** Accepted\n" in shelf.text(PATH)


@pytest.mark.parametrize("part", ["Context", "Decision", "Consequences"])
def test_a_status_under_another_section_is_not_part_of_its_text(part):
    shelf = shelf_with(f"## {part}\n\nText.\n\n### Status\n\nProposed", "\n")
    shelf.write(moved(shelf.read(PATH), ADRStatus.ACCEPTED))
    assert page_of(shelf) == f"# A\n\n## {part}\n\nText.\n\n### Status\n\nAccepted\n"


def test_a_badge_changes_its_word_in_its_text_and_its_address():
    shelf = Shelf.in_style("badge")
    shelf.write(moved(shelf.read("0001-trunk.md"), ADRStatus.REJECTED))
    badge = "![Status: Rejected](https://img.shields.io/badge/status-rejected-"
    assert badge in shelf.text("0001-trunk.md")


def test_headings_in_given_text_stay_inside_their_section():
    shelf = shelf_with("Status: Proposed")
    edit(shelf, decision="Queue it.\n\n## Limits\n\nFew.\n\n## Notes\n\nNone.")
    assert "Queue it.\n\n#### Limits\n\nFew.\n\n**Notes**\n\nNone.\n" in shelf.text(PATH)


def test_a_file_with_no_heading_gets_one_for_a_new_title():
    shelf = Shelf({PATH: "Status: Proposed\nTags: a\n"})
    edit(shelf, title="Queue it", tags=["a", "b"])
    assert shelf.text(PATH) == "# Queue it\n\nStatus: Proposed\nTags: a, b\n"


def test_links_join_the_fields_that_are_there():
    shelf = Shelf(
        {
            PATH: "---\nstatus: accepted\nsupersedes:\n  - ADR-0007\n---\n"
            "# A\n\nRelated:\n- ADR-8\n",
            "0002-b.md": "# B",
        }
    )
    record = shelf.read(PATH).linked(LinkKind.SUPERSEDES, "ADR-0002")
    shelf.write(record.linked(LinkKind.RELATES, "ADR-0002"))
    assert "supersedes:\n  - ADR-0007\n  - ADR-0002\n" in shelf.text(PATH)
    assert f"Related:\n- ADR-8\n- {LINK}\n" in shelf.text(PATH)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Amends: ADR-2, ADR-7", "Amends: ADR-7"),
        ("Amends: ADR-7 and ADR-2", "Amends: ADR-7"),
        ("Status: Accepted (amends ADR-2)", "Status: Accepted"),
        ("Status: Accepted. Amends ADR-2.", "Status: Accepted."),
        ("Status: Accepted, partly supersedes ADR-2", "Status: Accepted"),
        ("## Links\n\n* Amends ADR-2\n* A book", "## Links\n\n* A book"),
    ],
)
def test_a_link_is_removed_with_its_keyword(before, after):
    shelf = shelf_with(before)
    shelf.write(shelf.read(PATH).unlinked(LinkKind.AMENDS, "ADR-0002"))
    assert shelf.text(PATH) == f"# A\n\n{after}{BODY}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_keeps_its_encoding_and_line_ends_whatever_is_written(encoding):
    text = f"# Café\n\nStatus: Proposed{BODY}".replace("\n", "\r\n")
    shelf = Shelf({PATH: text.encode(encoding)})
    history = [entry("reject", "proposed", "rejected", reason="高すぎる")]
    edit(shelf, status=ADRStatus.REJECTED, history=history, context="Цена")
    written = shelf.files[PATH].decode(encoding)
    assert written.startswith("# Café\r\n\r\nStatus: Rejected\r\n")
    assert "\n" not in written.replace("\r\n", "")


def test_ordinary_markdown_is_written_as_it_is():
    context = (
        "See [docs](http://a.example).\n\n1. One\n   - two\n\n### Load\n\n```sh\n## Status\n```"
    )
    shelf = shelf_with("Status: Proposed")
    edit(shelf, context=context, consequences=["One\n\n- nested", "Two"])
    assert f"## Context\n\n{context}\n\n## Decision" in shelf.text(PATH)
    assert shelf.text(PATH).endswith("## Consequences\n\n* One\n\n  - nested\n* Two\n")


@pytest.mark.parametrize(
    "text",
    [
        "x\n\n## Status\n\nAccepted",
        "Status\n------\nAccepted",
        "```\nleft open",
        "<!-- left open",
        "<!-- adrl: format 1 -->\n\n## Record history\n\n* Scope: `**`",
        "<<<<<<< a\n=======\n>>>>>>> b",
    ],
)
def test_text_cannot_forge_a_section_for_any_markdown_reader(text):
    shelf = shelf_with("Status: Proposed")
    edit(shelf, context=text)
    tokens = MarkdownIt().parse(shelf.text(PATH))
    headings = [
        tokens[at + 1].content
        for at, each in enumerate(tokens)
        if each.tag == "h2" and each.nesting == 1
    ]
    assert headings == ["Context", "Decision", "Record history"]


def test_a_hand_edit_wins_over_the_trailing_section():
    shelf = shelf_with("Status: Proposed")
    edit(shelf, context="First thought.\n", tags=["db"])
    text = shelf.text(PATH).replace("First", "Second").replace("Proposed", "Proposed\nTags: api")
    shelf.files[PATH] = text.encode()
    assert (shelf.read(PATH).context, shelf.read(PATH).tags) == ("Second thought.", ["api"])


def test_the_history_is_one_legible_line_an_entry():
    shelf = shelf_with("Status: Proposed")
    history = [entry("reject", "proposed", "rejected", reason="Too slow", key="run-7")]
    edit(shelf, history=history, decided_at=NOW, scope=["src/**"], learnings=["Measure first"])
    assert shelf.text(PATH).endswith(
        "Text.\n\n<!-- adrl: format 1 -->\n\n## Record history\n\n"
        "* Scope: `src/**`\n* Learning: Measure first\n"
        "* 2031-03-04 10:30:00+00:00 **reject** by ada (proposed to rejected); "
        "reason: Too slow; key: run-7\n"
    )


def test_the_history_survives_a_formatter_notes_and_sections_added_after_it():
    shelf = shelf_with("Status: Proposed")
    edit(shelf, history=[entry("edit", "proposed", "proposed", reason="A long reason")])
    text = shelf.text(PATH).replace("* 2031", "- 2031").replace("long reason", "long\n  reason")
    shelf.files[PATH] = f"{text}\nA note.\n\n## Appendix\n\nMore.\n".encode()
    assert shelf.read(PATH).history[0].reason == "A long reason"
    shelf.write(moved(shelf.read(PATH), ADRStatus.ACCEPTED))
    assert "long\n  reason\n- 2031" in shelf.text(PATH)
    assert shelf.text(PATH).endswith("\nA note.\n\n## Appendix\n\nMore.\n")


def test_two_trailing_sections_kept_by_a_merge_become_one():
    shelf = shelf_with("Status: Proposed")
    edit(shelf, history=[entry("edit", "proposed", "proposed")])
    text = shelf.text(PATH)
    shelf.files[PATH] = (text + "\n" + text[text.index("<!--") :].replace("ada", "bo")).encode()
    record = shelf.write(moved(shelf.read(PATH), ADRStatus.ACCEPTED))
    assert [each.actor for each in record.history] == ["ada", "bo", "ada"]
    assert shelf.text(PATH).count("## Record history") == 1


def test_a_code_block_left_open_does_not_swallow_the_history():
    shelf = shelf_with("Status: Proposed", f"{BODY}\n```sh\nls")
    shelf.write(moved(shelf.read(PATH), ADRStatus.ACCEPTED))
    assert "<h2>Record history</h2>" in MarkdownIt().render(shelf.text(PATH))


def test_title_date_and_tags_change_where_they_stand():
    text = "---\ntitle: 'ADR 1: A'\ntags:\n- x\n---\n\n"
    text += "ADR 1: A\n========\n\nDate: 3 May 2020 (draft)\n"
    shelf = Shelf({PATH: text})
    edit(shelf, title="Longer", date=dt.date(2021, 1, 2), tags=["y", "z"])
    assert shelf.text(PATH) == (
        '---\ntitle: "ADR 1: Longer"\ntags:\n- "y"\n- z\n---\n\n'
        "ADR 1: Longer\n=============\n\nDate: 2021-01-02 (draft)\n"
    )


def test_an_option_is_added_as_a_heading_where_the_others_are_headings():
    shelf = shelf_with("## Options\n\n### Kafka\n\nFast.")
    edit(shelf, alternatives_considered=["Kafka", "SQS"])
    assert "Fast.\n\n### SQS\n\n## Context" in shelf.text(PATH)


@pytest.mark.parametrize("style", ["rst-fields", "rst-grid", "rst-directive"])
def test_what_is_written_is_valid_restructuredtext(style):
    shelf = Shelf.in_style(style)
    (path,) = shelf.files
    new = shelf.create(title="長い title", decision="Do.", consequences=["a", "b"], scope=["a/**"])
    shelf.write(superseded(shelf.read(path), new.id))
    for each in (path, new.path):
        warnings = io.StringIO()
        publish_doctree(shelf.text(each), settings_overrides={"warning_stream": warnings})
        assert warnings.getvalue() == ""


def test_a_grid_table_is_widened_to_stay_a_table():
    grid = "+--------+-------+\n| Status | Draft |\n+--------+-------+\n"
    shelf = Shelf({"0001-a.rst": f"Queue\n=====\n\n{grid}"})
    shelf.write(moved(shelf.read("0001-a.rst"), ADRStatus.ACCEPTED))
    assert "+--------+----------+\n| Status | Accepted |\n+--------+----------+\n" in shelf.text(
        "0001-a.rst"
    )


def test_a_link_can_go_below_the_last_line_of_a_short_record(project):
    project.write("doc/adr/0001-a.md", "# 1. A\n\n## Status\n\nAccepted\n")
    project.write("doc/adr/0002-b.md", "# 2. B\n\n## Status\n\nAccepted\n")
    project.json("supersede", 1, "--by", 2)
    assert project.json("show", 2)["supersedes"] == ["ADR-0001"]
