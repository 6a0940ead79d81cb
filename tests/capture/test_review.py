import os
import pty
import select
import termios

import pytest

from detectors.results import Draft
from lifecycle.capture import review
from lifecycle.capture.inbox import Inbox
from lifecycle.mcp.inbox_tools import InboxTools
from lifecycle.mcp.project import Project


@pytest.fixture
def queue(project):
    def add(title="Use Redis for sessions", **fields):
        return Inbox(project.service.workspace).add(Draft(title, **fields)).item.id

    return add


def test_an_item_binds_nobody_until_it_is_kept(project, queue):
    name = queue(rationale="They expire", scope=["src/**"], exchange="my words", date="2021-03-04")
    (item,) = project.json("inbox")
    contract = "id title context decision rationale alternatives scope confidence source"
    assert item.keys() >= set(contract.split())
    assert name in project.run("inbox").out
    assert project.json("list") == []
    assert project.json("inbox", "keep", name, "--dry-run")["changed"]
    assert (project.snapshot(), len(project.json("inbox"))) == ({}, 1)

    kept = project.json("inbox", "keep", name, "--title", "Keep sessions in Redis", "--tag", "auth")
    assert (kept["status"], kept["date"], kept["tags"]) == ("proposed", "2021-03-04", ["auth"])
    assert (kept["decision"], kept["rationale"]) == ("Keep sessions in Redis.", "They expire")
    assert b"my words" not in b"".join(project.snapshot().values())
    assert "empty" in project.run("inbox").err
    assert not project.json("inbox", "keep", name)["changed"]
    assert project.json("inbox", "keep", name, "--accept")["status"] == "accepted"


def test_a_crash_after_the_record_was_written_makes_no_second_one(project, queue, monkeypatch):
    name = queue()
    with monkeypatch.context() as patched:
        patched.setattr(Inbox, "mark_kept", lambda *arguments: None)
        review.inbox_keep(project.service.workspace, [name])
    review.inbox_keep(project.service.workspace, [name])
    assert (len(project.json("list")), project.json("inbox")) == (1, [])


def test_several_are_kept_together_and_a_replacement_suggests_a_rule(project, queue):
    names = queue(), queue("Replace Jest with Vitest", forbids=["jest"], evidence=["abc1234"])
    assert project.run("inbox", "keep", *names, "--title", "One").status == 2
    assert project.run("inbox", "keep", *names, "in-000000").status == 2
    first, second = project.json("inbox", "keep", *names, "--accept")
    assert (first["status"], first["suggested_rules"]) == ("accepted", [])
    assert second["suggested_rules"] == ["adrl rule add ADR-0002 --forbid-dependency jest"]
    assert "abc1234" in second["context"]


def test_a_dropped_item_teaches_no_dead_end(project, queue):
    name = queue()
    queue("Use Kafka")
    assert project.run("inbox", "drop").status == 2
    assert len(project.json("inbox", "drop", "--all", "--dry-run")["dropped"]) == 2
    assert project.json("inbox", "drop", name) == {"dropped": [name]}
    assert project.run("inbox", "keep", name, "--json").json["error"]["code"] == "already_settled"
    assert project.json("new", "Use Redis for sessions")["warnings"] == []


def test_merging_adds_only_what_the_record_lacks(project, queue):
    project.add("Use Redis", "accepted", rationale="It is fast", alternatives_considered=["Files"])
    name = queue(rationale="Keys expire", alternatives=["files", "Memcached"], scope=["src/**"])
    merged = project.json("inbox", "merge", name, 1)
    assert merged["rationale"] == "It is fast\n\nKeys expire"
    assert (merged["alternatives_considered"], merged["scope"]) == (
        ["Files", "Memcached"],
        ["src/**"],
    )
    assert not project.json("inbox", "merge", name, 1)["changed"]
    assert project.json("inbox") == []


def test_an_item_is_written_up_by_flags_json_or_an_editor(project, queue, monkeypatch):
    name = queue("Include it")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    assert project.run("inbox", "edit", name).status == 2
    project.json("inbox", "edit", name, "--title", "Ship a CLI", "--alternative", "A GUI", "A bot")
    project.json("inbox", "edit", name, "--input", "-", stdin='{"rationale": "Scripts need it"}')
    monkeypatch.setenv("EDITOR", "sed -i -e /^A.bot/d -e s/Scripts/Agents/")
    item = project.json("inbox", "edit", name)
    assert (item["title"], item["rationale"]) == ("Ship a CLI", "Agents need it")
    assert (item["alternatives"], project.json("list")) == (["A GUI"], [])


def test_an_agent_lists_and_dismisses(project, queue):
    first, second = queue(confidence=0.9), queue("Thanks")
    tools = InboxTools(Project(project.root))
    assert tools.inbox_list(1)["omitted"] == 1
    assert tools.inbox_dismiss([second])["dropped"] == [second]
    assert [item["id"] for item in tools.inbox_list()["items"]] == [first]


def test_the_walk_settles_each_item_with_one_key(project, queue):
    project.add("Use Kafka for events", "accepted")
    titles = ["Include it", "Thanks", "Kafka again", "Use gRPC", "Skipped", "Never reached"]
    for position, title in enumerate(titles):
        queue(title, confidence=0.9 - position / 10, exchange="said \x1b[2J this", rationale=title)
    ours, theirs = pty.openpty()
    process = project.spawn("inbox", stdin=theirs, stdout=theirs, stderr=theirs)
    seen = b""

    def answer(prompt, keys):
        nonlocal seen
        start = len(seen)
        while prompt not in seen[start:]:
            assert select.select([ours], [], [], 120)[0], seen
            seen += os.read(ours, 4096)
        # A key that arrives before the terminal is raw would be thrown away.
        while keys and prompt == b"[q]uit" and not is_raw(ours):
            select.select([], [], [], 0.01)
        os.write(ours, keys)

    try:
        answer(b"[q]uit", b"t")
        answer(b"Title:", b"Ship a CLI\n")
        for key in (b"k", b"d", b"m"):
            answer(b"[q]uit", key)
        answer(b"Into record", b"1\n")
        for key in (b"a", b"s", b"q"):
            answer(b"[q]uit", key)
        answer(b"2 items left", b"")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert b"\x1b[2J" not in seen
    listed = [(record["title"], record["status"]) for record in project.json("list")]
    assert listed[1:] == [("Ship a CLI", "proposed"), ("Use gRPC", "accepted")]
    assert project.json("show", 1)["rationale"] == "Kafka again"


def is_raw(terminal):
    return not termios.tcgetattr(terminal)[3] & termios.ICANON
