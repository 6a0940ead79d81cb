import datetime as dt

import pytest

from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.record import read_record
from tests.formats.shelf import Shelf, read


def test_every_style_gives_a_title_a_status_and_a_decision(styled):
    record = styled.read(styled.records()[-1])
    assert "ADR" not in record.title
    assert not record.title[0].isdigit()
    assert record.status == ("unknown" if record.title == "Format on save" else "accepted")
    assert record.decision


def test_madr_gives_each_part_of_the_record():
    record = Shelf.in_style("madr4").read("0001-queue-invoices.md")
    assert record.deciders == ["Billing team", "Platform team"]
    assert record.context.startswith("The mail provider")
    assert (record.decision, record.rationale) == ("A durable queue", "it survives a restart.")
    assert record.alternatives_considered == ["Retry in the request", "A second provider"]
    assert record.consequences == [
        "Good, because no invoice is lost.",
        "Bad, because delivery is no longer instant.",
    ]


def test_a_table_can_hold_the_whole_record():
    record = Shelf.in_style("tyree-akerman").read("AD-001-one-ledger.md")
    assert record.context == "Each product keeps its own balances."
    assert record.rationale == "One ledger cannot disagree with itself"
    assert record.consequences == ["Two products must migrate."]


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("# 12. Use Kafka", "Use Kafka"),
        ("# 0012 Use Kafka", "Use Kafka"),
        ("# 12 - Use Kafka", "Use Kafka"),
        ("# 11 Use Kafka", "Use Kafka"),
        ("# ADR-0012: Use Kafka", "Use Kafka"),
        ("# ADR012 — Use Kafka", "Use Kafka"),
        ("# ADR #12. Use Kafka", "Use Kafka"),
        ("# [ADR-12] Use Kafka", "Use Kafka"),
        ("# **ADR 12:** Use Kafka", "Use Kafka"),
        ("# ADR: Use Kafka #", "Use Kafka"),
        ("# 📝 ADR-12 | Use Kafka {#kafka}", "Use Kafka"),
        ("# Architecture Decision Record 12: Use Kafka", "Use Kafka"),
        ("# Shop - ADR-12 - Use Kafka", "Use Kafka"),
        ("# PAY-0012: Use Kafka", "Use Kafka"),
        ("# 2020-01-01 Use Kafka", "Use Kafka"),
        ("# ADR-12\n\n## Use Kafka", "Use Kafka"),
        ("# ADR-12\n\n## Title\n\nUse Kafka", "Use Kafka"),
        ("# Architecture Decision Record\n\n**Title:** Use Kafka", "Use Kafka"),
        ("---\ntitle: 'ADR 12: Use Kafka'\n---\n## Goals", "Use Kafka"),
        ("<h1 align='center'>Use Kafka</h1>", "Use Kafka"),
        ("**ADR 12: Use Kafka**", "Use Kafka"),
        ("## Use Kafka", "Use Kafka"),
        ("# Use `C#`", "Use `C#`"),
        ("# 12-factor apps", "12-factor apps"),
        ("# 3 replicas for each shard", "3 replicas for each shard"),
        ("# 12\\. Use\xa0Kafka", "Use Kafka"),
        ("# [ADR-12](https://example.com/12): Use Kafka", "Use Kafka"),
        ("# ADR for the order queue", "ADR for the order queue"),
        ("# ADR process", "ADR process"),
        ("# Decision records live in git", "Decision records live in git"),
        ("# Context", "Context"),
        ("", "From the name"),
    ],
)
def test_the_title_comes_without_its_number(heading, title):
    assert read(f"{heading}\n\n## Context\n\nText.", "0012-from-the-name.md").record.title == title


