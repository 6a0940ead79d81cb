"""What a write takes from the rest of the folder, and what it must not."""

import pytest

from lifecycle.core.adr.vocabulary import ADRStatus
from tests.formats.shelf import Shelf, moved
from tests.formats.test_new_records import DAY, page, style_of

BODY = "\n\n## Context\n\nText.\n\n## Decision\n\nText.\n"
BADGE = "![{0}](https://img.shields.io/badge/{0}-{1}-green)"


def twins(text, suffix="md"):
    return Shelf({f"000{number}-a.{suffix}": text for number in (1, 2)})


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("# T\n\nStatus: Accepted\nJira: PAY-12", "PAY"),
        ("# T\n\n| Status | Accepted |\n|-|-|\n| Risk | High |", "High"),
        ("---\nstatus: accepted\njira: PAY-12\n---\n# T", "PAY"),
        ("# T\n\nWritten by Ann\n\nStatus: Accepted", "Ann"),
        (f"# T\n\n{BADGE.format('status', 'accepted')} {BADGE.format('date', '2023')}", "2023"),
        (f"# T\n\n{BADGE.format('status', 'accepted')}\n{BADGE.format('date', '2023')}", "2023"),
        ('# T\n\n!!! success "Accepted"\n\n    Decided on 2023-04-05', "2023"),
        ('# T\n\n!!! note "Status: Accepted"\n    Decided on 2023-04-05', "2023"),
        ("# T\n\n:::tip Accepted\nDecided on 2023-04-05\n:::", "2023"),
    ],
)
def test_a_new_record_repeats_no_fact_of_the_others(text, fact):
    assert fact not in page(twins(text + BODY))


def test_an_asciidoc_record_keeps_the_settings_and_variables_but_not_the_author():
    head = "= T\nAnn Lee\n:toclevels: 3\n:status: accepted\n\n== Status\n\n{status}"
    written = page(twins(head + BODY.replace("#", "="), "adoc"))
    assert written.startswith(
        "= Use SQS\n:toclevels: 3\n:status: proposed\n\n== Status\n\n{status}\n"
    )


def test_a_template_gives_its_title_its_required_fields_and_its_checklists():
    template = (
        "# ADR-NNNN: [Short title]\n\n- **Status:** Proposed\n- **Jira:** PROJ-XXX\n"
        "- **RFC:** [RFC-X](X.md)\n- **Wiki:** [link] <!-- optional -->\n\nNote: copy this file."
        "\n\n## Context\n\nWhy?\n\n## Decision\n\nWhat?\n\n"
        "## Review\n\nTick these.\n\n- [ ] Security\n- [ ] Cost\n"
    )
    shelf = Shelf({"template.md": template, "0001-a.md": f"# Plain\n\nStatus: Accepted{BODY}"})
    assert page(shelf) == (
        "# ADR-0002: Use SQS\n\n- **Status:** Proposed\n- **Jira:**\n- **RFC:**\n\n"
        "## Context\n\nMail is lost.\n\n## Decision\n\n## Review\n\n- [ ] Security\n- [ ] Cost\n"
    )


@pytest.mark.parametrize(
    ("status", "fresh"),
    [
        ("## Status\n\n- [ ] Draft\n- [x] Accepted 2020-01-02", "- [x] Draft\n- [ ] Accepted\n"),
        ("Status: ☐ Proposed ☑ Accepted", "Status: ☑ Proposed ☐ Accepted\n"),
        ("Status: Proposed | **Accepted**", "Status: Proposed\n"),
    ],
)
def test_a_new_record_keeps_check_boxes_and_no_other_list_of_choices(status, fresh):
    assert fresh in page(twins(f"# T\n\n{status}{BODY}"))


def test_a_status_gets_the_emoji_that_the_folder_gives_it():
    statuses = {"0001-a.md": "✅ Accepted", "0002-b.md": "🟡 Proposed", "0003-c.md": "🟡 Proposed"}
    shelf = Shelf({path: f"# T\n\nStatus: {text}{BODY}" for path, text in statuses.items()})
    assert "🟡 Proposed" in page(shelf)
    assert "✅ Accepted" in page(shelf, status=ADRStatus.ACCEPTED)
    shelf.write(moved(shelf.read("0002-b.md"), ADRStatus.ACCEPTED))
    assert "Status: ✅ Accepted" in shelf.text("0002-b.md")


@pytest.mark.parametrize(
    ("existing", "path"),
    [
        (("ADR-2023-001-a.md", "ADR-2023-002-b.md", "ADR-2024-001-c.md"), "ADR-2031-001-z.md"),
        (("ADR-2030-001-a.md", "ADR-2031-001-b.md"), "ADR-2031-002-z.md"),
        (("2023-001-a.md", "2024-002-b.md"), "2031-003-z.md"),
        (("2023-11-a.md", "2024-02-b.md"), "2031-03-z.md"),
    ],
)
def test_names_that_count_within_a_year_go_on_counting(existing, path):
    assert style_of(*existing).naming.path_for("Z", None, DAY, existing) == path


def test_the_year_and_count_go_in_the_title_too():
    shelf = Shelf({"ADR-2023-001-a.md": f"# ADR-2023-001: A\n\nStatus: Accepted{BODY}"})
    assert page(shelf).startswith("# ADR-2031-001: Use SQS\n")


