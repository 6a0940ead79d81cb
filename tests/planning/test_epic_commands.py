import json

from markdown_it import MarkdownIt

from tests.planning.team import PAYLOADS

OPTIONS = (
    "options:\n- {id: 1, title: Files, approach: Append}\n- {id: no, title: DB, approach: SQL}"
)
PASS = "viable: yes\nnotes:\nscores: {constraints: 1, farley: .8, adzic: 1, debt: 1, learnings: 1}"


def test_an_epic_goes_to_done_from_the_command_line(project):
    def said(*arguments, stdin=None):
        run = project.run(
            "epic", *arguments, *(["--input", "-"] if stdin else []), stdin=stdin or ""
        )
        assert run.status == 0, run
        return run.out

    assert said("next") == "Nothing: no epic is open.\n"
    assert said("add", "7", "--title", "Orders", "--intent", "Keep\x1b[2J") == "Added 7.\n"
    assert "lisa_ready: 7 has no `acceptance_criteria`" in said("next")
    said("edit", "7", "--criterion", "Kept", "Found", "--order", "0")
    assert "no: DB (needs passes" in said("options", "7", stdin=OPTIONS)
    for _ in range(3):
        standing = said("evaluate", "7", "--option", "1", stdin=PASS)
    assert "1: Files (stable; passes: 3" in standing
    decision = "option: 1\nrationale: Simple"
    assert "TODO-7.md" in said("signal", "7", "lisa_ready", "--actor", "lisa", stdin=decision)
    assert "dry run" in said("signal", "7", "tick", "--dry-run")
    said("signal", "7", "tick")
    assert said("signal", "7", "tick").startswith("Nothing to do")
    said("note", "7", "--text", "It works", "--actor", "ralph")
    assert said("handoff", "7").endswith("- ralph: It works\n")
    said("signal", "7", "ralph_done", "--actor", "ralph")
    review = json.dumps(PAYLOADS["bart_ok"] | {"feedback": [{"text": "Slow"}]})
    verified = said("signal", "7", "bart_ok", "--actor", "bart", stdin=review)
    assert "ADR-0001 is accepted" in verified and "F1 (untriaged) Slow" in verified
    assert "as D1, for 8" in said("triage", "7", "--item", "F1", "--as", "defer", "--epic", "8")
    said("signal", "7", "lovejoy_merge", "--actor", "lovejoy")
    assert said("list").split()[:5] == ["7", "done", "working", "default", "ADR-0001"]
    assert "Acceptance criteria:\n  Kept\n  Found" in said("show", "7")
    assert "\x1b" not in said("show", "7")
    assert "Debt to pay off:\n  D1 Slow" in said("show", "8")


def test_failures_have_their_exit_status_and_say_what_is_allowed(team, project):
    team.reach("in_progress")
    for arguments, status, code, allowed in [
        (
            ["signal", "E1", "ralph_done", "--actor", "bart"],
            3,
            "wrong_role",
            ["bart_fail_viability"],
        ),
        (
            ["signal", "E1", "bart_ok", "--actor", "bart"],
            3,
            "illegal_transition",
            ["bart_fail_viability"],
        ),
        (["signal", "E1", "block", "--actor", "lisa"], 2, "bad_input", ["defer", "cancel"]),
    ]:
        run = project.run("epic", *arguments, "--json")
        assert (run.status, run.json["error"]["code"]) == (status, code)
        assert run.json["error"]["allowed"] == allowed
    assert project.run("epic", "evaluate", "E1", "--passes", "2").status == 2
    assert project.run("epic", "options", "E1", "--llm", "--input", "-", stdin="{}").status == 2


def test_the_plan_view_keeps_the_rest_of_its_page(team, project):
    page = project.write("PLAN.md", "# Ours\r\n\r\nBy hand.\r\n")
    team.reach("in_progress", title="A | B", intent="<!-- end of adrl plan -->")
    project.json("epic", "list", "--write")
    page.write_bytes(page.read_bytes() + b"\r\nAfterword.\r\n")
    team.send("bart_fail_viability")
    project.json("epic", "list", "--write")
    text = page.read_bytes().decode()
    assert text.startswith("# Ours\r\n\r\nBy hand.\r\n") and text.endswith(
        "-->\r\n\r\nAfterword.\r\n"
    )
    assert text.count("## E1") == 1 and "Chosen" not in text
    assert "| E1 | A \\| B | default | blocked | options | ADR-0001 |" in text
    assert "- Failed: Flat files. Needs transactions" in text
    assert team.epics.write_plan()["changed"] is False
    assert project.run("epic", "list", "--write", "../PLAN.md").status == 2


def test_the_plan_holds_no_escape_bytes_or_script_links_and_follows_no_link_into_git(team, project):
    words = "\x1b[31mRed [x](javascript:alert(1)) <javascript:alert(2)>"
    team.reach("ready", title=words, intent=words)
    team.send("block", reason=words)
    project.json("epic", "list", "--write")
    for page in (project.root / "PLAN.md", team.handoff()):
        renderer = MarkdownIt()
        renderer.validateLink = lambda url: True
        assert "\x1b" not in page.read_text()
        assert 'href="javascript' not in renderer.render(page.read_text())
    (project.root / "PLAN.md").unlink()
    (project.root / "PLAN.md").symlink_to(".git/config")
    assert (
        project.run("epic", "list", "--write", "--json").json["error"]["code"] == "protected_path"
    )
