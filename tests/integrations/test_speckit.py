import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.labels import labelled_decisions as decisions_in
from lifecycle.capture.files import Reader

FEATURE = "specs/004-export"


def candidates_in(file, workspace):
    reader = Reader(workspace)
    reader.read(file)
    return reader.candidates


def test_answers_that_are_decisions_are_accepted(speckit):
    results = speckit.json("capture", "--from", f"{FEATURE}/spec.md")
    assert [result["captured"] for result in results] == [True, False, True]
    record = speckit.service.get_adr(1)
    assert record.context == "Where are finished exports stored?"
    assert (record.status, record.source_feature_id) == ("accepted", "004-export")


def test_a_record_has_the_date_of_its_session_or_its_file(speckit):
    file = speckit.root / FEATURE / "research.md"
    file.write_text(file.read_text().replace("\n", "\n**Branch**: x | **Date**: 2026-03-11\n", 1))
    speckit.json("capture", "--from", "specs")
    dates = sorted(str(record.date) for record in speckit.service.list_adrs())
    assert dates == ["2026-03-09", "2026-03-10", "2026-03-11", "2026-03-11"]


def test_research_notes_are_proposed_and_open_ones_left_out(speckit):
    speckit.json("capture", "--from", f"{FEATURE}/research.md")
    parquet, celery = speckit.service.list_adrs()
    assert (parquet.title, parquet.status) == ("Write exports as Parquet files", "proposed")
    assert parquet.alternatives_considered == [
        "CSV: loses the types",
        "JSON Lines: four times the size",
    ]
    assert (celery.title, celery.rationale) == (
        "Job runner: Celery",
        "It already runs the invoice jobs.",
    )


def test_a_feature_about_reviews_is_not_taken_for_a_review_report(speckit):
    file = speckit.root / FEATURE / "spec.md"
    file.write_text(file.read_text().replace("Order export", "Weekly review report"))
    assert len(candidates_in(file, speckit.service.workspace)) == 3


def test_a_folder_is_captured_once_and_its_plan_is_not_read(speckit):
    speckit.write(f"{FEATURE}/plan.md", "Decision: Put the code in a single project\n")
    assert sum(result["changed"] for result in speckit.json("capture", "--from", "specs")) == 4
    assert not any(result["changed"] for result in speckit.json("capture", "--from", "specs"))


@pytest.mark.parametrize(
    "entry",
    [
        "- Q: Which queue? → A: NATS",
        "* Q: Which queue? -> A: NATS",
        "1. **Q:** Which queue? → **A:** NATS",
        "- Q1: Which\n  queue? → A: Option B - NATS",
        "- Q: Which queue?\n  A: NATS",
        "- Q: Which queue?\n  - A: NATS",
        "- Q: Which queue?\n  → A: NATS",
        "- Q: Which queue? → NATS",
        "**Q**: Which queue?\n\n**A**: NATS",
    ],
)
def test_a_clarification_in_any_markup(project, entry):
    text = f"Feature Branch: `007-bus`\n## Clarifications\n{entry}\n## Other\n- Q: No? → A: No\n"
    (found,) = candidates_in(project.write("spec.md", text), project.service.workspace)
    assert (found.question, found.answer, found.feature_id) == ("Which queue?", "NATS", "007-bus")


@pytest.mark.parametrize(
    "note",
    [
        "## Queue\nDecision: NATS\nRationale: It is light.\nAlternatives considered: Kafka; SQS",
        "## Queue\n- **Decision:** NATS\n- **Why:** It is light.\n- **Alternatives:**\n  - Kafka\n"
        "  - SQS\n- **Source:** the wiki",
        "##\u00a0Queue\n\x1b[1mDecision:\x1b[0m NATS\nWhy: It is light.\nAlternatives: Kafka, SQS",
        "## R1: Queue\n### Decision\nNATS\n### Rationale\nIt is light.\n"
        "### Alternatives Considered\n1. Kafka\n2. SQS\n### References\n- The wiki",
        "## Queue\n### Decision: NATS\n**Rationale**: It is light.\n\n"
        "#### Alternatives considered\n##### Kafka\n##### SQS",
        "## Decision 1: Queue\nSome background.\n\n**Decision**: NATS\n\n**Rationale**:\n"
        "- It is light.\n\n**Alternatives**:\n\n| Name |\n|-|\n| Kafka |\n| SQS |",
        "## Queue\n**Options considered:**\n1. Kafka\n2. SQS\n\n**Decision:** NATS\n"
        "**Rationale:** It is light.\n```\nDecision: not this\n```\n<!-- Decision: nor this -->",
        "| Decision | Choice | Rationale | Alternatives |\n|-|-|-|-|\n"
        "| Queue | NATS | It is light. | Kafka, SQS |",
    ],
)
def test_a_research_note_in_any_markup(note):
    (found,) = decisions_in(note)
    assert (found.title, found.decision, found.rationale) == ("Queue", "NATS", "It is light.")
    assert found.alternatives == ("Kafka", "SQS")


def test_the_details_of_an_alternative_stay_with_it():
    (found,) = decisions_in(
        "Decision: Keep `src/**` flat\n\nAlternatives:\n- Layers\n"
        "  - Why: too deep\n  - Slow\n- Plugins"
    )
    assert (found.decision, found.rationale) == ("Keep `src/**` flat", "")
    assert found.alternatives == ("Layers: Why: too deep; Slow", "Plugins")


def test_a_long_decision_gets_a_short_title(project):
    file = project.write("research.md", f"Decision: Use Redis for {'very ' * 40}long queues")
    (found,) = candidates_in(file, project.service.workspace)
    assert len(found.stated.title) <= 80


PIECES = [
    "Decision",
    "Rationale",
    "Alternatives",
    ": ",
    "\n",
    "## ",
    "- ",
    "  ",
    "x",
    "|",
    "-|-",
    "**",
    ".",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_markup_gives_only_stated_decisions(markdown):
    assert all(found.decision.strip() for found in decisions_in(markdown))


@pytest.mark.parametrize("answer", ["B (Redis)", "Option B (Redis)", "B) Redis", "B - Redis"])
def test_an_options_letter_is_not_part_of_the_answer(project, answer):
    file = project.write("spec.md", f"## Clarifications\n- Q: Which cache? → A: {answer}\n")
    assert [found.answer for found in candidates_in(file, project.service.workspace)] == ["Redis"]