def write(project, name, text):
    file = project.root / "docs" / "adr" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


@pytest.mark.parametrize(
    ("address", "successor"),
    [
        ("https://a.example/blob/main/adr/0001-x.md", "https://a.example/blob/main/adr/0001-x.md"),
        ("../../web/adr/0001-x.md", "../../web/adr/0001-x.md"),
        ("https://a.example/blob/main/docs/adr/0001-Own.md#top", "ADR-0001"),
        ("https://a.example/adr/0001-Own/", "ADR-0001"),
        ("../adr/0001-Own.md", "ADR-0001"),
    ],
)
def test_a_link_out_of_the_folder_means_a_record_here_only_by_name(project, address, successor):
    write(project, "0001-Own.md", f"# Own\n\nStatus: Accepted{BODY}")
    old = write(project, "0002-b.md", f"# B\n\nStatus: Superseded by [ADR-0001]({address}){BODY}")
    assert project.json("show", "2")["superseded_by"] == [successor]
    project.json("link", "2", "1", "--kind", "relates")
    assert project.json("show", "2")["superseded_by"] == [successor]
    assert f"Superseded by [ADR-0001]({address})\n" in old.read_text(encoding="utf-8")


def test_both_sides_of_a_supersession_link_in_the_same_way(project):
    text = "Title\n=====\n\nStatus\n------\n\nAccepted\n\nDecision\n--------\n\n"
    old = write(project, "0001-a.rst", f"{text}See :doc:`/guide`.\n")
    new = write(project, "0002-b.rst", f"{text}Text.\n")
    project.json("supersede", "1", "--by", "2")
    assert ":doc:`ADR-0002 <0002-b>`" in old.read_text(encoding="utf-8")
    assert ":doc:`ADR-0001 <0001-a>`" in new.read_text(encoding="utf-8")
    assert "(accepted); record: ADR-0001" in new.read_text(encoding="utf-8")


def test_a_folder_that_decides_under_another_heading_gets_no_second_one():
    shelf = twins("# T\n\nStatus: Accepted\n\n## Why\n\nA need.\n\n## What\n\nDo it.\n")
    text = shelf.text(shelf.create(title="Use SQS", decision="We use SQS.").path)
    assert "## What\n\nWe use SQS." in text
    assert "Decision" not in text


def folder_of(text, template="", count=3):
    files = {f"000{number}-topic.md": text.format(number) for number in range(1, count + 1)}
    return Shelf(files | ({"template.md": template} if template else {}))


def test_where_the_template_and_the_records_differ_the_records_are_followed():
    template = "# Title\n\n## Status\n\nDraft\n\n## Issue\n\nWhy?\n\n## Verdict\n\nWhat?\n"
    shelf = folder_of(f"# {{}}. T\n\n* Status: accepted{BODY}", template)
    assert (
        page(shelf)
        == "# 4. Use SQS\n\n* Status: proposed\n\n## Context\n\nMail is lost.\n\n## Decision\n"
    )


def test_a_field_of_the_template_that_no_record_has_is_left_out():
    shelf = folder_of(
        f"# T\n\nStatus: Accepted{BODY}", f"# Title\n\nStatus: Draft\nJira: [key]{BODY}"
    )
    assert "Jira" not in page(shelf)


def test_a_guide_to_the_template_is_not_the_template():
    guide = f"# How to write one\n\nThe parts:\n\n# Title\n\n## Status\n\nWhere?{BODY}"
    shelf = folder_of(f"# {{}}. T\n\n## Status\n\nAccepted{BODY}", guide, count=1)
    assert page(shelf).startswith("# 2. Use SQS\n\n## Status\n\nProposed\n")


@pytest.mark.parametrize(
    ("usual", "word"), [("accepted", "proposed"), ("Akzeptiert", "Vorgeschlagen")]
)
def test_the_status_has_the_case_and_language_of_most_records(usual, word):
    shelf = folder_of(f"# T\n\nStatus: {usual}{BODY}")
    shelf.files["0004-odd.md"] = f"# T\n\nStatus: ACCEPTED{BODY}".encode()
    assert f"Status: {word}\n" in page(shelf)


@pytest.mark.parametrize(
    ("title", "opening"), [("Keep logs", "Status: "), ("Use SQS", "# Use SQS")]
)
def test_a_folder_without_headings_gets_one_only_if_the_name_cannot_hold_the_title(title, opening):
    assert page(folder_of(f"Status: Accepted{BODY}"), title=title).startswith(opening)


def test_a_comment_in_another_records_front_matter_is_not_copied():
    front = "---\nlayout: adr # moved by Ann\nstatus: proposed # ask Ann\n---\n"
    assert "Ann" not in page(folder_of(f"{front}# T{BODY}"))


@pytest.mark.parametrize(
    ("existing", "path"),
    [("0001-Keep all logs.md", "0002-Use queues.md"), ("Keep All Logs.md", "Use Queues.md")],
)
def test_names_with_spaces_are_followed(existing, path):
    assert style_of(existing).naming.path_for("Use queues", 2, DAY) == path
