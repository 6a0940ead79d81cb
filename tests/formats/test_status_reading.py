import pytest

from tests.formats.shelf import read

BODY = "\n\n## Context\n\nText.\n\n## Decision\n\nText.\n"


def status_of(header, path="0001-example.md"):
    return read(f"# Title\n\n{header}{BODY}", path).record.status


@pytest.mark.parametrize(
    "header",
    [
        "Status: Accepted",
        "status : accepted",
        "STATUS - ACCEPTED",
        "Status：Accepted",
        "Status:\xa0Accepted",
        "**Status**: Accepted",
        "**Status:** Accepted",
        "**Status** Accepted",
        "**Status.** Accepted",
        "`Status`: Accepted",
        "RFC Status: Accepted",
        "Status: Accepted\n\n## Current status\n\nUnder review by the vendor.",
        "## Background\n\nText.\n\n### Status\n\nAccepted",
        "**Status: Accepted**",
        "__Status__: _Accepted_",
        "*Status:* `accepted`",
        "`Status: Accepted`",
        "**Status**\n\nAccepted",
        "**Status:**\n- Accepted",
        "📌 **Status:** ✅ Accepted",
        "- **Status**: :white_check_mark: Accepted",
        "1. Status: Accepted",
        "> Status: Accepted",
        "<b>Status:</b> Accepted<br>",
        "<p><strong>Status</strong>: <span class='ok'>Accepted</span></p>",
        "<dl>\n<dt>Status</dt>\n<dd>Accepted</dd>\n</dl>",
        "Date: 2020-01-01 · Status: Accepted",
        "**Date:** 2020-01-01 **Status:** Accepted",
        "Author: Ops<br>Status: Accepted",
        "Key | Value\n--- | ---\nStatus | Accepted",
        "| Status | Accepted |\n|---|---|\n| Date | 2020-01-01 |",
        "| **Status:** | **Accepted** |\n|:--|:--|",
        "| Owner | Ops | Status | Accepted |\n|-|-|-|-|",
        "| ID | Owner | Status |\n|-|-|-|\n| 1 | Ops | Accepted |",
        "| Status |\n|---|\n| Accepted |",
        "| Field | Value |\n|-|-|\n| Type | Decision |\n| Status | Accepted |\n| Owner | Ops |",
        "## Status\nAccepted",
        "## Status: Accepted",
        "## Status - Accepted",
        "## Status (Accepted)",
        "##Status\n\nAccepted",
        "### 1. Status\n\nAccepted",
        "## 📋 Status\n\nAccepted",
        "## **Status**\n\n> Accepted",
        "## Status {#status}\n\nAccepted",
        "## Status / Statut\n\nAccepted",
        "## Metadata\n\n- Status: Accepted",
        "## Summary\n\n### Status\n\nDecided.",
        "## Summary\n\nStatus: Accepted",
        "## Status\n\n- Date: 2020-01-01\n- Status: Accepted",
        "## Status\n\nDate: 2020-01-01\n\nAccepted",
        "## Status\n\n| Date | Status |\n|-|-|\n|2020-01-01|Proposed|\n|2020-02-01|Accepted|",
        "## Status\n\n<!-- Proposed | Rejected -->\nAccepted",
        "## Status\n\nWhat is the status, such as proposed or rejected?\n\nAccepted",
        '!!! success "Accepted"',
        '!!! note "Status"\n\n    Accepted',
        ":::info[Status]\nAccepted\n:::",
        "> [!IMPORTANT] Status: Accepted",
        "**Accepted** on 2020-01-01",
        "![](https://img.shields.io/badge/Status-Accepted-green.svg)",
        "Status: ![accepted](https://img.shields.io/badge/-accepted-green)",
        "Status: [Accepted](https://example.com/pull/4)",
        "[Status](README.md#statuses): Accepted",
        "Status: [accepted]",
        "Status:: #accepted",
        "- [Status](#status)\n- [Context](#context)\n\n## Status\n\nAccepted",
    ],
)
def test_a_status_is_found_however_it_is_labelled(header):
    assert status_of(header) == "accepted"


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("Approved by the board on 2020-01-01", "accepted"),
        ("Accepted. Amended by [ADR-7](0007-x.md)", "accepted"),
        ("Accepted (partially superseded by ADR-7)", "accepted"),
        ("Accepted, pending implementation", "accepted"),
        ("Accepted / Implemented", "accepted"),
        ("Accepted, supersedes ADR-3", "accepted"),
        ("Accepted (replaced ADR-3)", "accepted"),
        ("Accepted (was: proposed)", "accepted"),
        ("Accepted; the deprecated API stays", "accepted"),
        ("Accepted - deprecated endpoints stay", "accepted"),
        ("Accepted\n\nSupersedes [3. Rejected ideas](0003-rejected.md)", "accepted"),
        ("Accepted\n\nSuperseded by: N/A", "accepted"),
        ("Accepted\n\nSuperseded in part by ADR-7", "accepted"),
        ("Accepted\n\nDeprecated options are listed below.", "accepted"),
        ("Akzeptiert\n\nErsetzt [ADR-3](0003-x.md)", "accepted"),
        ("This decision has been accepted.", "accepted"),
        ("2020-01-01 Accepted", "accepted"),
        ("Proposed → Accepted", "accepted"),
        ("Proposed (2020-01-01), Accepted (2020-02-01)", "accepted"),
        ("Proposed: 2020-01-01\n\nAccepted: 2020-02-01", "accepted"),
        ("~~Proposed~~ Accepted", "accepted"),
        ("Proposed | **Accepted** | Rejected", "accepted"),
        ("[ ] Proposed [x] Accepted [ ] Rejected", "accepted"),
        ("* Accepted 2021-01-01\n* Deprecated 2020-01-01", "accepted"),
        ("Proposed (accepted once the trial ends)", "proposed"),
        ("Proposed\n\nAccepted only if the trial succeeds", "proposed"),
        ("Proposed\n\nAccepted: TBD", "proposed"),
        ("DRAFT - Not Implemented", "proposed"),
        ("Proposed\n\n* Done: the prototype", "proposed"),
        ("Provisional\n\nImplemented by: the web team", "unknown"),
        ("Accepted 2020-01-01\n\nReview: 2021-01-01", "accepted"),
        ("IN_REVIEW", "proposed"),
        ("Pending approval", "proposed"),
        ("Withdrawn", "rejected"),
        ("Proposal rejected", "rejected"),
        ("Not accepted", "rejected"),
        ("Obsolete", "deprecated"),
        ("Accepted\n\nDeprecated in favour of ADR-9", "deprecated"),
        ("Superceded by ADR-9", "superseded"),
        ("Accepted, superseded by ADR-9", "superseded"),
        ("Accepted\n\nSuperseded by [9. X](0009-x.md)", "superseded"),
        ("<del>Accepted</del> Replaced", "superseded"),
        ("[Superseded by ADR-9](0009-x.md)", "superseded"),
        ("Remplacée par ADR-9", "superseded"),
        ("Aprovada", "accepted"),
        ("Rechazado", "rejected"),
        ("Goedgekeurd", "accepted"),
        ("Föreslagen", "proposed"),
        ("Odrzucony", "rejected"),
        ("Устарело", "deprecated"),
        ("已接受（2020年1月1日）", "accepted"),
        ("승인됨", "accepted"),
        ("ADR-9 により置換", "superseded"),
        ("已被 ADR-9 取代", "superseded"),
        ("On hold", "unknown"),
        ("TBD", "unknown"),
        ("Partly superseded", "accepted"),
        ("Not yet accepted", "unknown"),
        ("~~Accepted~~", "unknown"),
        ("Proposed | Accepted | Rejected", "unknown"),
        ("{proposed / accepted}", "unknown"),
        ("proposed, accepted, rejected or superseded", "unknown"),
        ("- Proposed\n- Accepted\n- Rejected", "unknown"),
        ("- Proposed\n- Accepted\n- Deprecated\n- Superseded", "unknown"),
        ("- [ ] Proposed\n- [ ] Accepted", "unknown"),
        ("Supersedes ADR-3", "unknown"),
    ],
)
def test_what_a_status_section_says(value, status):
    assert status_of(f"## Status\n\n{value}") == status