@pytest.mark.parametrize(
    "spelling",
    [
        *("2021-03-14", "2021/3/14", "2021.03.14", "20210314", "2021-03-14T10:00:00Z"),
        *("14/03/2021", "3/14/2021", "14.03.2021", "14.3.21", "14-Mar-2021", "14-Mar-21"),
        *("14 March 2021", "March 14th, 2021", "Sun, 14 Mar 2021", "14. März 2021"),
        *("14 de marzo de 2021", "2021年3月14日", "2021년 3월 14일", "2021-Mar-14"),
        "2021-03-14 (updated 2022-01-01)",
    ],
)
def test_the_usual_spellings_of_a_date(spelling):
    assert read(f"# T\n\nDate: {spelling}\n").record.date == dt.date(2021, 3, 14)


@pytest.mark.parametrize(
    "header",
    [
        "Date: 05/02/2018",
        "Date: 2021-02-30",
        "Date: March 2021",
        "Date: YYYY-MM-DD",
        "Created: 2020-01-01\nPublished: 2021-01-01",
        "## Changelog\n\n* 2020-01-01: first draft",
    ],
)
def test_a_doubtful_date_is_none(header):
    assert read(f"# T\n\n{header}\n").record.date is None


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("# T\n\n## Date\n\n2021-03-14", "1-a.md"),
        ("# T\n\nStatus: Accepted (2021-03-14)", "1-a.md"),
        ("# T\n\n*14 March 2021*", "1-a.md"),
        ("# T\n\nUpdated: 2022-01-01\nDecision date: 2021-03-14", "1-a.md"),
        ("# T\n\nDrafted: 2021-03-14\nNext review: 2022-01-01", "1-a.md"),
        ("# T", "2021-03-14-a.md"),
    ],
)
def test_a_date_is_found_outside_a_date_field(text, path):
    assert read(text, path).record.date == dt.date(2021, 3, 14)


def links_of(text, path="0001-a.md"):
    return [(each.kind, each.path, each.number) for each in read(text, path).references]


@pytest.mark.parametrize(
    ("statement", "path"),
    [
        ("Status: Superseded by [X](./0009-x.md#top)", "0009-x.md"),
        ("Status: Superseded by [ADR-9: X (new)](<0009-x y.md>)", "0009-x y.md"),
        ("Status: Superseded by [X](0009-x%20y)", "0009-x y.md"),
        ("Status: Superseded by [X][new]\n\n[new]: 0009-x.md", "0009-x.md"),
        ("Status: Superseded by [[0009-x]]", "0009-x.md"),
        ("Status: Superseded by `0009-x.md`", "0009-x.md"),
        ("Status: Superseded by [X](https://a.example/0009-x.md)", "https://a.example/0009-x.md"),
        ("Status: Superseded by [ADR-9](https://a.example/pages/123)", None),
        ("Status: **Superseded** by ADR 9 on 2020-01-01", None),
        ("Status: Superseded on 2020-01-01 by ADR-0009", None),
        ("Status: Superseded (see ADR-9)", None),
        ("Status: Superseded → ADR-9", None),
        ("Status: Superseded by the queue chosen in ADR-9", None),
        ("Status: Superseded by 0009", None),
        ("Status: Superseded by [9]", None),
        ("Status: Deprecated in favour of ADR-9", None),
        ("Status: Superseded by ADR-9 (see also the notes in [X](notes.txt))", None),
        ("## Status\n\nSuperseded by\n[X](0009-x.md)", "0009-x.md"),
        ("## Status\n\nErsetzt durch ADR-9", None),
        ("## Status\n\nADR-9 により置換", None),
        ("Superseded-By: 9", None),
        ("> **Note**: This ADR has been superseded by [X](0009-x.md).", "0009-x.md"),
        ("## Links\n\n* Superseded by [X](0009-x.md)", "0009-x.md"),
    ],
)
def test_the_successor_is_found(statement, path):
    assert links_of(f"# T\n\n{statement}\n") == [("superseded_by", path, 9)]


