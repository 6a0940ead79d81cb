import datetime as dt

import pytest

from lifecycle.formats.write.house_style import detect_style
from lifecycle.project.record_names import is_candidate, number_of
from tests.formats.shelf import Shelf

RECORD = "# T\n\nStatus: Accepted\n\n## Decision\n\nText.\n"
DAY = dt.date(2031, 3, 4)


def style_of(*paths):
    return detect_style(paths, lambda _: RECORD.encode())


def page(shelf, **fields):
    record = shelf.create(**{"title": "Use SQS", "context": "Mail is lost.", **fields})
    return shelf.text(record.path).partition("\n<!-- adrl")[0]


def test_an_empty_folder_gets_madr_4():
    text = page(
        Shelf(),
        decision="SQS",
        rationale="it is managed.",
        alternatives_considered=["Kafka"],
        consequences=["Good, because nothing is lost."],
        scope=["src/mail/**"],
    )
    assert text == (
        "---\nstatus: proposed\ndate: 2031-03-04\nscope: [src/mail/**]\n---\n\n# Use SQS\n\n"
        "## Context and Problem Statement\n\nMail is lost.\n\n"
        "## Considered Options\n\n* SQS\n* Kafka\n\n"
        '## Decision Outcome\n\nChosen option: "SQS", because it is managed.\n\n'
        "### Consequences\n\n* Good, because nothing is lost.\n"
    )


def test_an_adr_tools_folder_gets_what_adr_tools_would_write():
    text = page(Shelf.in_style("nygard"), decision="We will use SQS.", supersedes="ADR-0002")
    assert text == (
        "# 3. Use SQS\n\nDate: 2031-03-04\n\n## Status\n\nProposed\n\n"
        "Supersedes [2. A title with marks](0002-keep-sessions-in-redis.md)\n\n"
        "## Context\n\nMail is lost.\n\n## Decision\n\nWe will use SQS.\n\n## Consequences\n"
    )


def test_a_template_gives_its_headings_but_not_its_guidance():
    text = page(Shelf.in_style("log4brains"))
    assert text.startswith("# Use SQS\n\n- Status: proposed\n- Date: 2031-03-04\n")
    assert text.endswith("## Decision Outcome\n\n## Rollout\n")


@pytest.mark.parametrize(
    ("heading", "written"),
    [
        ("NUMBER. TITLE", "1. Use SQS"),
        ("ADR-NNN: {title}", "ADR-001: Use SQS"),
        ("Title", "Use SQS"),
    ],
)
def test_a_template_alone_gives_the_form_of_the_title(heading, written):
    shelf = Shelf({"templates/template.md": f"# {heading}\n\n## Status: STATUS\n\n## Context\n"})
    assert page(shelf).startswith(f"# {written}\n\n## Status: Proposed\n")


def test_a_new_record_keeps_the_style_and_none_of_the_words_of_the_others(styled):
    model = styled.read(styled.records()[-1])
    record = styled.create(title="Use SQS", context="Mail is lost.", decision="We use SQS.")
    text = styled.text(record.path)
    assert record.path.rpartition(".")[2] == model.path.rpartition(".")[2]
    assert text.startswith("---") == styled.text(model.path).startswith("---")
    assert model.title not in text
    assert model.decision not in text
    assert "adrl: exact" not in text


def test_settings_that_every_record_has_are_copied_but_not_its_people():
    text = f"---\nlayout: adr\nauthor: QA\n---\n{RECORD}"
    shelf = Shelf({"0001-a.md": text, "0002-b.md": text})
    assert page(shelf).startswith("---\nlayout: adr\ndate: 2031-03-04\n---\n# Use SQS\n")


def test_line_ends_follow_the_folder():
    shelf = Shelf({"0001-a.md": RECORD.replace("\n", "\r\n")})
    assert "\n" not in shelf.text(shelf.create(title="B").path).replace("\r\n", "")


def test_an_unreadable_file_does_not_set_the_style():
    assert page(Shelf({"0001-a.md": RECORD, "0002-b.md": b"\0\0\0"})).startswith(
        "# Use SQS\n\nStatus"
    )


@pytest.mark.parametrize(
    ("existing", "path"),
    [
        ((), "0012-use-sqs.md"),
        (("adr-001-a-b.rst",), "adr-012-use-sqs.rst"),
        (("1_a_b.md", "2_c_d.md", "notes-on-x.md"), "12_use_sqs.md"),
        (("ADR-0001.md",), "ADR-0012.md"),
        (("0001-a/README.md",), "0012-use-sqs/README.md"),
        (("2020-01-02-a.md",), "2031-03-04-use-sqs.md"),
        (("api/0001-a.md", "web/0002-b.md"), "0012-use-sqs.md"),
        (("adr-queues.md",), "adr-use-sqs.md"),
    ],
)
def test_the_name_follows_the_folder(existing, path):
    assert style_of(*existing).naming.path_for("Use SQS", 12, DAY) == path


@pytest.mark.parametrize(
    "title",
    [
        "../../etc",
        "CON",
        "README",
        "Template",
        "12 factors",
        "007",
        "!!!",
        "決定" * 400,
        "a " * 900,
    ],
)
@pytest.mark.parametrize("existing", ["0001-a.md", "queues.md", "queues/index.md"])
def test_any_title_gives_a_safe_name(title, existing):
    style = style_of(existing)
    number = 2021 if style.numbered else None
    path = style.naming.path_for(title, number, DAY)
    assert is_candidate(path)
    assert number_of(path) == number
    assert path.count("/") == existing.count("/")
    assert len(path.encode()) < 120
    assert style.naming.path_for(f"{title} 2", number, DAY) != path


def test_names_lose_accents_and_keep_other_scripts():
    assert (
        style_of().naming.path_for("Größe d'été, очередь", 1, DAY) == "0001-grosse-dete-очередь.md"
    )