@pytest.mark.parametrize(
    "header",
    [
        "```\nStatus: Accepted\n```",
        "~~~yaml\nstatus: accepted\n~~~",
        "````\n```\n## Status\nAccepted\n```\n````",
        "Example:\n\n    Status: Accepted",
        "> ```\n> Status: Accepted\n> ```",
        "<pre>\nStatus: Accepted\n</pre>",
        "<!--\nStatus: Accepted\n-->",
        "Note <!-- old:\nStatus: Accepted -->",
        "## Options\n\n### Kafka\n\nStatus: Rejected",
        "## Options\n\n### Kafka\n\n#### Status\n\nRejected",
        "## Status quo\n\nActive users wait.",
        "| ADR | Title | Status |\n|-|-|-|\n| 1 | A | Accepted |\n| 2 | B | Accepted |",
        "Accepted payments are settled nightly.",
        "- [Proposal](#proposal)",
    ],
)
def test_a_status_is_not_taken_from_code_comments_or_other_things(header):
    assert status_of(header) == "unknown"


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("---\nStatus: 'Accepted' # since May\n---\n# T", "1-a.md"),
        ("---\nstatus:\n  - accepted\n---\n# T", "1-a.md"),
        ("---\nstatus: [accepted]\n---\n# T", "1-a.md"),
        ("---\nadr:\n  status: accepted\n---\n# T", "1-a.md"),
        ("---\ntitle: ADR 1: not YAML\nstatus: accepted\n---\n", "1-a.md"),
        ("---\nstatus: published\n---\n# T\n\nStatus: Accepted", "1-a.md"),
        ('+++\n[extra]\nstatus = "accepted"\n+++\n# T', "1-a.md"),
        (
            "# T\n\n## Context\n\nText.\n\n## Decision\n\nText.\n\n---\n\n**Status:** Accepted",
            "1-a.md",
        ),
        ("# T\n\n## Context\n\nText.\n\n## Decision\n\nText.\n\n### Status\n\nAccepted", "1-a.md"),
        ("# T\n\n# Status\n\nAccepted\n\n# Context\n\nText.", "1-a.md"),
        ("T\n=\n\nStatus\n------\nAccepted", "1-a.rst"),
        ("Title\n=====\n\n.. admonition:: Status\n\n   Accepted", "1-a.rst"),
        ("Title\n=====\n\n.. note:: Status: Accepted", "1-a.rst"),
        ("Title\n=====\n\nStatus\n   Accepted", "1-a.rst"),
        ("Title\n=====\n\n======  ========\nStatus  Accepted\n======  ========", "1-a.rst"),
        ("Title\n=====\n\n.. adr:: Title\n   :status: accepted", "1-a.rst"),
        ("= T\n\nStatus:: Accepted", "1-a.adoc"),
        ("= T\n\n*Status:* [green]#Accepted# +\n*Date:* 2020-01-01", "1-a.adoc"),
        ("= T\n\n.Status\nAccepted", "1-a.adoc"),
        ("= T\n\n|===\nh|Status |Accepted\n|===", "1-a.adoc"),
        ("= T\n\nNOTE: Status: Accepted", "1-a.adoc"),
        ("= T\n:adr-status: accepted\n\n== Status\n\n{adr-status}", "1-a.adoc"),
        ("Title\n=====\n\nStatus\n------\n\n// Rejected\nAccepted", "1-a.adoc"),
    ],
)
def test_each_markup_has_its_own_ways(text, path):
    assert read(text, path).record.status == "accepted"


