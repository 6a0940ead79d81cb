"""Times whole processes beside bare Python, grep and the peers: python -m benchmarks.speed"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from benchmarks import folders
from benchmarks.peers import QUESTION, Peer, installed_peers, offline_environment

ADRL: Final = str(Path(sys.executable).with_name("adrl"))
FILE: Final = "src/billing/m1/invoice.py"
_TIMED_ONCE_SECONDS: Final = 3

#: It notes what is wrong already, so that the end of the turn can tell what is new.
_FIRST_COMMAND: Final = "hook on a turn's first command"
#: The most that each job may cost, in starts of bare Python, at up to 1,000 records.
TARGETS: Final[dict[str, int | None]] = {
    "hook on a file": 7,
    **dict.fromkeys(("search", "show", "context", "list --json"), 8),
    **dict.fromkeys(("new", "accept", "capture"), 24),
    **dict.fromkeys(("idle hook", "context, inferred", "enforce", "discover")),
    **dict.fromkeys(("assist next, review", "assist next, distill")),
    _FIRST_COMMAND: None,
    **dict.fromkeys(("hook, after a write", "context, after a write")),
}
_CODE_FILES: Final = 200
_INFERRED: Final = "services/billing/retries0.py"
_READS: Final = ("search", "show", "context", "list --json")
#: How many times as fast as every peer a read must be.
_LEAD: Final = 3


class Job(NamedTuple):
    tool: str
    name: str
    command: Sequence[str]
    folder: Path
    stdin: str = ""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(job: Job, run: int, env: dict[str, str]) -> Cost:
    def filled(text: str) -> str:
        return text.replace("{n}", str(run)).replace("{proposal}", str(10 * run + 5))

    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as printed:
        stdin.write(filled(job.stdin).encode())
        stdin.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(filled, job.command)),
            cwd=job.folder,
            env=env,
            stdin=stdin,
            stdout=printed,
            stderr=printed,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        is_silent = os.fstat(printed.fileno()).st_size == 0
        # A command that failed, or found nothing to do, would look fast.
        if process.returncode or is_silent != (
            job.name in ("bare Python", "idle hook", _FIRST_COMMAND)
        ):
            printed.seek(0)
            raise SystemExit(f"{job.tool} {job.name} did not do its job: {printed.read(600)!r}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def adrl_jobs(root: Path) -> list[Job]:
    def event(tool: str, **tool_input: str) -> str:
        common = {"session_id": "s{n}", "cwd": str(root), "hook_event_name": "PreToolUse"}
        return json.dumps(common | {"tool_name": tool, "tool_input": tool_input})

    answer = "We will use PostgreSQL for tenant{n} because we need ACID transactions"
    commands = {
        "search": ["search", QUESTION],
        "show": ["show", "50"],
        "context": ["context", FILE],
        "context, inferred": ["context", _INFERRED],
        "enforce": ["enforce"],
        "discover": ["discover"],
        "assist next, review": ["assist", "next", "--kind", "review", "--json"],
        "assist next, distill": ["assist", "next", "--kind", "distill", "--json"],
        "list --json": ["list", "--json"],
        "capture": ["capture", "--question", "Which database for tenant{n}?", "--answer", answer],
        "new": ["new", "Use tool {n}", "--decision", "Tool {n} handles retries"],
    }
    hook = [ADRL, "hook", "claude"]
    reading = event("Read", file_path=str(root / FILE))
    return [
        Job("floor", "bare Python", [sys.executable, "-c", "pass"], root),
        Job("grep -r", "search", ["grep", "-rl", "Kafka for", "docs"], root),
        Job("adrl", _FIRST_COMMAND, hook, root, event("Bash", command="ls")),
        Job("adrl", "idle hook", hook, root, event("Bash", command="ls")),
        Job("adrl", "hook on a file", hook, root, reading),
        *(Job("adrl", name, [ADRL, *words], root) for name, words in commands.items()),
        # The first read after a write links the changed record to the code.
        Job("adrl", "hook, after a write", hook, root, reading.replace("s{n}", "later{n}")),
        Job("adrl", "accept", [ADRL, "accept", "{proposal}"], root),
        Job("adrl", "context, after a write", [ADRL, "context", FILE], root),
    ]


def _write_code(root: Path) -> None:
    (root / "services/billing").mkdir(parents=True)
    (root / "requirements.txt").write_text("django\nkafka-python\n")
    for number in range(_CODE_FILES):
        body = "".join(f"\n\ndef retry_invoice{n}(queue):\n    return {n}\n" for n in range(40))
        (root / f"services/billing/retries{number}.py").write_text(f"import kafka\n{body}")


def _change_code(root: Path) -> None:
    """A change of ten files, for `enforce`."""
    for number in range(1, 11):
        with open(root / f"services/billing/retries{number}.py", "a") as file:
            file.write("\n\nimport json\n")


def _repository(root: Path, env: dict[str, str]) -> Path:
    root.mkdir(exist_ok=True)
    for words in (["init"], ["add", "-A"], ["commit", "--allow-empty", "-m", "Start"]):
        identity = [
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.com",
            "-c",
            "gc.auto=0",
        ]
        subprocess.run(
            ["git", *identity, *words], cwd=root, env=env, check=True, capture_output=True
        )
    return root


def run_size(
    scratch: Path, size: int, runs: int, peers: Sequence[Peer], env: dict[str, str]
) -> None:
    root = scratch / f"adrl-{size}"
    records = folders.build(root / "docs/decisions", size)
    _write_code(root)
    _repository(root, env)
    _change_code(root)
    jobs = adrl_jobs(root)
    for peer in (peer for peer in peers if size <= peer.most_records):
        home = _repository(scratch / f"{peer.name}-{size}", env)
        commands = peer.prepare(str(peer.program), home, records, env)
        jobs += [Job(peer.name, name, command, home) for name, command in commands.items()]

    first = measure(Job("adrl", "first indexing", [ADRL, "search", QUESTION], root), 0, env)
    rest = measure(Job("adrl", "index", [ADRL, "index"], root), 0, env)
    check = measure(Job("adrl", "check", [ADRL, "check"], root), 0, env)
    costs = _in_turns(jobs, runs, env)
    medians = [statistics.median(cost.seconds for cost in of_job) for of_job in costs]
    peak = max(c[-1].megabytes for job, c in zip(jobs, costs, strict=True) if job.tool == "adrl")

    print(f"\n## {size:,} records\n\nBare Python: {medians[0] * 1000:.0f} ms.\n")
    _print_table(size, dict(zip(((job.tool, job.name) for job in jobs), medians, strict=True)))
    print(
        f"\nFirst command, a search: {first.seconds:.1f} s, {first.megabytes:.0f} MB. "
        f"`index`, for the rest: {rest.seconds:.1f} s, {rest.megabytes:.0f} MB. "
        f"check: {check.seconds:.1f} s, {check.megabytes:.0f} MB. "
        f"Warm commands: at most {peak:.0f} MB.",
        flush=True,
    )


def _in_turns(jobs: Sequence[Job], runs: int, env: dict[str, str]) -> list[list[Cost]]:
    """A slow moment on the machine then falls on every tool alike. Turn 0 only warms up."""
    costs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(runs + 1):
        for job, so_far in zip(jobs, costs, strict=True):
            if turn < 2 or so_far[-1].seconds < _TIMED_ONCE_SECONDS:
                so_far.append(measure(job, turn, env))
                # What a hook left to the background would slow the next job.
                while any(Path(env["HOME"], ".cache/adrl").glob("*/*/indexing")):
                    time.sleep(0.05)
    return [so_far[1:] for so_far in costs]


def _marked(is_met: bool) -> str:
    return "" if is_met else " (missed)"


def _print_table(size: int, seconds: dict[tuple[str, str], float]) -> None:
    others = [
        tool for tool in dict.fromkeys(tool for tool, _ in seconds) if tool not in ("adrl", "floor")
    ]
    rivals = set(others) - {"grep -r"}
    print(f"| Job | adrl, ms | × bare Python | Target | {' | '.join(others)} |")
    print("| --- " * (4 + len(others)) + "|")
    for name, limit in TARGETS.items():
        own = seconds["adrl", name]
        ratio = own / seconds["floor", "bare Python"]
        targets = [f"{limit}{_marked(ratio <= limit)}"] if limit else []
        peers = [time for (tool, job), time in seconds.items() if job == name and tool in rivals]
        if peers and name in _READS:
            targets.append(f"{_LEAD}× every peer{_marked(min(peers) / own >= _LEAD)}")
        target = "; ".join(targets) if size <= 1_000 else ""
        theirs = [
            f"{seconds[tool, name] * 1000:.0f}" if (tool, name) in seconds else ""
            for tool in others
        ]
        print(f"| {name} | {own * 1000:.0f} | {ratio:.1f} | {target} | {' | '.join(theirs)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 10_000])
    parser.add_argument("--runs", type=int, default=7, choices=range(1, 10))
    parser.add_argument("--no-peers", action="store_true", help="install and time only adrl")
    options = parser.parse_args()
    for package in ("lifecycle", "detectors"):
        compileall.compile_dir(Path(__file__).resolve().parents[1] / package, quiet=1)
    peers = [] if options.no_peers else list(installed_peers())
    with tempfile.TemporaryDirectory() as scratch, offline_environment() as offline:
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "LANG": "C.UTF-8", **offline}
        for size in options.sizes:
            run_size(Path(scratch).resolve(), size, options.runs, peers, env)


if __name__ == "__main__":
    main()
