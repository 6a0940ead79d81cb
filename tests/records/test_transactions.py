import pytest

from lifecycle import AdrlError, BadInput
from lifecycle.formats.yaml import load_yaml
from lifecycle.project.private_state import writer_lock
from lifecycle.records.session import writing


def finish(processes):
    return [(process.communicate(timeout=300), process.returncode)[1] for process in processes]


def test_sixteen_at_once_get_sixteen_numbers_and_one_wins_the_supersession(project):
    project.write(".adrl.toml", "lock_timeout = 240\n")
    old = project.add(status="accepted")
    proposal = ("new", "Same title", "--decision", "D", "--supersedes", old)
    assert finish([project.spawn(*proposal) for _ in range(16)]) == [0] * 16
    assert [row["number"] for row in project.json("list")] == list(range(1, 18))

    statuses = finish([project.spawn("accept", number) for number in range(2, 18)])
    assert sorted(statuses) == [0] + [3] * 15
    [winner] = project.json("list", "--status", "accepted")
    assert project.json("show", old)["superseded_by"] == [winner["id"]]


def test_hand_edit_during_a_write_is_kept_and_nothing_else_changes(project):
    project.add("A")
    project.add("B")
    file = next(project.folder.glob("0002*"))
    with pytest.raises(AdrlError) as failure, writing(project.service.workspace) as (session, _):
        for number in (1, 2):
            session.put(session.get(number).replace(context="Ours"))
        file.write_text(file.read_text().replace("# B", "# Theirs"))
        expected = project.snapshot()
    assert (failure.value.code, project.snapshot()) == ("edited_meanwhile", expected)


def test_writer_gives_up_on_a_held_lock(project):
    project.write(".adrl.toml", "lock_timeout = 0.05\n")
    with writer_lock(project.service.workspace):
        run = project.run("new", "Waiting", "--json")
    assert (run.status, run.json["error"]["code"]) == (1, "lock_timeout")


def test_number_of_a_deleted_record_is_not_reused(project):
    project.add("A")
    project.add("B")
    next(project.folder.glob("0002*")).unlink()
    assert project.add("C") == "ADR-0003"


def test_dry_run_uses_no_number(project):
    assert project.json("new", "A", "--dry-run")["id"] == "ADR-0001"
    assert project.snapshot() == {}
    assert project.add() == "ADR-0001"


def test_file_keeps_its_permissions(project):
    project.add()
    file = next(project.folder.iterdir())
    file.chmod(0o640)
    project.service.accept_adr(1)
    assert file.stat().st_mode & 0o777 == 0o640


def test_yaml_scalars_stay_as_typed():
    assert load_yaml("a: no\nb: 0010\nc:\nd: ''", "x") == {
        "a": "no",
        "b": "0010",
        "c": None,
        "d": "",
    }


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
        "&a [*a]",
        "&a [*a, *a, *a]",
        "- " * 100_000,
    ],
    ids=["aliases", "cycle", "wide cycle", "depth"],
)
def test_yaml_bomb_is_refused(text):
    with pytest.raises(BadInput) as refusal:
        load_yaml(text, "input")
    assert refusal.value.code == "too_large"