def test_statements_that_disagree_are_unknown_and_both_reported():
    parsed = read("---\nstatus: proposed\n---\n# T\n\n## Status\n\nAccepted\n")
    assert parsed.record.status == "unknown"
    assert parsed.record.stated_status == "proposed / Accepted"
    assert parsed.statuses == [("proposed", 2), ("accepted", 8)]


def test_an_unreadable_status_keeps_its_wording():
    assert read("# T\n\n* Status: On hold\n").record.stated_status == "On hold"
    assert read("# T\n\n* Status: Accepted\n").record.stated_status == ""


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("Proposed (accepted by platform team, pending security)", "proposed"),
        ("Proposed - approved by security, awaiting CTO", "proposed"),
        ("Draft - accepted by team A", "proposed"),
        ("Proposed (accepted in principle)", "proposed"),
        ("Proposed, approved, pending budget", "proposed"),
        ("Proposed (rejected by legal, being reworked)", "proposed"),
        ("Proposed\n\n- Approved by security", "proposed"),
        ("Proposal accepted by the board", "accepted"),
        ("Proposed by QA, then accepted by the board", "accepted"),
        ("Rejected, later accepted", "accepted"),
        ("Accepted, now under review", "accepted"),
        ("Accepted (supersedes ADR-3, now deprecated)", "accepted"),
        ("Accepted; the old flag was reverted", "accepted"),
        ("Accepted. Superseded ADR-0001.", "accepted"),
        ("Accepted. Superseded [ADR-0001](0001-x.md) on 2020-01-02.", "accepted"),
        ("Accepted\n\nSuperseded [ADR-0001](0001-x.md)", "accepted"),
        ("Accepted, later rejected", "rejected"),
        ("Proposed, then accepted, then withdrawn", "rejected"),
        ("Accepted by the board and subsequently withdrawn", "rejected"),
        ("Accepted by QA; now deprecated", "deprecated"),
        ("Accepted by QA, superseded by ADR-9", "superseded"),
        ("Accepted and then reverted in v2", "unknown"),
        ("Accepted (rolled back after the outage)", "unknown"),
        ("Accepted\n\nReverted in v2.", "unknown"),
    ],
)
def test_of_several_status_words_the_one_that_stands_counts(value, status):
    assert status_of(f"## Status\n\n{value}") == status


