"""An edit leaves alone what is not its own, and an undo gives back what was there."""

import pytest

from lifecycle.core.adr.vocabulary import ADRStatus
from tests.formats.shelf import Shelf, moved, read
from tests.formats.test_editing import (
    BODY,
    LINK,
    PATH,
    edit,
    page_of,
    shelf_with,
    superseded,
    undone,
)

OTHERS_TABLES = [
    "| Reviewer | Status |\n|-|-|\n| Ann | Approved |",
    "| Name | Role | Status | Date |\n|-|-|-|-|\n| Ann | CTO | Approved | 2020-01-02 |",
    "| Date | Approver | Status |\n|-|-|-|\n|2020-01-02|Ann|Approved|\n|2020-01-03|Bo|Approved|",
    "| Related ADR | Status |\n|-|-|\n| ADR-0002 | Superseded |",
    "| ADR | Title | Status |\n|-|-|-|\n| ADR-0002 | B | Accepted |",
    "| # | Task | Status |\n|-|-|-|\n| 1 | Migrate | Done |",
    "| Service | Status |\n|-|-|\n| Billing | Active |",
    "| | Status |\n|-|-|\n| Kafka | Rejected |",
    "Reviewers:\n\n- Ann\n  - Status: Approved",
    "## Sign-off\n\n- Name: Ann\n  Status: Approved",
    "## Option A\n\nStatus: Accepted",
    "<table>\n<tr><th>Reviewer</th><th>Status</th></tr>\n"
    "<tr><td>Ann</td><td>Approved</td></tr>\n</table>",
    "<table>\n<tr>\n<th>Reviewer</th>\n<th>Status</th>\n</tr>\n"
    "<tr>\n<td>Ann</td>\n<td>Approved</td>\n</tr>\n</table>",
]


@pytest.mark.parametrize("table", OTHERS_TABLES)
@pytest.mark.parametrize("own", ["Status: Proposed\n\n", "## Status\n\nProposed\n\n", ""])
def test_the_status_of_a_person_a_task_or_another_record_is_neither_read_nor_changed(own, table):
    shelf = shelf_with(own + table)
    assert shelf.read(PATH).status == ("proposed" if own else "unknown")
    shelf.write(moved(shelf.read(PATH), ADRStatus.REJECTED))
    assert table in shelf.text(PATH)


@pytest.mark.parametrize("labels", ["Owner | Status", "Status | Reviewer"])
def test_a_table_that_may_be_a_sign_off_gives_way_to_a_status_line(labels):
    row = labels.replace("Status", "Approved").replace("Owner", "Ann").replace("Reviewer", "Ann")
    table = f"| {labels} |\n|-|-|\n| {row} |"
    assert shelf_with(table).read(PATH).status == "accepted"
    assert shelf_with(f"Status: Proposed\n\n{table}").read(PATH).status == "proposed"


DEFINITIONS = '[rfc]: https://a.example "RFC"\n[^1]: A note\nthat runs on.\n\n    And on.\n'


@pytest.mark.parametrize(
    ("heading", "change"),
    [
        ("Consequences", {"consequences": ["New"]}),
        ("Consequences", {"consequences": []}),
        ("Options", {"alternatives_considered": ["New"]}),
        ("Options\n\n### Kafka", {"alternatives_considered": ["New"]}),
        ("Context", {"context": "New, see [rfc]."}),
        ("Decision", {"decision": "New."}),
        ("Rationale", {"rationale": ""}),
    ],
)
@pytest.mark.parametrize("after", ["", "\nOld too.\n"])
def test_link_targets_and_footnotes_outlive_the_text_around_them(heading, change, after):
    shelf = shelf_with(f"See [rfc][^1].\n\n## {heading}\n\n* Old\n\n{DEFINITIONS}{after}", "")
    edit(shelf, **change)
    assert DEFINITIONS in shelf.text(PATH)
    assert "Old" not in shelf.text(PATH)
    assert "adrl: exact" not in shelf.text(PATH)


def test_restructuredtext_keeps_its_targets_and_footnotes():
    targets = ".. _rfc: https://a.example\n.. [1] A note\n   that runs on.\n"
    shelf = Shelf({"0001-a.rst": f"Queue\n=====\n\nConsequences\n------------\n\nOld\n\n{targets}"})
    edit(shelf, "0001-a.rst", consequences=["New"])
    assert shelf.text("0001-a.rst").endswith(f"* New\n\n{targets}")


