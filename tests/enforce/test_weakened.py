"""A pull request that takes away a rule in force is told so."""

import pytest

RULE = "* Forbid import: `requests` in `src/api/**`, `lib/**`"


@pytest.fixture
def record(project):
    project.add("Use httpx", "accepted")
    project.json("rule", "add", 1, "--forbid-import", "requests", "--in", "src/api/**", "lib/**")
    project.commit()
    project.git("checkout", "-qb", "change")
    file = next(project.folder.glob("0001*"))
    assert RULE in file.read_text()
    return file


def told(project):
    project.commit()
    findings = project.json("enforce", "--base", "main")["findings"]
    return [each["message"] for each in findings if each["code"] == "weakened_rule"]


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        (RULE, "", "removed"),
        ("`requests`", "`urllib3`", "removed"),
        (", `lib/**`", "", "narrowed"),
        ("`lib/**`", "`lib/*`", "narrowed"),
        ("`lib/**`", "`lib/**`, `!lib/mine.py`", "narrowed"),
        ("`lib/**`", "`lib/**` except `requests.auth`", "narrowed"),
        ("`src/api/**`", "`src/**`", None),
        (" in `src/api/**`, `lib/**`", "", None),
        ("Use httpx.", "Use httpx, always.", None),
    ],
)
def test_an_edit_is_named_only_if_it_weakens_the_rule(project, record, old, new, word):
    record.write_text(record.read_text().replace(old, new))
    assert [word in message for message in told(project)] == ([True] if word else [])


def test_a_deleted_record_is_named_in_every_format_and_fails_a_strict_run(project, record):
    record.unlink()
    assert len(told(project)) == 1
    for form in ("text", "markdown", "sarif"):
        assert (
            "removed or retired" in project.run("enforce", "--base", "main", "--format", form).out
        )
    assert project.run("enforce", "--base", "main", "--strict").status == 1


def test_a_rule_that_a_successor_carries_on_is_not_weakened(project, record):
    project.json("supersede", 1, "--by", project.add("Use one client", "accepted"))
    assert len(told(project)) == 1
    project.json("rule", "add", 2, "--forbid-import", "requests")
    assert told(project) == []


def test_a_proposal_may_drop_its_rule(project):
    project.json("rule", "add", project.add(), "--forbid-import", "requests")
    project.commit()
    project.git("checkout", "-qb", "change")
    next(project.folder.glob("0001*")).unlink()
    assert told(project) == []