@pytest.mark.parametrize(
    "value",
    [
        "Accepted. Superseded ADR-0007.",
        "Accepted, and superseded [X](0007-x.md)",
        "Accepted\n\nSuperseded ADR-0007",
        "Accepted (replaced ADR-7)",
    ],
)
def test_superseded_with_an_object_is_what_this_record_did(value):
    references = read(f"# T\n\n## Status\n\n{value}{BODY}").references
    assert [(each.kind, each.number) for each in references] == [("supersedes", 7)]


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("Proposed by Ann on 2021-01-01. Accepted on 2021-02-01.", "accepted"),
        ("Accepted in March 2021. Deprecated in May 2022.", "deprecated"),
        ("Accepted (Proposed | Accepted | Deprecated | Superseded)", "accepted"),
        ("Accepted\n\n- Proposed: open\n- Rejected: refused\n- Superseded: replaced", "accepted"),
        ("Proposed\n\n- Approved: Ann\n- Pending: Bo", "proposed"),
        ("Conditionally accepted", "accepted"),
        ("* Proposed by: Ann\n* Accepted by:", "proposed"),
        ("Drafted: Ann\n\nApproved: Bo", "accepted"),
        ("Proposed\n\nRejected: too costly", "rejected"),
        ("Draft, not accepted", "proposed"),
        ("Not approved yet", "unknown"),
        ("Draft - Active", "proposed"),
        ("Final proposal", "proposed"),
        ("**Accepted** [Proposed, Accepted, Deprecated, Superseded]", "accepted"),
        ("Accepted but abandoned", "rejected"),
        ("Accepted, withdrawn", "rejected"),
        ("Accepted (was rejected)", "accepted"),
        ("Deprecated, later reinstated", "unknown"),
        ("This ADR is still a draft.", "proposed"),
        ("Won't do", "rejected"),
    ],
)
def test_stories_legends_and_sentences_in_a_status_section(value, status):
    assert status_of(f"## Status\n\n{value}") == status


