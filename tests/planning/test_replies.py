import json

import pytest

from lifecycle.core.epic.plan import LoopCall
from lifecycle.core.epic.vocabulary import Role
from lifecycle.planning.loop.replies import AgentOutput, checked_actions

DONE = '{"note": {"a": 1}, "actions": [{"op": "ralph_done"}]}'
RESULT = {
    "type": "result",
    "result": f"Done.\n{DONE}",
    "total_cost_usd": 1,
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 5},
}
DRAFT = {"type": "assistant", "message": {"content": [{"text": '{"actions": []}'}]}}
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": DONE}},
    {"type": "item.completed", "item": {"type": "reasoning", "text": "So"}},
    {"type": "item.completed"},
    {
        "type": "turn.completed",
        "usage": {"input_tokens": 95, "cached_input_tokens": 90, "output_tokens": 5},
    },
]


def checked(output, role=Role.IMPLEMENTER):
    data = output if isinstance(output, bytes) else json.dumps({"actions": output}).encode()
    actions, error = checked_actions(AgentOutput(data), role, LoopCall("E1"))
    return error.message if error else [(action.op, action.input) for action in actions]


@pytest.mark.parametrize(
    "output",
    [DONE.encode("utf-16"), f'A draft: {{"actions": []}}\n```json\n{DONE}\n```\nBye {{'.encode()],
)
def test_the_reply_is_found_in_an_agents_chatter(output):
    assert checked(output) == [("ralph_done", {})]


@pytest.mark.parametrize(
    ("output", "errors"),
    [
        (json.dumps(RESULT), ""),
        (json.dumps([DRAFT, RESULT], indent=1), ""),
        (f"{json.dumps(DRAFT)}\n{json.dumps(RESULT)}\n", ""),
        ("\r\n".join(map(json.dumps, CODEX)), ""),
        (DONE, "codex\nDone\ntokens used\n1,00\n"),
    ],
)
def test_the_reply_and_the_hosts_own_count_are_read_from_each_format(output, errors):
    assert checked(output.encode()) == [("ralph_done", {})]
    assert AgentOutput(output.encode(), errors).usage.tokens == 100


def test_a_draft_does_not_stand_in_for_a_broken_last_reply():
    assert "no valid JSON" in checked(f'{DONE}\nNo, rather: {{"actions": [{{"op"'.encode())


def test_what_is_harmless_is_taken():
    assert checked(
        [{"op": "ralph_done", "epic": "E1", "input": {"id": "E1", "summary": "Ok"}}]
    ) == [("ralph_done", {"summary": "Ok"})]
    assert checked([{"op": "lovejoy_merged", "comment": "Squashed"}], Role.RELEASER) == [
        ("note", {"text": "Squashed"}),
        ("lovejoy_merge", {}),
    ]
    assert checked([{"op": "bart_fail_implementation", "feedback": "Slow"}], Role.REVIEWER) == [
        ("bart_fail_implementation", {"feedback": [{"text": "Slow"}]})
    ]


def test_a_field_that_may_be_a_mistake_is_not_passed_over():
    choice = {"option": "a", "rationale": "Best", "paths": ["src"]}
    assert "`paths`" in checked([{"op": "lisa_ready", "input": choice}], Role.PLANNER)
    assert "`actions.0`" in checked(["ralph_done"])
