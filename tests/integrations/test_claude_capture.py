import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lifecycle.capture.inbox import Inbox
from lifecycle.context.mentions import named_paths

QUESTION = "Which message queue should src/orders/ publish its events to?"
OPTIONS = [
    {"label": "NATS (Recommended)", "description": "Light to run"},
    {"label": "Kafka", "description": "Keeps a durable log"},
]
REMARK = "I decided to store sessions in Redis instead of in memory, because workers restart."


def answered(answer="NATS (Recommended)", **response):
    questions = [
        {"question": QUESTION, "header": "Queue", "options": OPTIONS, "multiSelect": False}
    ]
    answers = {QUESTION: answer} if answer else {}
    return {
        "tool_name": "AskUserQuestion",
        "tool_input": {"questions": questions},
        "tool_response": {"questions": questions, "answers": answers, **response},
    }


def approves(claude, plan, **response):
    tool_response = {"plan": plan, "isAgent": False, **response}
    claude.send("PostToolUse", tool_name="ExitPlanMode", tool_input={}, tool_response=tool_response)
    return claude.project.service.list_adrs()


def queued(claude):
    return Inbox(claude.project.service.workspace).items()


@pytest.fixture(autouse=True)
def code(project):
    project.write("src/orders/events.py", "")
    project.write("Makefile", "")


def test_through_the_installed_command_an_answer_reaches_a_later_conversation(claude, project):
    project.json("install", "claude")
    hooks = json.loads((project.root / ".claude/settings.json").read_text())["hooks"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def send(event, **fields):
        (group,) = hooks[event]
        assert fields.get("tool_name", "") in group.get("matcher", "").split("|")
        done = subprocess.run(
            group["hooks"][0]["command"],
            shell=True,
            input=json.dumps(claude.payload(event, **fields)),
            capture_output=True,
            text=True,
            env=os.environ | {"PATH": path, "CLAUDE_PROJECT_DIR": str(project.root)},
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert "ADR-0001" in send("PostToolUse", **answered())
    assert "adrl inbox" in send("Stop", stop_hook_active=False, last_assistant_message=REMARK)
    project.add("Store sessions in Redis")
    project.service.reject_adr(2, "No Redis in production")
    later, file = {"session_id": "later"}, str(project.root / "src/orders/events.py")
    assert "NATS" in send("SessionStart", source="startup", **later)
    assert "NATS" in send("PreToolUse", tool_name="Read", tool_input={"file_path": file}, **later)
    assert "No Redis" in send("UserPromptSubmit", prompt="Store sessions in Redis", **later)


def test_an_answer_is_accepted_with_its_scope_alternatives_and_notes(claude, project):
    event = answered(annotations={QUESTION: {"notes": "It is already deployed"}})
    reply = claude.send("PostToolUse", **event)
    (record,) = project.service.list_adrs()
    assert (record.status, record.scope, record.author) == ("accepted", ["src/orders/**"], "tester")
    assert (record.alternatives_considered, record.rationale) == (
        ["Kafka"],
        "It is already deployed",
    )
    assert record.decision == "NATS"
    assert "Light to run" in record.context
    assert "ADR-0001" in reply["systemMessage"]
    assert claude.send("PostToolUse", **event) == {}


@pytest.mark.parametrize(
    ("event", "statuses"),
    [
        (answered(afkTimeoutMs=60000), ["queued"]),
        (answered(["NATS (Recommended)"]), ["accepted"]),
        (answered("What does Kafka cost to run?"), []),
        (answered("Hmm, maybe NATS... I am not sure"), []),
        (answered("[No preference]"), []),
        (answered(annotations={QUESTION: {"unanswered": "dismissed"}}), []),
        (answered(None), []),
        (answered(None, response="RabbitMQ, because operations already run it"), ["accepted"]),
    ],
)
def test_only_what_a_person_chose_is_accepted(claude, project, event, statuses):
    claude.send("PostToolUse", **event)
    written = [record.status for record in project.service.list_adrs()]
    assert written + ["queued" for _ in queued(claude)] == statuses


def test_an_approved_plan_gives_its_decision_and_not_its_steps(claude):
    assert not approves(
        claude,
        "# Reliable events\n\nUse a transactional outbox instead of publishing directly, because"
        " events are lost when the broker is down.\n\n## Steps\n1. Edit `src/orders/events.py`\n"
        "2. Add `src/orders/relay.py`\n3. Run the tests\n",
    )
    (item,) = queued(claude)
    assert "outbox" in item.title
    assert item.scope == ("src/orders/events.py", "src/orders/relay.py")
    assert item.rationale == "Events are lost when the broker is down"
    assert item.alternatives == ("publishing directly",)


def test_a_plans_decision_takes_its_own_paths_first(claude):
    plan = "## Ids\n**Decision**: Use ULIDs in `src/orders/`\n## Steps\n- Edit the `Makefile`"
    assert approves(claude, plan)[0].scope == ["src/orders/**"]


def test_a_plan_that_no_person_approved_is_not_accepted(claude):
    assert approves(claude, None) == []
    assert approves(claude, "Decision: Use ULIDs", awaitingLeaderApproval=True) == []
    assert approves(claude, "Decision: Use ULIDs", isAgent=True) == []
    assert [item.title for item in queued(claude)] == ["Use ULIDs"]


@pytest.mark.parametrize(
    "message",
    [
        f"All 14 tests pass. {REMARK} Shall I open a pull request?",
        "**Decision**: Store sessions in Redis",
    ],
)
def test_an_announced_decision_is_queued_and_only_the_user_is_told(claude, project, message):
    reply = claude.send("Stop", stop_hook_active=False, last_assistant_message=message)
    (item,) = queued(claude)
    assert "Redis" in item.title
    assert not project.folder.exists()
    assert set(reply) == {"systemMessage"}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"last_assistant_message": "**Decision:** rerun the flaky test"},
        {"last_assistant_message": "I fixed the typo and all tests pass."},
        {"last_assistant_message": "I decided to rename the variable to `total`."},
        {"last_assistant_message": "Should we go with PostgreSQL instead of MongoDB?"},
        {"last_assistant_message": f"As you asked, {REMARK}"},
        {"last_assistant_message": f"Following ADR-0007, {REMARK}"},
        {"last_assistant_message": f"The fixture is:\n```\n{REMARK}\n```"},
        {"last_assistant_message": f"The fixture is:\n~~~\n{REMARK}\n~~~"},
        {"last_assistant_message": f'API Error: {{"reason": "{REMARK}"}}'},
        {"last_assistant_message": "I recommend going with Redis for sessions, as it is fast."},
    ],
)
def test_other_last_words_record_nothing(claude, project, fields):
    assert claude.send("Stop", **fields) == {}
    assert not project.folder.exists()


