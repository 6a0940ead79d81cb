import difflib
import json
import os
import pty
import shutil
import subprocess
import sys

import click
import pytest

from lifecycle.cli.root import root
from tests.support import ADRL

LIST_KEYS = {
    "location",
    "id",
    "number",
    "title",
    "status",
    "stated_status",
    "date",
    "file",
    "supersedes",
    "superseded_by",
}


def test_json_contract(project):
    made = project.json("new", "Use NATS", "--decision", "NATS", "--alternative", "Kafka", "SQS")
    assert (made["status"], made["changed"], made["supersedes"]) == ("proposed", True, [])
    assert made["alternatives_considered"] == ["Kafka", "SQS"]
    assert set(project.json("list")[0]) == LIST_KEYS
    assert set(project.json("search", "nats")[0]) >= LIST_KEYS
    assert project.json("show", 1).items() <= made.items()
    assert project.json("history", 1)[0].keys() >= {"at", "actor", "event", "from", "to", "reason"}
    run = project.run("deprecate", 1, "--reason", "x", "--json")
    assert (run.status, set(run.json["error"])) == (3, {"code", "message", "hint", "allowed"})


def test_story_in_plain_text(project):
    def said(*arguments):
        run = project.run(*arguments)
        assert run.status == 0, run
        return run.out

    assert "docs/decisions" in said("init")
    assert "already there" in said("init")
    assert "docs/decisions/0001-use-nats.md" in said("new", "--tag", "a", "b", "Use NATS")
    said("edit", 1, "--decision", "NATS carries events", "--tag", "")
    assert said("accept", 1) == "ADR-0001 is now accepted.\n"
    assert "Nothing to do" in said("accept", 1)
    said("new", "Use Kafka", "--decision", "Kafka")
    said("edit", 2, "--supersedes", 1)
    assert "ADR-0001 is now superseded" in said(
        "verdict", 2, "confirmed", "--evidence", "Drill", "--actor", "b"
    )
    assert "Use NATS (superseded by ADR-0002)" in said("list")
    assert "NATS carries events" in said("show", 1) and "Tags" not in said("show", 1)
    assert "Drill" in said("history", 2)
    assert "ADR-0001 is now accepted" in said("undo", 2, "--reason", "Early")
    assert "rejected" in said("reject", 2, "--reason", "Heavy")
    assert "ADR-0002 was updated" in said("link", 1, 2)


def test_input_takes_json_or_yaml_and_flags_win(project):
    made = project.json("new", "--input", "-", stdin="title: no\ndecision: 0010\nalternatives: x")
    assert (made["title"], made["decision"], made["alternatives_considered"]) == (
        "no",
        "0010",
        ["x"],
    )
    project.write(
        "in.json", json.dumps({"id": 1, "reason": "file", "actor": "bot"}).encode("utf-16")
    )
    last = project.json("reject", "--input", "in.json", "--reason", "flag")["history"][-1]
    assert (last["reason"], last["actor"]) == ("flag", "bot")


def test_actor_comes_from_flag_then_environment_then_git(project, monkeypatch):
    def actor(*flags):
        return project.json("new", "T", *flags)["history"][0]["actor"]

    assert actor() == "tester"
    monkeypatch.setenv("ADRL_ACTOR", "robot")
    assert (actor(), actor("--actor", "me")) == ("robot", "me")


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["new", " "], "", "title"),
        (["new", "x" * 1001], "", "1,000"),
        (["new", "T", "--context", "x" * (5 * 2**20 + 1)], "", "5 MB"),
        (["new", "T", "--context", "\udcff"], "", "context"),
        (["new", "T", "--supersedes", "9"], "", "'9'"),
        (["new", "T", "--status", "rejected"], "", "--status"),
        (["new", "--input", "-"], "[1]", "object"),
        (["new", "--input", "-"], '{"title": {"a": 1}}', "`title`"),
        (["new", "--input", "-"], '{"titel": "T"}', "`titel`"),
        (["new", "--input", "-"], "title: [", "YAML"),
        (["new", "--input", "-"], "x" * (5 * 2**20 + 1), "5 MB"),
        (["new", "--input", "gone.json"], "", "gone.json"),
        (["accept"], "", "ID"),
        (["link", "1", "1"], "", "itself"),
        (["lst"], "", "'list'"),
        (["list", "--dir", "nowhere"], "", "nowhere"),
        (["capture"], "", "--answer"),
        (["detect", "-"], '{"answer": "a"}\n{"answer": 1}', "line 2"),
    ],
    ids=lambda value: str(value)[:30].encode(errors="replace").decode(),
)
def test_bad_input_gets_one_line_and_changes_nothing(project, arguments, stdin, cause):
    project.add()
    before = project.snapshot()
    run = project.run(*arguments, stdin=stdin)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
    assert project.run(*arguments, "--json", stdin=stdin).json["error"]["code"]
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("dir = ", "TOML"),
        ("dir = 3", "`dir`"),
        ('dir = "../out"', "outside"),
        ("version = 2", "version 2"),
        ("lock_timeout = -1", "lock_timeout"),
        ('[permissions]\naprove = ["a"]', "aprove"),
    ],
)
def test_bad_config_is_named(project, config, cause):
    project.write(".adrl.toml", config)
    run = project.run("new", "T")
    assert (run.status, cause in run.err) == (2, True)


