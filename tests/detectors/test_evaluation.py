import json
from pathlib import Path

import pytest

from detectors import DetectorError, evaluate, train
from detectors.evaluate import case_files, read_cases
from detectors.text import words
from detectors.weights import load_model
from tests.detectors.loopback import failure

FIXTURES = Path(__file__).parents[2] / "fixtures" / "decisions"
ROWS = [
    {
        "id": "hit",
        "kind": "qa",
        "question": "MySQL or Postgres?",
        "answer": "We will use Postgres because the café needs JSONB",
        "significant": True,
        "chosen": "postgres",
        "rationale": "the café needs JSONB",
        "alternatives": ["MySQL", "Oracle"],
    },
    {"id": "miss", "question": "Colour?", "answer": "Blue", "significant": True, "chosen": "red"},
    {"id": "rightly-ignored", "text": "Fixed a typo.", "significant": False},
]
TEXT = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text(TEXT, encoding="utf-8")
    return path


@pytest.fixture
def report(capsys):
    def run(*arguments):
        assert evaluate.main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def all_cases(folder):
    return [case for path in case_files([folder]) for case in read_cases(path)]


def test_the_figures_are_those_worked_out_by_hand(report, labelled):
    expected = {
        "precision": 1.0,
        "recall": 0.5,
        "f1": 0.667,
        "title_names_choice": 0.5,
        "rationale_overlap": 1.0,
        "rationale_rightly_empty": 1.0,
        "alternatives_precision": 1.0,
        "alternatives_recall": 0.5,
        "mistakes": ["miss"],
    }
    figures = report(labelled)
    assert {name: figures[name] for name in expected} == expected


def test_any_chain_can_be_measured(report, labelled, tmp_path):
    config = tmp_path / "adrl.toml"
    config.write_text('[detector]\ntopics = ["colour"]\ncues = ["blue"]\n')
    assert report(labelled, "--config", config, "--stages", "keyword")["recall"] == 1.0
    assert report(labelled, "--stages", "llm")["precision"] is None


def test_a_run_that_fell_back_says_how_often(labelled, server, monkeypatch, capsys):
    server.plays(failure(401))
    monkeypatch.setenv("ADRL_LLM_MODEL", "mine")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    evaluate.main([str(labelled), "--mistakes"])
    printed = capsys.readouterr().out
    assert "1 of 3 cases: The LLM was not used" in printed
    assert "wrong: miss" in printed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_as_windows_saves_it_reads_the_same(labelled, encoding):
    clean = read_cases(labelled)
    labelled.write_bytes(TEXT.replace("\n", "\r\n\r\n").encode(encoding))
    assert read_cases(labelled) == clean


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no cases"),
        ("{", "line 1: not JSON"),
        ("\n[]", "line 2: each line must hold one JSON object"),
        ('{"answer": "a", "significant": "yes"}', "`significant` must be true or false"),
        ('{"significant": true}', "`answer` (or `text`) must be text"),
        ('{"answer": "a", "significant": true, "question": 1}', "`question` must be text"),
        ('{"answer": "a", "significant": true, "options": "a"}', "`options` must be a list"),
        (json.dumps({"answer": "a", "significant": True, "options": [""] * 101}), "line 1: There"),
    ],
)
def test_a_bad_file_gets_one_line_naming_the_place(labelled, capsys, text, complaint):
    labelled.write_text(text)
    assert evaluate.main([str(labelled)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_missing_inputs_are_named(tmp_path, capsys):
    assert evaluate.main([str(tmp_path / "absent.jsonl")]) == 2
    assert evaluate.main([str(tmp_path)]) == 2
    assert evaluate.main([str(tmp_path), "--config", str(tmp_path / "absent.toml")]) == 2
    first, second, third = capsys.readouterr().err.splitlines()
    assert ("absent.jsonl" in first, "no .jsonl" in second, "absent.toml" in third) == (True,) * 3


def test_the_shipped_weights_are_what_the_fixtures_give(tmp_path):
    assert train.main(["--output", str(tmp_path / "weights.json")]) == 0
    for rebuilt, shipped in zip(load_model(tmp_path / "weights.json"), load_model(), strict=True):
        assert rebuilt == pytest.approx(shipped, abs=0.002), "run python -m detectors.train"


def test_cross_validation_scores_each_file_with_a_model_that_never_saw_it(tmp_path, capsys):
    for name, label in (("a", True), ("b", False)):
        row = json.dumps({"answer": "Same words", "significant": label})
        (tmp_path / f"{name}.jsonl").write_text(f"{row}\n" * 5)
    assert train.main([str(tmp_path), "--cross-validate"]) == 0
    assert ["f1", "0.0"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert train.main([str(tmp_path / "a.jsonl"), "--cross-validate"]) == 2


def test_weights_in_a_newer_format_are_refused(tmp_path):
    (tmp_path / "weights.json").write_text('{"format": 2}')
    with pytest.raises(DetectorError, match="needs a newer adrl"):
        load_model(tmp_path / "weights.json")


def test_labelled_spans_are_quotations():
    for case in all_cases(FIXTURES / "train") + all_cases(FIXTURES / "held_out"):
        assert bool(case.chosen) is case.significant, case.id
        assert case.rationale in case.answer, case.id
        spans = (case.chosen, *case.alternatives)
        assert all(span in f"{case.question} {case.answer}" for span in spans), case.id


def assert_meets_the_bar(figures, path):
    assert min(figures["f1"], figures["precision"]) >= 0.85
    assert figures["title_names_choice"] >= 0.8
    trained_on = {tuple(words(c.question + c.answer)) for c in all_cases(FIXTURES / "train")}
    assert not [c.id for c in all_cases(path) if tuple(words(c.question + c.answer)) in trained_on]


def test_quality_holds_on_the_held_out_cases(report):
    assert_meets_the_bar(report(FIXTURES / "held_out"), FIXTURES / "held_out")


def test_quality_holds_on_the_shared_corpus(report, corpus):
    path = corpus / "decisions" / "dev.jsonl"
    assert_meets_the_bar(report(path), path)
