import unicodedata

import pytest

from detectors import Components, DecisionDetector, Finding
from lifecycle import Candidate

SENTENCE = "We will use PostgreSQL for orders because we need transactions."


@pytest.mark.parametrize(
    ("answer", "alternatives"),
    [
        ("Postgres over MySQL or MongoDB because we need transactions", ("MySQL", "MongoDB")),
        ("Use Postgres over MySQL because we need transactions", ("MySQL",)),
        ("Event sourcing over CRUD or snapshots because of the audit", ("CRUD", "snapshots")),
        ("Use gRPC over TLS because it is typed", ()),
        ("Send the events over a queue or a socket because it is cheap", ()),
    ],
)
def test_over_names_alternatives_unless_it_is_a_transport(detector, answer, alternatives):
    parts = detector.components("", answer)
    assert parts.alternatives == alternatives
    assert " " in parts.title


def test_ruling_a_feature_out_of_scope_is_a_decision(detector):
    found = detector.detect("Should the API support pagination?", "Defer it, out of scope for now")
    assert found.title == "The API should not support pagination for now"
    assert not detector.detect(
        "Should the icon spin?", "Defer it, out of scope for now"
    ).significant


@pytest.mark.parametrize("form", ["Here is the fixture:\n{0}\n{1}\n{0}\nThanks.", "{0}\n{1}\n{0}"])
def test_both_kinds_of_fence_score_the_same(detector, form):
    ticks, tildes = (detector.detect("", form.format(f, SENTENCE)) for f in ("```", "~~~"))
    assert ticks.stages == tildes.stages
    assert ticks.significant == form.startswith("{")


@pytest.mark.parametrize(
    "opening", ['API Error: {"reason": "', "ConnectionError: ", '{"error": "', "fatal: "]
)
def test_error_text_is_no_decision(detector, opening):
    assert detector.detect("", opening + SENTENCE).confidence == 0


@pytest.mark.parametrize(
    "returned",
    [
        0.9,
        0,
        {"score": 0.9},
        Finding(0.9, "one string"),
        Finding(0.9, None),
        Finding(0.9, (1,)),
        Finding(0.9, components={"title": "x"}),
        Finding(0.9, components=Components(title=7)),
        Finding(0.9, components=Components(alternatives="NATS")),
        Finding(note=["x"]),
    ],
)
def test_a_stage_that_returns_the_wrong_type_is_skipped(detector, monkeypatch, returned):
    monkeypatch.setattr("detectors.stages.llm.LLMStage.assess", lambda *_: returned)
    found = DecisionDetector(offline=True).detect("", SENTENCE)
    monkeypatch.undo()
    assert found[:7] == detector.detect("", SENTENCE)[:7]
    assert "was skipped" in found.as_json()["notes"][0]


def test_texts_that_differ_only_in_unicode_form_are_one_record(project):
    said = ("Which database holds the café's orders?", "PostgreSQL, because José needs ACID")
    first, second = (
        project.service.capture([Candidate(*(unicodedata.normalize(form, t) for t in said[::-1]))])
        for form in ("NFD", "NFC")
    )
    assert (second[0].id, second[0].changed, second[0].duplicate_of) == (first[0].id, False, None)


def test_a_secret_in_a_tag_is_redacted(project):
    secret = "ghp_" + "a1B2" * 9
    project.json("capture", "--answer", SENTENCE, "--tag", secret)
    (file,) = project.folder.glob("0001*")
    assert secret.lower() not in file.read_text().lower()


def test_one_product_over_another_counts_though_the_lists_know_neither(detector):
    question = "Which search library should the web UI use?"
    answer = "We will use MiniSearch instead of Lunr because it needs no prebuilt index"
    assert detector.detect(question, answer).significant