def test_escape_sequences_do_not_reach_the_terminal(project):
    project.add("Red \x1b[31m\nalert", context="\x1b]0;title\x07")
    for command in (["list"], ["show", 1], ["search", "red"]):
        out = project.run(*command).out
        assert "Red" in out and "\x1b" not in out and "\x07" not in out


def test_folder_needs_neither_git_nor_init(project, tmp_path):
    folder = tmp_path / "loose" / "records"
    project.json("new", "T", "--dir", folder)
    assert os.listdir(folder) == ["0001-t.md"]


def editor(project, monkeypatch, old, new):
    code = "import sys, pathlib\nfile = pathlib.Path(sys.argv[1])\n"
    code += f"file.write_text(file.read_text().replace({old!r}, {new!r}, 1))"
    monkeypatch.setenv("VISUAL", f"{sys.executable} {project.write('.git/editor.py', code)}")


def test_editor_changes_content_but_not_the_status(project, monkeypatch):
    project.add(context="Before")
    editor(project, monkeypatch, "Before", "After")
    assert project.json("edit", 1)["context"] == project.json("show", 1)["context"] == "After"
    before = project.snapshot()
    editor(project, monkeypatch, "proposed", "accepted")
    run = project.run("edit", 1)
    assert (run.status, "Your text is kept in" in run.err, project.snapshot()) == (3, True, before)


def on_terminal(project, **environment):
    reader, writer = pty.openpty()
    env = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {
        "TERM": "xterm",
        **environment,
    }
    subprocess.run([*ADRL, "list"], stdout=writer, env=env, check=True)
    os.close(writer)
    with open(reader, "rb", buffering=0) as terminal:
        return terminal.read(65536).decode()


def test_terminal_gets_a_table_in_colour_unless_asked_not_to(project):
    project.add("[bold]Use NATS")
    coloured, plain = on_terminal(project), on_terminal(project, NO_COLOR="1")
    assert "\x1b[33m" in coloured
    assert "\x1b" not in plain and "Status" in plain and "[bold]Use NATS" in plain


def test_bash_completes_commands_and_ids(project):
    project.add()
    script = """eval "$(adrl completion bash)"
        COMP_WORDS=(adrl acc); COMP_CWORD=1; _adrl_completion adrl
        COMP_WORDS=(adrl accept A); COMP_CWORD=2; _adrl_completion adrl; echo "${COMPREPLY[@]}" """
    env = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["accept", "ADR-0001"]


def leaves(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from leaves(command) if isinstance(command, click.Group) else [command]


def test_every_command_has_an_example(project):
    assert [command.name for command in leaves(root) if "Example" not in command.help] == []
    assert "Find:" in project.run().out


def test_demo_leaves_the_current_project_alone(project, monkeypatch):
    monkeypatch.setenv("ADRL_DIR", str(project.root / "mine"))
    run = project.run("demo")
    assert (run.status, run.err, project.snapshot()) == (0, "", {})
    assert "ADR-0001 is now superseded" in run.out and "which was rejected" in run.out
    assert [step["exit_status"] for step in project.json("demo")].count(3) == 1


@pytest.mark.parametrize(
    ("name", "question", "number"),
    [
        ("alphagov__govuk-aws", "where do terraform modules live?", 5),
        ("adr__madr", "which license do we use?", 1),
    ],
)
def test_supersession_in_a_real_folder_changes_only_the_status(
    project, corpus, name, question, number
):
    shutil.copytree(
        corpus / "adrs" / name, project.root / "docs/adr", copy_function=shutil.copyfile
    )
    (project.root / "docs/adr").chmod(0o755)
    assert number in [hit["number"] for hit in project.json("search", question, "--limit", 3)]
    before = project.snapshot()
    new = project.json("new", "Something better", "--decision", "Do it", "--supersedes", number)
    accepted, old = project.json("accept", new["id"]), project.json("show", number)
    assert (old["status"], old["superseded_by"], accepted["supersedes"]) == (
        "superseded",
        [new["id"]],
        [old["id"]],
    )
    after = project.snapshot()
    [changed] = [path for path in before if before[path] != after[path]]
    diff = difflib.ndiff(
        before[changed].decode().splitlines(), after[changed].decode().splitlines()
    )
    assert [line for line in diff if line.startswith("- ")] in ([], ["- Accepted"])


def test_a_pipe_gets_utf_8_whatever_the_systems_code_page(project, monkeypatch):
    project.add("Use 決定 → café")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    out, _ = project.spawn("list", text=False).communicate()
    assert "Use 決定 → café" in out.decode()
