import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import detectors
from detectors import DecisionDetector, DetectorError, Finding
from detectors.chain import BUILT_IN_STAGES, ENTRY_POINT_GROUP, MAX_CHARACTERS

QUESTION = "Should we use SQL or NoSQL for this feature?"
ANSWER = "We will use PostgreSQL because we need ACID transactions"

PLUGIN = """
from detectors import Components, Finding

class House:
    def __init__(self, setup):
        self.options = setup.settings.options.get("house", {})
        if self.options.get("broken"):
            raise RuntimeError("no licence")

    def assess(self, exchange, score_so_far):
        if "explode" in exchange.answer:
            raise RuntimeError("boom")
        if "score" not in self.options:
            return None
        title = Components(title="House title")
        evidence = (f"saw {exchange.answer}",)
        return Finding(self.options["score"], evidence, title, self.options.get("final", False))
"""


@pytest.fixture
def with_plugin(tmp_path, monkeypatch):
    """Installs a package that registers the stage `house`, and builds chains that use it."""
    (tmp_path / "house_stage.py").write_text(PLUGIN)
    info = tmp_path / "house_stage-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: house-stage\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{ENTRY_POINT_GROUP}]\nhouse = house_stage:House\n")
    monkeypatch.syspath_prepend(tmp_path)
    return lambda stages, **options: DecisionDetector(
        settings={"stages": stages, "options": {"house": options}}
    )


def test_a_datastore_choice_is_significant_and_extracted(detector):
    significant, confidence = detector.is_significant_decision(QUESTION, ANSWER)
    assert significant
    assert confidence > 0.5
    assert detector.extract_decision_components(QUESTION, ANSWER) == {
        "title": "Use PostgreSQL",
        "context": QUESTION,
        "decision": ANSWER,
        "rationale": "We need ACID transactions",
        "alternatives": ["NoSQL"],
    }


def test_a_button_colour_is_not_significant_and_has_no_parts(detector):
    detection = detector.detect("What color should the button be?", "Blue")
    assert not detection.significant
    assert (detection.title, detection.alternatives) == ("", ())


def test_components_are_extracted_whatever_the_score(detector):
    assert detector.components("What color should the button be?", "Blue").title == "Color: Blue"


def test_the_json_line_shows_what_each_stage_said(detector):
    line = json.loads(json.dumps(detector.detect(QUESTION, ANSWER).as_json()))
    assert line.keys() >= {"significant", "confidence", "title", "rationale", "alternatives"}
    keyword, learned, llm = line["stages"]
    assert "+0.9 deciding: we will use" in keyword["evidence"]
    assert learned["score"] == line["confidence"]
    assert llm == {"name": "llm", "score": None, "evidence": []}


def test_the_threshold_is_inclusive(detector):
    confidence = detector.detect("Is the index rebuilt?", "Nightly").confidence
    for threshold, expected in ((confidence, True), (confidence + 0.001, False)):
        found = DecisionDetector(threshold).detect("Is the index rebuilt?", "Nightly")
        assert found.significant is expected


def test_context_informs_the_score_and_joins_the_record(detector):
    context = {"area": "database security"}
    assert detector.detect(QUESTION, ANSWER, context).context.endswith("area: database security")
    keyword = DecisionDetector(settings={"stages": ["keyword"]})
    assert keyword.detect("Which?", "Foo", context)[1] > keyword.detect("Which?", "Foo")[1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"\ufeff{text}\n\n",
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("Postgres", "Post\u200bgres"),
        lambda text: f"\x1b[1;32m{text}\x1b[0m",
        lambda text: text.replace("é", "e\u0301"),
    ],
)
def test_text_as_editors_save_it_gives_the_same_detection(detector, saved):
    answer = "We will use Postgres.\nThe café needs transactions."
    assert detector.detect(QUESTION, saved(answer)) == detector.detect(QUESTION, answer)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("q", None), "The answer must be text"),
        ((7, "a"), "The question must be text"),
        (("q", "a", None, "AB"), "options must be a list"),
        (("q", "a", None, ["x"] * 101), "the limit is 100"),
        (("q", "a" * (MAX_CHARACTERS + 1)), "the limit is 200,000"),
    ],
)
def test_bad_input_is_named(detector, arguments, complaint):
    with pytest.raises(DetectorError, match=complaint):
        detector.detect(*arguments)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"stages": []}, "detector.stages"),
        ({"stages": "keyword"}, "detector.stages"),
        ({"stages": ["keyword", "keyword"]}, "detector.stages"),
        ({"stages": ["magic"]}, "no stage is called 'magic'. Installed: keyword, learned, llm"),
        ({"cues": ["!"]}, "detector.cues"),
        ({"topics": [3]}, "detector.topics"),
        ({"unsure_margin": 2}, "detector.unsure_margin"),
        ({"token_budget": -1}, "detector.token_budget"),
        ({"call_budget": True}, "detector.call_budget"),
        ({"llm_extraction": "no"}, "detector.llm_extraction"),
        ({"options": {"house": 1}}, "detector.options"),
        ({"stage": []}, "detector.stage is not a setting"),
        ({"base_url": "http://127.0.0.1"}, "detector.base_url cannot be set by a repository"),
        (["keyword"], "detector must be a table"),
    ],
)
def test_a_bad_setting_is_named(settings, complaint):
    with pytest.raises(DetectorError, match=complaint):
        DecisionDetector(settings=settings)