def test_capture_asks_no_llm_and_no_graph(claude, project, monkeypatch):
    monkeypatch.setenv("ADRL_LLM_MODEL", "any")
    monkeypatch.setenv("ADRL_GRAPH_URL", "embedded")
    attempts = []
    monkeypatch.setattr("detectors.stages.llm.LLMClient", lambda llm, **_: attempts.append(llm))
    monkeypatch.setattr("lifecycle.graph.link.start_sync", attempts.append)
    assert claude.send("PostToolUse", **answered())
    assert attempts == []


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("See **src/orders/events.py**.", ["src/orders/events.py"]),
        ("In src\\orders\\events.py:12 and `Makefile`", ["src/orders/events.py", "Makefile"]),
        ("All of `src/**/*.py`, and `web/app/`", ["src/**/*.py", "web/app/**"]),
        ("{root}/src/orders", ["src/orders/**"]),
        ("Node.js, read/write, TCP/IP, React/Next.js, `redis`, the src folder", []),
        ("https://example.com/src/a.py, `/api/orders`, `../other/a.py`, `docs/decisions/`", []),
        (" ".join(f"src/{number}.py" for number in range(13)), []),
    ],
)
def test_only_the_projects_paths_become_a_scope(project, text, scope):
    assert named_paths(text.format(root=project.root), project.service.workspace) == scope


def test_a_plan_is_read_from_its_file_when_the_text_is_left_out(claude, project):
    file = project.write("../plans/ids.md", "Decision: Use ULIDs as order ids")
    assert approves(claude, None, filePath=str(file.with_name("gone.md"))) == []
    assert "ULIDs" in approves(claude, None, filePath=str(file))[0].title


def test_a_chore_in_a_plan_is_no_decision_whatever_its_label(claude):
    assert approves(claude, "**Decision:** fix the typo now") == []
    plan = f"Decision: defer the docs\n\n## Approach\n{REMARK}"
    assert approves(claude, plan) == []
    assert ["Redis" in item.title for item in queued(claude)] == [True]


@pytest.mark.parametrize("status", ["proposed", "rejected"])
def test_a_person_is_told_when_their_choice_is_in_a_record_that_binds_no_one(
    claude, project, status
):
    project.write(".adrl.toml", '[capture]\nstatus = "proposed"')
    claude.send("PostToolUse", **answered())
    if status == "rejected":
        project.service.reject_adr(1, "Too new")
    assert claude.send("PostToolUse", **answered()) == {
        "systemMessage": f"adrl recorded nothing: ADR-0001 says the same, and is {status}."
    }


def test_an_answer_of_another_type_does_not_lose_the_others(claude, project):
    event = answered()
    event["tool_response"]["answers"] |= {"Which checks?": ["Lint", "Types"], "How many?": 3}
    claude.send("PostToolUse", **event)
    assert ["NATS" in record.title for record in project.service.list_adrs()] == [True]


def test_a_sure_answer_settles_the_item_that_it_restates(claude):
    claude.send("PostToolUse", **answered(afkTimeoutMs=60000))
    assert "ADR-0001" in claude.send("PostToolUse", **answered())["systemMessage"]
    assert queued(claude) == []


def test_one_event_gives_only_a_few_items_and_says_so(claude):
    remarks = (f"I decided to store the events of tenant {n} in Kafka." for n in range(320))
    reply = claude.send("Stop", last_assistant_message="\n\n".join(remarks))
    assert len(queued(claude)) == 4
    assert "at most 4" in reply["systemMessage"]
    assert "\n" not in reply["systemMessage"]


@pytest.mark.parametrize(
    "plan",
    [
        "# Fix the crash on logout\n\n**Decision:** Use Redis for sessions",
        "# Sessions\n" + "".join(f"\n**Decision:** Use Redis for cache {n}\n" for n in range(4)),
    ],
)
def test_a_label_in_a_repair_or_in_a_long_list_binds_nobody(claude, plan):
    assert approves(claude, plan) == []
    assert len(queued(claude)) == 1
