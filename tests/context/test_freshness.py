import json
import time

import pytest

from lifecycle.context.profiles import Profiles
from lifecycle.project import detached

INVOICE = "shop/billing/invoice.py"


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """So that a slow machine does not send the work to the background."""
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "600")


def hook(project, event="PreToolUse", path=INVOICE):
    tool = {"tool_name": "Read", "tool_input": {"file_path": path}}
    payload = {"hook_event_name": event, "cwd": str(project.root), **tool}
    run = project.run("hook", "claude", stdin=json.dumps(payload))
    return run.json["hookSpecificOutput"]["additionalContext"] if run.out else ""


def test_the_hook_marks_what_it_inferred(shop):
    opening, line = hook(shop).split("\n")
    assert "guess" in opening
    assert json.loads(line)["inferred"].startswith("shares ")


def test_the_briefing_starts_with_project_wide_records_and_counts_the_inbox(shop):
    from detectors.results import Draft
    from lifecycle.capture.inbox import Inbox

    shop.add("Log in JSON", "accepted", scope=["**"])
    shop.add("Host in Frankfurt", "accepted")
    Inbox(shop.service.workspace).add(Draft("Cache prices in Redis"))
    briefing = hook(shop, "SessionStart")
    records = [json.loads(line) for line in briefing.split("\n") if line.startswith("{")]
    assert [record.get("applies") for record in records] == ["project-wide"] * 2 + [None] * 3
    assert "1 possible decision waits" in briefing
    assert "Redis" not in briefing


def test_a_hook_answers_with_what_it_has_and_leaves_the_index_to_another_process(shop):
    for number in range(600):
        shop.write(f"assets/{number}.py", "x = 1\n")
    shop.commit()
    shop.write("shop/web/menu.py", "# ADR-0001\n")
    first = hook(shop, path="shop/web/menu.py")
    assert "cited on line 1" in first
    mark = shop.service.workspace.cache_dir / "indexing"
    assert mark.exists()
    for _ in range(1200):
        if mark.exists():
            time.sleep(0.05)
    assert "ADR-0002" in hook(shop)


@pytest.mark.parametrize("change", ["deleted", "deprecated", "scoped"])
def test_old_profiles_never_bring_back_a_record_that_has_changed(shop, given, monkeypatch, change):
    shop.add("Type everything", "accepted", scope=["shop/**"])
    assert set(given(INVOICE)) == {2, 4}
    monkeypatch.setattr(detached, "is_at_work", lambda workspace: True)
    if change == "deleted":
        next(shop.folder.glob("0002*")).unlink()
    elif change == "deprecated":
        shop.json("deprecate", 2, "--reason", "Over")
    else:
        shop.service.edit_adr(2, {"scope": ["web/**"]})
    told = hook(shop)
    assert ("ADR-0004" in told, "ADR-0002" in told) == (True, False)


def test_the_index_holds_no_code_and_may_be_damaged_or_rebuilt(shop, given):
    shop.write("shop/web/menu.py", "password = 'swordfish'\n")
    answer = given(INVOICE)
    files = list(shop.service.workspace.cache_dir.rglob("*.db"))
    assert "code.db" in {file.name for file in files}
    for file in files:
        assert b"swordfish" not in file.read_bytes()
        file.write_bytes(file.read_bytes()[:5000])
    assert given(INVOICE) == answer
    shop.json("index", "--rebuild")
    assert given(INVOICE) == answer


def test_a_changed_record_leaves_nothing_of_its_old_profile(shop, given):
    assert list(given("shop/events/publisher.py")) == [1]
    changes = {"title": "Paint the banner in one colour", "decision": "It is green."}
    shop.service.edit_adr(1, changes)
    assert not given("shop/events/publisher.py")
    with Profiles(shop.service.workspace) as profiles:
        assert not any("pika" in profile.packages for profile in profiles.all().values())
        assert not profiles.query("SELECT * FROM weights WHERE words = 'pika'")