@pytest.mark.parametrize(
    "text",
    [
        "Status: Superseded by #9",
        "Status: Superseded by 3 newer designs",
        "Status: Superseded by [the issue](https://example.com/issues/9)",
        "Status: Accepted (see [X](0009-x.md))",
        "Status: Accepted, may be superseded by ADR-9",
        "Status: Accepted ~~Superseded by ADR-9~~",
        "Supersedes: N/A",
        "Related: [Guide](../guide.md), JIRA-9",
        "## Links\n\n* ADR-8, superseded by ADR-9",
        "## Context\n\nSuperseded by ADR-9",
    ],
)
def test_what_is_not_a_link_between_records(text):
    assert links_of(f"# T\n\n{text}\n") == []


def test_there_may_be_several_links_of_each_kind():
    text = (
        "---\nsupersedes: [2, ADR-3]\nrelated: 4\n---\n# T\n\n## Status\n\n"
        "Accepted. Amends ADR-5 and ADR-6. Partially superseded by ADR-7.\n\n"
        "## Related decisions\n\n* [8](0008-x.md)\n* Amended by ADR-9\n"
    )
    assert [(kind.value, number) for kind, _, number in links_of(text)] == [
        *(("supersedes", 2), ("supersedes", 3), ("relates", 4), ("amends", 5), ("amends", 6)),
        *(("amended_by", 7), ("relates", 8), ("amended_by", 9)),
    ]


@pytest.mark.parametrize(
    ("link", "path"),
    [
        (":doc:`0009-x`", "sub/0001-a.rst"),
        (":doc:`X <0009-x>`", "sub/0001-a.rst"),
        ("`X <0009-x.rst>`_", "sub/0001-a.rst"),
        ("link:0009-x.adoc[X]", "sub/0001-a.adoc"),
        ("<<0009-x.adoc#,X>>", "sub/0001-a.adoc"),
        ("xref:../sub/0009-x.adoc[]", "sub/0001-a.adoc"),
    ],
)
def test_links_in_each_markup_are_relative_to_the_folder(link, path):
    target = path.replace("0001-a", "0009-x")
    assert links_of(f":Status: Superseded by {link}", path) == [("superseded_by", target, 9)]


@pytest.mark.parametrize(
    "body",
    [
        "## 3. Decision\n\nUse it.",
        "## Decision: Kafka\n\nUse it.",
        "## Decision\n\nUse it.\n\n### Consequences\n\nCost.",
        "## Summary\n\nA queue.\n\n## Proposal\n\nUse it.",
        "**Decision:** Use it.",
        "## Context\n\nText.\n\n**Decision:** Use it.",
        "**Decision**\n\nUse it.\n\n**Consequences**\n\nCost.",
        "## Decision\n\n<!-- say what -->\nUse it.\n\n---\n\n## Notes",
    ],
)
def test_the_decision_is_found_where_a_reader_would_look(body):
    assert read(f"# T\n\n{body}\n").record.decision.endswith("Use it.")


def test_an_empty_decision_section_is_no_decision():
    assert read("# T\n\n## Context\n\nWe will see.\n\n## Decision\n").record.decision == ""


def test_options_may_be_headings():
    text = "# T\n\n## Options\n\n### Kafka\n\n* fast\n\n#### Consequences\n\nOps.\n\n### SQS\n"
    record = read(text).record
    assert (record.alternatives_considered, record.consequences) == (["Kafka", "SQS"], [])


def test_scope_in_a_header_counts_only_where_it_is_paths():
    assert read("# T\n\nScope: `src/db/**`, *.sql\n").record.scope == ["src/db/**", "*.sql"]
    assert read("# T\n\nScope: CI/CD and billing\n").record.scope == []


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("# Onboarding\n\n## Background\n\nWelcome.", "guide.md"),
        ("# Backend\n\n* [One](0001-a.md)", "01-backend/README.md"),
        ("# Log\n\n| ADR | Status |\n|-|-|\n| 1 | Accepted |\n| 2 | Accepted |", "log.md"),
        ("# {short title}\n\n## Context\n\n## Decision", "starter.md"),
        ("# NUMBER. TITLE\n\n## Status\n\nSTATUS\n\n## Decision", "0000-new.md"),
        ("# How to\n\n## Status\n\n- Proposed\n- Accepted\n- Rejected", "process.md"),
        ("# Index\n\n* [One](0001-a.md)\n* [Two](0002-b.md)", "0000-index.md"),
        ("# Writing one\n\n## Context\n\nWhy.\n\n## Decision\n\nWhat.", "style-guide.md"),
        ("", "empty.md"),
    ],
)
def test_guides_indexes_and_templates_are_not_records(text, path):
    assert read(text, path) is None