@pytest.mark.parametrize(
    ("text", "path", "status"),
    [
        ("# [Superseded] Use Kafka", "1-a.md", "superseded"),
        ("# Use Kafka (rejected)", "1-a.md", "rejected"),
        ("# Use Kafka (draft)\n\nStatus: Accepted", "1-a.md", "accepted"),
        ("# Keep (rejected) orders", "1-a.md", "unknown"),
        ("# T\n\n| Name | Description |\n|-|-|\n| Status | Accepted |", "1-a.md", "accepted"),
        ("# T\n\n- Date: 2020-01-07\n  Status: Accepted", "1-a.md", "accepted"),
        ("= T\n\n|===\n|Date\n|Status\n\n|2020-01-07\n|Accepted\n|===", "1-a.adoc", "accepted"),
        ("  * - Reviewer\n    - Status\n  * - Ann\n    - Approved", "1-a.rst", "unknown"),
        ("# T\n\nDate: 2020-01-01 Status: Accepted", "1-a.md", "accepted"),
        ("# T\n\n<tr><th>Status</th><th>Date</th></tr>\n<tr><td>Draft</td>", "1-a.md", "proposed"),
        ("= T\n\n|===\n|Date |Status\n\n|2020-01-07\n|Accepted\n|===", "1-a.adoc", "accepted"),
        ("= T\n\n|===\n|Reviewer |Status\n\n|Ann\n|Approved\n|===", "1-a.adoc", "unknown"),
        ("= T\n\n|===\n|Reviewer\n|Status\n\n|Ann\n|Approved\n|===", "1-a.adoc", "unknown"),
    ],
)
def test_titles_shared_lines_and_columns(text, path, status):
    assert read(text, path).record.status == status


def test_a_superseded_section_is_an_amendment():
    (link,) = read("# T\n\nStatus: Accepted; section 3 superseded by ADR-9\n").references
    assert link.kind == "amended_by"


@pytest.mark.parametrize(
    ("stated", "status", "kind"),
    [
        ("Accepted, superseded by ADR-9 in part", "accepted", "amended_by"),
        ("Accepted\n\nSuperseded by ADR-9 in part.", "accepted", "amended_by"),
        ("Superseded by [9](0009-x.md) (partially)", "accepted", "amended_by"),
        ("Superseded by ADR-9, in part because of cost", "superseded", "superseded_by"),
        ("Superseded by [9. Partial](0009-partial.md)", "superseded", "superseded_by"),
    ],
)
def test_hedge_after_the_successor_makes_the_supersession_partial(stated, status, kind):
    parsed = read(f"# Title\n\n## Status\n\n{stated}{BODY}", "0001-example.md")
    assert (parsed.record.status, [each.kind for each in parsed.references]) == (status, [kind])


@pytest.mark.parametrize(
    ("banner", "below", "status"),
    [
        ("", "Deprecated: the v1 endpoint", "accepted"),
        ("", "Deprecated: the service was shut down", "deprecated"),
        ("> Superseded by [ADR-5](0005-x.md)", "", "superseded"),
        ("> **Superseded by:** ADR-5", "", "superseded"),
        ("> **Note:** This ADR has been superseded by ADR-5.", "", "superseded"),
        ("!!! warning\n    Superseded by ADR-5", "", "superseded"),
        ("> Partly superseded by ADR-5", "", "accepted"),
        ("> Deprecated: the v1 endpoint", "", "accepted"),
    ],
)
def test_what_stands_around_accepted(banner, below, status):
    text = f"# 1. X\n\n{banner}\n\n## Status\n\nAccepted\n\n{below}\n"
    assert read(text).record.status == status


def test_the_header_may_stand_below_a_subtitle():
    text = "# 1. X\n\n## Proposal: keep 3 copies\n\n| Status | Accepted |\n\n## Notes\n\nNone.\n"
    assert read(text).record.status == "accepted"


