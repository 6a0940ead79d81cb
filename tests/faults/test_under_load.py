import json
import random
import time

import pytest

from lifecycle.testing import check_records
from tests.faults.injection import run_commands

SEEDED = 8


def mixed_commands(chance, worker):
    for turn in range(4):
        one, other = chance.sample(range(1, SEEDED + 1), 2)
        yield chance.choice(
            [
                ["new", f"W{worker} {turn}", "--status", "accepted", "--supersedes", one],
                ["new", f"W{worker} {turn}", "--decision", "D"],
                ["accept", one],
                ["supersede", one, "--by", other],
                ["deprecate", one, "--reason", f"W{worker}"],
                ["undo", one, "--reason", f"W{worker}"],
                ["link", one, other],
                ["list"],
                ["search", "seed"],
            ]
        )


@pytest.mark.exhaustive
@pytest.mark.parametrize("kills", [0, 12])
def test_thirty_two_processes_lose_no_acknowledged_write(project, tmp_path, kills):
    project.write(".adrl.toml", "lock_timeout = 240\n")
    for number in range(SEEDED):
        project.add(f"Seed {number}")
    chance = random.Random(kills)
    logs = [tmp_path / f"worker-{worker}.log" for worker in range(32)]
    workers = [
        run_commands(project, list(mixed_commands(chance, n)), log) for n, log in enumerate(logs)
    ]
    for victim in chance.sample(workers, kills):
        time.sleep(chance.uniform(0, 0.15))
        victim.kill()
    for worker in workers:
        worker.join(300)
    assert sum(worker.exitcode == 0 for worker in workers) >= 32 - kills

    stored = {
        record.id: record.model_dump(mode="json") for record in check_records(project.service)
    }
    lines = [
        line for log in logs if log.exists() for line in log.read_text().splitlines(keepends=True)
    ]
    replies = [(line[0], json.loads(line[2:])) for line in lines if line.endswith("\n")]
    assert [reply for status, reply in replies if status not in "03"] == []
    written = [reply for _, reply in replies if isinstance(reply, dict) and reply.get("changed")]
    assert len(written) > 10
    for reply in written:
        record = stored[reply["id"]]
        assert record["title"] == reply["title"]
        assert record["history"][: len(reply["history"])] == reply["history"]
    assert project.run("check").status == 0
