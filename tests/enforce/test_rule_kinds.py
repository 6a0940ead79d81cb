"""The rules about text, files and companions, and `--except`."""

import pytest

from lifecycle.core.errors import BadInput
from lifecycle.enforce.run import example_hits
from lifecycle.enforce.written import Rule, checked, rule_lines


@pytest.fixture
def rule(project):
    """Adds a rule, and commits it with the files written so far."""
    project.add("Keep the house in order", "accepted")

    def add(*options):
        result = project.json("rule", "add", 1, *options)
        project.commit()
        return result

    return add


def test_forbidden_text_is_found_in_added_lines_of_any_file(project, rule, findings):
    project.write("old.sql", "DROP TABLE a;\n")
    added = rule("--forbid-text", "(?i)drop table", "--except", "DROP TABLE tmp")
    assert added["hits"] == [{"file": "old.sql", "line": 1, "text": "DROP TABLE a;"}]
    project.write("old.sql", "SELECT 1;\n  DROP TABLE a;\nDROP TABLE tmp;\ndrop table b;\n")
    project.write("waived.sql", "DROP TABLE c; -- adrl: allow ADR-0001 it was never used\n")
    project.add("Never drop tables", "accepted")
    assert findings() == ["old.sql:4 forbidden_text"]


def test_required_text_binds_new_files_and_those_that_had_it(project, rule, findings):
    for name in ("kept", "lost", "gone"):
        project.write(f"src/{name}.sh", f"set -e\n{name}\n")
    project.write("src/never.sh", "never\n")
    project.write("src/moved.sh", "moved\n")
    rule("--require-text", "^set -e$", "--in", "src/*.sh")
    project.git("rm", "src/gone.sh")
    project.git("mv", "src/moved.sh", "src/renamed.sh")
    project.write("src/kept.sh", "#!/bin/sh\r\nset -e\r\n")
    for name in ("lost", "never", "new"):
        project.write(f"src/{name}.sh", "other\n")
    project.write("src/empty.sh", "")
    assert findings() == [f"src/{name}.sh:1 missing_text" for name in ("empty", "lost", "new")]


def test_a_forbidden_place_takes_no_new_file(project, rule, findings):
    project.write("legacy/old.py", "a = 1\n")
    rule("--forbid-path", "legacy/**", "--except", "*.md")
    project.write("legacy/old.py", "a = 2\n")
    project.write("legacy/README.md", "Frozen.\n")
    project.write("legacy/__init__.py", "")
    project.write("legacy/logo.png", "\0")
    assert findings() == [f"legacy/{name}:1 forbidden_path" for name in ("__init__.py", "logo.png")]


def test_a_change_needs_its_companion(project, rule, findings):
    project.write("package.json", "{}\n")
    project.write("package-lock.json", "{}\n")
    rule("--require-change", "package-lock.json", "--in", "package.json")
    assert findings("--all") == []
    project.write("package.json", '{"name": "a"}\n')
    assert findings() == ["package.json:1 missing_companion"]
    project.write("package-lock.json", '{"name": "a"}\n')
    assert findings() == []


def test_an_excepted_module_stays_allowed(project, rule, findings):
    rule("--forbid-import", "shop.db", "--except", "shop.db.types")
    project.write("a.py", "import shop.db.types.ids\nfrom shop.db import types\nimport shop.db.x\n")
    assert findings() == ["a.py:3 forbidden_import"]
    assert project.json("rule", "list")[0]["exceptions"] == ["shop.db.types"]
    project.json("rule", "remove", 1, "--forbid-import", "shop.db")
    assert findings() == []


@pytest.mark.parametrize("regex", [" TODO ", "`a`", r'"\bx\\"', "a|b in c", r"\*\*x__y"])
def test_any_expression_reads_back_from_the_record(project, rule, regex):
    rule("--forbid-text", regex, "--in", "*.py")
    assert project.json("rule", "list")[0]["target"] == regex


@pytest.mark.parametrize(
    "regex", ["(?<!a)b", r"(a)\1", "a(", "x*", "a|", r"a\nb", "${HOME}", "a^2"]
)
def test_an_expression_that_cannot_work_is_refused(regex):
    with pytest.raises(BadInput, match=r"not valid|any text|cannot match"):
        checked(Rule("text", regex))


def test_an_expression_that_would_backtrack_for_ever_ends():
    assert example_hits(Rule("text", "(a+)+$"), "a.txt", "a" * 5000 + "!") == []


def test_a_rule_runs_on_an_example():
    companion = Rule("companion", "docs/**", ("api/**",))
    assert example_hits(companion, "api/a.proto", "x")
    assert not example_hits(companion, "docs/a.md", "x")
    assert example_hits(Rule("dependency", "PyYAML"), "a.py", "\nimport yaml\n")[0]["line"] == 2


def test_prose_about_requirements_is_no_rule():
    prose = ["* Required changes: `a.py`", "* Requires change: none", "* Require review: `yes`"]
    assert list(rule_lines(prose, "a.md")) == []
