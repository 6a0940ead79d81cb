import errno
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from detectors.results import Draft
from lifecycle.capture import inbox as store
from lifecycle.capture.inbox import Inbox
from lifecycle.core.errors import BadInput
from lifecycle.project.files import write_atomically


def inbox_of(project):
    return Inbox(project.service.workspace)


def test_items_are_private_redacted_and_shared_by_worktrees(project):
    project.commit()
    secret = "ghp_" + "a1B2" * 9
    inbox_of(project).add(Draft("Use Redis", exchange=f"token {secret}", confidence=0.4))
    inbox_of(project.worktree("other")).add(Draft("Use Kafka", confidence=0.9))
    assert [item.title for item in inbox_of(project).items()] == ["Use Kafka", "Use Redis"]
    assert secret not in (project.root / ".git/adrl/inbox.json").read_text()
    assert project.snapshot() == {}


def test_a_restatement_joins_its_item_and_a_repeat_changes_nothing(project):
    inbox = inbox_of(project)
    first = Draft("Use Redis for sessions", exchange="one", session="a")
    again = Draft("For sessions, we use redis", rationale="Fast", exchange="two", session="b")
    outcomes = [inbox.add(item).outcome for item in (first, first, again, again)]
    assert outcomes == ["queued", "repeated", "joined", "repeated"]
    (item,) = inbox.items("b")
    assert (item.title, item.rationale, item.times_heard) == (first.title, "Fast", 2)
    assert item.exchange == "one\n\ntwo"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use Redis instead of Kafka", "Use Kafka instead of Redis"),
        ("Replace Jest with Vitest", "Replace Vitest with Jest"),
        ("Use Redis", "Do not use Redis"),
        ("Use it", "Use that"),
    ],
)
def test_opposite_choices_stay_apart(project, one, other):
    added = inbox_of(project).add_all([Draft(one), Draft(other)])
    assert [each.outcome for each in added] == ["queued", "queued"]


def test_what_was_dropped_does_not_return_under_either_title(project):
    inbox = inbox_of(project)
    name = inbox.add(Draft("Include it", exchange="private words")).item.id
    assert inbox.update(name[3:8], title="Ship the CLI", scope=["cli/**"]).edited
    assert inbox.drop([name])[0].title == inbox.drop([name])[0].title == "Ship the CLI"
    for title in ("Include it", "Ship the CLI"):
        assert inbox.add(Draft(title, exchange="later")).outcome == "dropped"
    assert inbox.count() == 0
    assert "private words" not in (project.root / ".git/adrl/inbox.json").read_text()
    with pytest.raises(BadInput, match="already dropped"):
        inbox.update(name, title="Again")


def test_concurrent_writers_lose_nothing(project):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: inbox_of(project).add(Draft(f"Use tool{n}")), range(18)))
    assert inbox_of(project).count() == 18


def test_items_queued_while_the_git_folder_is_read_only_are_seen_later(project, monkeypatch):
    def write(path, data):
        if ".git" in path.parts:
            raise OSError(errno.EROFS, "Read-only file system")
        write_atomically(path, data)

    with monkeypatch.context() as sandbox:
        sandbox.setattr("lifecycle.project.private_state.write_atomically", write)
        name = inbox_of(project).add(Draft("Use Redis")).item.id
    assert project.git("status", "--porcelain") == ""
    assert inbox_of(project).count() == 1
    inbox_of(project).drop([name])
    assert inbox_of(project).count() == 0


def test_a_newer_inbox_is_refused_and_left_alone(project):
    file = project.write(".git/adrl/inbox.json", json.dumps({"version": 99}))
    with pytest.raises(BadInput) as refused:
        inbox_of(project).add(Draft("Use Redis"))
    assert refused.value.code == "newer_format"
    assert (inbox_of(project).count(), file.read_text()) == (0, '{"version": 99}')


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 1, "items": [{"item": {"title": 3}}]}'])
def test_a_damaged_inbox_is_set_aside(project, text, caplog):
    file = project.write(".git/adrl/inbox.json", text)
    assert inbox_of(project).add(Draft("Use Redis")).outcome == "queued"
    assert [kept.read_text() for kept in file.parent.glob("*.damaged-*")] == [text]
    assert "is damaged" in caplog.text


def test_bad_items_and_a_full_inbox_are_refused(project, monkeypatch):
    monkeypatch.setattr(store, "MAX_WAITING", 1)
    inbox = inbox_of(project)
    assert len(inbox.add(Draft("Use Redis", exchange="word " * 9000)).item.exchange) == 20_000
    for item, cause in [
        (Draft(" "), "title"),
        (Draft("A", scope=[3]), "scope"),
        (Draft("B"), "holds"),
    ]:
        with pytest.raises(BadInput, match=cause):
            inbox.add(item)


def test_a_guessed_scope_gives_way_to_one_that_was_written(project):
    inbox = inbox_of(project)
    name = inbox.add(Draft("Use Redis")).item.id
    inbox.guess_scope(name, ["cache/**"])
    assert inbox.get(name).scope == ("cache/**",)
    inbox.update(name, scope=["sessions/**"])
    inbox.guess_scope(name, ["cache/**"])
    assert inbox.get(name).scope == ("sessions/**",)


def test_any_start_of_an_id_will_do_if_one_waiting_item_has_it(project):
    inbox = inbox_of(project)
    names = [each.item.id for each in inbox.add_all(Draft(f"Use tool{n}") for n in range(17))]
    shared = next(name[3] for name in names if [n[3] for n in names].count(name[3]) > 1)
    first, *others = [name for name in names if name[3] == shared]
    for start in (shared, "in-", ""):
        with pytest.raises(BadInput, match="does not name one"):
            inbox.get(start)
    inbox.drop(others)
    assert inbox.get(shared).id == inbox.get(first[:4]).id == first