@pytest.mark.parametrize(
    "text",
    [
        "# Queues\n\n## Motivation\n\nMail is lost.\n\n## Proposal\n\nQueue it.",
        "# Queues\n\nIn the context of mail, facing loss, we decided for a queue.",
        "# ADR: Queues\n\nDate: 2020-01-02",
    ],
)
def test_a_page_with_no_number_and_no_status_may_still_be_a_record(text):
    assert read(text, "queues.md").record.title == "Queues"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    shelf = Shelf.in_style("french")
    (path,) = shelf.files
    saved = shelf.text(path).replace("\n", newline).encode(encoding)
    assert read_record(saved, path) == shelf.parse(path)


TRAILER = "# T\n\n<!-- adrl: format 1 -->\n\n## Record history\n\n"
BOMB = "".join(f"k{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (" \n", "empty_file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01", "not_text"),
        ("# T\n<<<<<<< HEAD\nAccepted\n=======\nRejected\n>>>>>>> other\n", "merge_conflict"),
        ("# T\n\n<!-- adrl: format 2 -->\n", "newer_format"),
        ("# T\n\n<!-- adrl: format x -->\n", "damaged_history"),
        (f"{TRAILER}* 2031-03-04 10:30:00+00:00 **accept** by ada (nonsense)\n", "damaged_history"),
        (f"{TRAILER}* 2031-03-04 10:30:00+00:00 accept\n", "damaged_history"),
        (f"{TRAILER}* Confidence: high\n", "damaged_history"),
        (f"---\nk0: &a0 x\n{BOMB}---\n# T\n", "too_large"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(text, code):
    with pytest.raises(AdrlError, match=r"0001-example\.md") as refused:
        read(text)
    assert refused.value.code == code


def test_examples_in_code_are_not_acted_on():
    text = "# T\n\n```\n<<<<<<< a\n=======\n>>>>>>> b\n<!-- adrl: format 9 -->\n```\n"
    assert read(text).record.title == "T"


@pytest.mark.parametrize(
    "text",
    ["---\ntitle: Use Kafka\n---\n# {{ page.title }}\n", "# Title\n\nUse Kafka\n\n## Context\n"],
)
def test_a_heading_that_only_stands_for_the_title_is_not_it(text):
    assert read(text).record.title == "Use Kafka"


@pytest.mark.parametrize(
    "header", ["Created: 2020-01-07\nUpdated: 2021-02-03", "_Accepted, 2020-01-07_"]
)
def test_the_day_of_creation_or_of_a_banner_dates_a_record(header):
    assert str(read(f"# T\n\n{header}\n").record.date) == "2020-01-07"


def test_an_index_of_one_record_is_not_a_record():
    table = "| ADR | Title | Status |\n|-|-|-|\n| [1](0001-a.md) | A | Accepted |\n"
    assert read(f"# Decisions\n\n{table}", "decisions.md") is None


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[1m# 1. Colour output\x1b[0m\n",
        "# \x1b[1;31m1. Colour\x1b[m output\n",
        "---\ntitle: Colour output\n---\n# Read this first\n\nGone.\n\n# Colour output\n",
        "# Notice of withdrawal\n\nGone.\n\n# 1. Colour output\n",
    ],
)
def test_neither_colour_codes_nor_a_notice_cost_the_title(text):
    assert read(text).record.title == "Colour output"