@pytest.mark.parametrize(
    ("value", "status", "links"),
    [
        ("Accepted. Builds on ADR-2 (which superseded ADR-3).", "accepted", {"relates": 2}),
        ("Accepted. Depends on ADR-2 (drops X; supersedes ADR-3).", "accepted", {"relates": 2}),
        ("Accepted. ADR-2 was superseded by ADR-3.", "accepted", {}),
        ('Accepted. ADR-2 gets a\n"Superseded by ADR-1" line.', "accepted", {}),
        ('Accepted. Later, a "Superseded by ADR-1" line goes there.', "accepted", {}),
        ("Accepted (previously superseded by ADR-2)", "accepted", {}),
        ("Rejected (Accepted 2020-01-02)", "rejected", {}),
        ("Proposed (was accepted 2020-01-02)", "proposed", {}),
        ("Superseded (never built) by ADR-2", "superseded", {"superseded_by": 2}),
        ("Superseded (was Accepted) on 2020-01-02 by ADR-2", "superseded", {"superseded_by": 2}),
        ("Superseded by the new queue (ADR-2)", "superseded", {"superseded_by": 2}),
        ("Accepted.\n\nOverridden by ADR-2", "superseded", {"superseded_by": 2}),
        (
            "Accepted. Amends ADR-3. Superseded by ADR-2.",
            "superseded",
            {"amends": 3, "superseded_by": 2},
        ),
        ("Rejected in favour of ADR-2", "rejected", {"superseded_by": 2}),
        ("Withdrawn (too slow), in favor of ADR-2", "rejected", {"superseded_by": 2}),
        ("Declined (in favour of ADR-2)", "rejected", {"superseded_by": 2}),
        ("Superseded, after a long trial, by ADR-2", "superseded", {"superseded_by": 2}),
        ("Superseded: it was never built. See ADR-2.", "superseded", {"superseded_by": 2}),
        ("Superseded by ADR-2, which was superseded by ADR-3", "superseded", {"superseded_by": 2}),
        ("Accepted (was: Superseded by ADR-2)", "accepted", {}),
        ("Amended by ADR-2", "accepted", {"amended_by": 2}),
        ("Extended by ADR-2\n\nProposed", "proposed", {"amended_by": 2}),
        ("superseded-in-part by ADR-2", "accepted", {"amended_by": 2}),
        ("Partially replaced by ADR-2", "accepted", {"amended_by": 2}),
        ("Accepted. The retry rule is superseded by ADR-2.", "accepted", {"amended_by": 2}),
        ("Accepted. Supersedes the retry rule in ADR-2.", "accepted", {"amends": 2}),
        ("Accepted. Supersedes ADR-2 for batch jobs.", "accepted", {"amends": 2}),
        ("Accepted. This ADR fully supersedes the earlier ADR-2.", "accepted", {"supersedes": 2}),
        (
            "Accepted\n\n## Related\n\n- ADR-2: its queue.\n  Superseded by ADR-3.",
            "accepted",
            {"relates": 2},
        ),
        (
            "Accepted\n\n## Related\n\nThe old queue was superseded by ADR-3.",
            "accepted",
            {"relates": 3},
        ),
        ("Accepted\n\n## Status history\n\n- status: Proposed\n- status: Accepted", "accepted", {}),
    ],
)
def test_only_what_a_record_says_of_itself_counts(value, status, links):
    parsed = read(f"# T\n\n## Status\n\n{value}{BODY}")
    assert (parsed.record.status, {each.kind: each.number for each in parsed.references}) == (
        status,
        links,
    )


def test_a_stray_top_heading_hides_nothing():
    record = read(f"# T\n\n# Date\n2020-01-02\n\n## Status\n\nAccepted{BODY}").record
    assert (str(record.date), record.status, record.context) == ("2020-01-02", "accepted", "Text.")


@pytest.mark.parametrize(
    "header",
    [
        "Date started: 2020-01-02\n\nDate accepted: 2020-03-04",
        "Status: Proposed 2020-01-02, accepted 2020-03-04",
        "Status: Accepted on 2020-03-04 (proposed 2020-01-02)",
    ],
)
def test_a_date_of_acceptance_is_the_date(header):
    assert str(read(f"# T\n\n{header}{BODY}").record.date) == "2020-03-04"