def test_a_definition_in_given_text_is_written_once():
    shelf = shelf_with("Status: Proposed")
    for word in ("One", "Two"):
        edit(shelf, context=f"{word} [x].\n\n[x]: https://a.example")
    assert "Two [x].\n\n[x]: https://a.example\n\n## Decision" in shelf.text(PATH)


@pytest.mark.parametrize(
    "head",
    [
        "# A\n\nStatus: ACCEPTED Not Implemented",
        "# A\n\nStatus: Approved by QA on 2023-04-05",
        "# A\n\n| Status | Accepted |\n|-|-|\n| Superseded by | N/A |",
        "---\nstatus: 'Accepted'\nsuperseded-by: []\n---\n# A",
    ],
)
@pytest.mark.parametrize("change", [superseded, lambda each: moved(each, ADRStatus.DEPRECATED)])
def test_undo_gives_back_remarks_and_empty_fields(head, change):
    shelf = Shelf({PATH: head + BODY, "0002-b.md": "# B\n"})
    record = shelf.read(PATH)
    shelf.write(undone(shelf.write(change(record)), record))
    assert page_of(shelf) == head + BODY


def test_words_that_an_earlier_version_kept_in_a_comment_come_back_on_undo():
    shelf = shelf_with("Status: Approved")
    record = shelf.read(PATH)
    changed = shelf.write(moved(record, ADRStatus.DEPRECATED))
    comment = b'<!-- adrl: wording accepted ["Status: Accepted", "Status: Approved"] -->'
    shelf.files[PATH] = shelf.files[PATH].replace(b"history\n", b"history\n\n%s\n" % comment)
    assert shelf.read(PATH) == changed
    shelf.write(undone(changed, record))
    assert page_of(shelf) == f"# A\n\nStatus: Approved{BODY}"


@pytest.mark.parametrize(
    ("before", "status", "after"),
    [
        ("**Proposed** | Accepted | Rejected", "accepted", "Accepted"),
        ("Accepted ✅", "deprecated", "Deprecated"),
        ("✅ Accepted", "deprecated", "Deprecated"),
        ("Amended by ADR-7", "deprecated", "Deprecated; Amended by ADR-7"),
        ("Accepted\n\nReverted in v2.", "accepted", "Accepted\n\nReverted in v2.\n\nAccepted"),
    ],
)
def test_nothing_that_belongs_to_the_old_status_is_said_of_the_new(before, status, after):
    shelf = shelf_with(f"## Status\n\n{before}")
    shelf.write(moved(shelf.read(PATH), ADRStatus(status)))
    assert page_of(shelf) == f"# A\n\n## Status\n\n{after}{BODY}"


@pytest.mark.parametrize("remark", [" Not Implemented", " - Not Implemented"])
def test_a_remark_on_progress_stays_with_the_old_status(remark):
    shelf = shelf_with(f"Status: ACCEPTED{remark}")
    shelf.write(superseded(shelf.read(PATH)))
    assert f"Status: SUPERSEDED BY {LINK} (ACCEPTED Not Implemented)\n" in shelf.text(PATH)


@pytest.mark.parametrize(
    "text",
    [
        *("TBD", "_TODO_", "TODO: after the spike", "To be decided.", "...", "{decision}"),
        *("[Describe the decision]", "<what we chose>"),
        "What is the change that we're proposing and/or doing?",
        'Chosen option: "{title of option 1}", because {justification}.',
    ],
)
def test_a_placeholder_is_no_decision_and_gives_way_to_one(text):
    shelf = shelf_with("Status: Proposed", f"\n\n## Decision\n\n{text}\n")
    assert (shelf.read(PATH).decision, shelf.read(PATH).rationale) == ("", "")
    edit(shelf, decision="We queue it.")
    assert shelf.text(PATH).endswith("## Decision\n\nWe queue it.\n")


@pytest.mark.parametrize("heading", ["What we'll do", "What we’ll do", "Chosen approach"])
@pytest.mark.parametrize("text", ["Use a todo list.", "[Kafka](https://a.example)", "Kafka"])
def test_a_decision_is_found_under_a_plain_spoken_heading(heading, text):
    assert read(f"# T\n\n## {heading}\n\n{text}\n").record.decision == text