@pytest.mark.parametrize("threshold", [-0.1, 1.1, float("nan"), "0.4"])
def test_a_threshold_outside_zero_to_one_is_a_value_error(threshold):
    with pytest.raises(ValueError, match="significance_threshold"):
        DecisionDetector(threshold)


def test_another_package_adds_a_stage_by_entry_point(with_plugin):
    detection = with_plugin(["keyword", "house"], score=0.7).detect(QUESTION, ANSWER)
    assert (detection.confidence, detection.title) == (0.7, "House title")
    assert detection.rationale == "We need ACID transactions"


def test_stages_see_only_redacted_text(with_plugin):
    detection = with_plugin(["house"], score=0.7).detect("", "password=hunter2")
    assert detection.stages[0].evidence == ("saw password=[REDACTED]",)


def test_a_final_finding_ends_the_chain(with_plugin):
    detection = with_plugin(["house", "keyword"], score=0.1, final=True).detect(QUESTION, ANSWER)
    assert not detection.significant
    assert [stage.name for stage in detection.stages] == ["house"]


def test_nothing_is_significant_when_every_stage_abstains(with_plugin):
    assert with_plugin(["house"]).is_significant_decision(QUESTION, ANSWER) == (False, 0.0)


@pytest.mark.parametrize(("answer", "score"), [(f"{ANSWER}, or we explode", 0.1), (ANSWER, 7)])
def test_a_stage_that_breaks_is_skipped_with_a_note(with_plugin, answer, score):
    detection = with_plugin(["keyword", "house"], score=score).detect(QUESTION, answer)
    assert detection.significant
    assert detection.notes[0].startswith("The house stage failed")


def test_a_stage_that_cannot_load_is_named(with_plugin):
    with pytest.raises(DetectorError, match="'house' failed to load: no licence"):
        with_plugin(["house"], broken=True)


def test_the_built_in_stages_are_the_declared_entry_points():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert project["entry-points"][ENTRY_POINT_GROUP] == BUILT_IN_STAGES


def test_an_unknown_export_is_an_attribute_error():
    assert not hasattr(detectors, "Nothing")


def test_offline_detection_imports_nothing_heavy():
    code = (
        "import sys; from detectors import DecisionDetector;"
        f"assert DecisionDetector(offline=True).detect({QUESTION!r}, {ANSWER!r}).significant;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"pydantic", "asyncio", "numpy", "openai", "tenacity", "importlib.metadata", "socket"}
    assert heavy.isdisjoint(loaded)


FRAGMENTS = st.sampled_from(
    [
        *[
            "A) ",
            "B) ",
            "B",
            "yes",
            "No, ",
            " or ",
            " because ",
            "rather than ",
            "Should we ",
            "use ",
        ],
        *[
            "Postgres",
            "options: ",
            "?",
            ". ",
            ", ",
            ": ",
            "\n- ",
            "```",
            "(",
            "İ",
            "決定",
            "\ud800",
        ],
    ]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=4), max_size=12).map("".join)


@given(question=TEXTS, answer=TEXTS, options=st.lists(TEXTS, max_size=3))
def test_any_text_gives_a_well_formed_result(question, answer, options):
    detector = DecisionDetector(0, offline=True)
    detection = detector.detect(question, answer, options=options)
    assert 0 <= detection.confidence <= 1
    assert not detection.notes
    assert bool(detection.title) is detection.significant
    title = detector.components(question, answer, options).title
    assert len(title) <= 80
    assert "\n" not in title
    json.dumps(detection.as_json(), ensure_ascii=False).encode()


class Hashtag:
    def assess(self, exchange, score_so_far):
        return Finding(0.95, final=True) if "#decision" in exchange.answer else None


def test_stages_may_mix_objects_and_names() -> None:
    detector = DecisionDetector(stages=[Hashtag(), "keyword"], settings={"stages": ["learned"]})
    marked, plain = (detector.detect("Tabs?", answer) for answer in ("Tabs #decision", "Tabs"))
    assert (marked.significant, [stage.name for stage in marked.stages]) == (True, ["Hashtag"])
    assert (plain.significant, [stage.name for stage in plain.stages][1:]) == (False, ["keyword"])


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("keyword", "must be a list"),
        ([], "at least one"),
        ([Hashtag], "has `assess`"),
        ([print], "has `assess`"),
        ([Hashtag(), Hashtag()], "each only once"),
    ],
)
def test_a_wrong_list_of_stages_is_refused_with_its_cause(stages, cause) -> None:
    with pytest.raises(DetectorError, match=cause):
        DecisionDetector(stages=stages)
