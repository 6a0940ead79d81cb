"""Replays real conversations through the hook, and scores what it records and queues.

Usage: python benchmarks/conversations.py SOURCE [--show] [--speed] [--export DIR | --answers DIR]

SOURCE is a clone of the repository that the corpus's sources.json names, or a JSON Lines file of
{"id", "conversation", "kind", "payload"} made from it. Exits with 1 if a target is missed.

Without a model, the hooks are scored. `--export` writes each conversation's `capture` requests to
DIR as NAME.json. Have a model write its answer to each as NAME.answer.json; `--answers` sends
those through `assist answer`, and scores the inbox.
"""

import argparse
import contextlib
import io
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from lifecycle.assist.protocol import Selection, is_quoted
from lifecycle.assist.requests import offers, settle
from lifecycle.capture import digest
from lifecycle.capture.inbox import Inbox
from lifecycle.hooks.entry import run_hook
from lifecycle.project.workspace import Workspace, hook_log
from lifecycle.records.catalog import Catalog

SHARED = Path(__file__).parent.parent.parent / "shared"
OFFLINE = {"precision": 0.75, "recall": 0.65, "good titles": 0.75}
WITH_MODEL = {"precision": 0.80, "recall": 0.85, "good titles": 0.85}
MOST_TOKENS = 3_000
CHARACTERS_A_TOKEN = 4
MOST_ITEMS_AN_EVENT = 1.5
MOST_TIMES_BARE_PYTHON = 6.0
TIMED_EVENTS = 40

Row = dict[str, Any]


class Raised(NamedTuple):
    event: Row
    #: The title and status of each record and inbox item that it added.
    added: list[tuple[str, str]]


def read_events(source: Path, shared: Path) -> list[Row]:
    (listed,) = json.loads((shared / "corpus/conversations/sources.json").read_text())
    if source.is_dir():
        convert = [sys.executable, f"{shared}/tools/hook_events.py", str(source), listed["commit"]]
        lines = subprocess.check_output(convert).splitlines()
    else:
        lines = source.read_bytes().splitlines()
    wanted = set(listed["conversations"])
    return [event for event in map(json.loads, lines) if event["conversation"] in wanted]


def empty_repository(parent: str) -> Path:
    root = Path(tempfile.mkdtemp(dir=parent)).resolve()
    subprocess.run(["git", "init", "-q", root], check=True)
    os.environ["CLAUDE_PROJECT_DIR"] = str(root)
    return root


def payload_of(event: Row, root: Path) -> bytes:
    return json.dumps(event["payload"] | {"cwd": str(root)}).encode()


def contents(root: Path) -> dict[str, tuple[str, str]]:
    workspace = Workspace.around(root)
    with Catalog(workspace) as catalog:
        records = {r["id"]: (r["title"], r["status"]) for r in catalog.summaries()}
    return records | {item.id: (item.title, "queued") for item in Inbox(workspace).items()}


def replay(conversation: list[Row], root: Path) -> tuple[list[Raised], dict[str, Row]]:
    """What each event added, and the event that each turn of the digest came from."""
    raised, seen, origins = [], set[str](), dict[str, Row]()
    for event in conversation:
        sys.stdin = io.TextIOWrapper(io.BytesIO(payload_of(event, root)))
        with contextlib.redirect_stdout(io.StringIO()):
            run_hook(["claude"])
        now = contents(root)
        if added := [now[name] for name in now if name not in seen]:
            raised.append(Raised(event, added))
        seen |= now.keys()
        origins = {turn.key: event for turn in digest.waiting(Workspace.around(root))} | origins
    if hook_log(root).exists():
        sys.exit(f"The hook failed:\n{hook_log(root).read_text()}")
    return raised, origins


def export(root: Path, name: str, folder: Path) -> float:
    """Write the conversation's requests, and give their size in tokens."""
    with Catalog(Workspace.around(root)) as catalog:
        requests = [offer.request() for offer in offers(catalog, Selection("capture"))]
    texts = [json.dumps(request, ensure_ascii=False) for request in requests]
    for number, text in enumerate(texts):
        (folder / f"{name}-{number}.json").write_text(text)
    return sum(map(len, texts)) / CHARACTERS_A_TOKEN


def answered(
    root: Path, name: str, folder: Path, raised: list[Raised], origins: Row
) -> list[Raised]:
    """What stands once the answers are in. An item counts for the event that it quotes."""
    workspace = Workspace.around(root)
    events = {
        item.id: r.event
        for item in Inbox(workspace).items()
        for r in raised
        if (item.title, "queued") in r.added
    }
    with Catalog(workspace) as catalog:
        for number, offer in enumerate(list(offers(catalog, Selection("capture")))):
            answer = json.loads((folder / f"{name}-{number}.answer.json").read_text())
            result = settle(offer, answer)
            for problem in result["problems"]:
                print(f"refused {name}-{number}: {problem}")
            for item in map(Inbox(workspace).get, result["items"]):
                turns = [t for t in offer.task.data if t.key in origins]
                quoting = (
                    t
                    for t in turns
                    if item.exchange.startswith(t.shown())
                    or (t.kind == "plan" and is_quoted(item.exchange, t.text, 1))
                )
                if turn := next(quoting, None):
                    events[item.id] = origins[turn.key]
    added = defaultdict(list)
    for item in Inbox(workspace).items():
        added[events[item.id]["id"]].append((item.title, "queued"))
    for each in raised:
        added[each.event["id"]] += [entry for entry in each.added if entry[1] != "queued"]
    by_id = {event["id"]: event for event in (*events.values(), *(r.event for r in raised))}
    return [Raised(by_id[name], entries) for name, entries in added.items() if entries]


def score(raised: list[Raised], labels: dict[str, Row], targets: dict[str, float]) -> bool:
    right = [(each, labels[each.event["id"]]) for each in raised if each.event["id"] in labels]
    groups = {label["group"] for label in labels.values() if label["label"] == "yes"}
    good = sum(
        any(term.lower() in title.lower() for term in label["terms"] for title, _ in each.added)
        for each, label in right
    )
    shares = {
        "precision": (len(right), len(raised)),
        "recall": (len(groups & {label["group"] for _, label in right}), len(groups)),
        "good titles": (good, len(right)),
    }
    for name, (part, whole) in shares.items():
        print(f"{name:<28}{part / max(whole, 1):.2f} ({part} of {whole})")
    items = sum(len(each.added) for each in raised) / max(len(raised), 1)
    accepted = [r.event["id"] for r in raised for _, status in r.added if status == "accepted"]
    from_noise = sum(name not in labels for name in accepted)
    print(f"{'items a raised event':<28}{items:.2f}")
    print(f"{'accepted records':<28}{len(accepted)}, from noise {from_noise}")
    is_met = all(part >= targets[name] * max(whole, 1) for name, (part, whole) in shares.items())
    return is_met and items <= MOST_ITEMS_AN_EVENT and not from_noise


def cpu_ms(command: list[str], stdin: bytes = b"") -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (usage.ru_utime + usage.ru_stime) * 1000

    before = used()
    subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, check=True)
    return used() - before


def speed(events: list[Row], passed_over: set[str], scratch: str) -> bool:
    """Whole processes on events with no decision, each after the event that came before it."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    hook = [str(Path(sys.executable).with_name("adrl")), "hook", "claude"]
    root, is_met = empty_repository(scratch), True
    for kind in ("prompt", "stop"):
        places = [n for n, e in enumerate(events) if e["kind"] == kind and e["id"] in passed_over]
        times, bare = [], []
        for place in random.Random(0).sample(places[1:], TIMED_EVENTS):
            cpu_ms(hook, payload_of(events[place - 1], root))
            times.append(cpu_ms(hook, payload_of(events[place], root)))
            bare.append(cpu_ms([sys.executable, "-c", "pass"]))
        ratios = sorted(each / statistics.median(bare) for each in times)
        median, high = statistics.median(ratios), ratios[len(ratios) * 9 // 10]
        print(f"{kind:<28}{median:.1f} times bare Python, 90th percentile {high:.1f}")
        is_met &= median <= MOST_TIMES_BARE_PYTHON
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--shared", type=Path, default=SHARED, help="holds corpus/ and tools/")
    parser.add_argument("--show", action="store_true", help="list what each event added")
    parser.add_argument("--speed", action="store_true", help="also time events with no decision")
    parser.add_argument("--export", type=Path, metavar="DIR", help="write the requests")
    parser.add_argument("--answers", type=Path, metavar="DIR", help="score a model's answers")
    arguments = parser.parse_args()
    events = read_events(arguments.source, arguments.shared)
    lines = (arguments.shared / "corpus/conversations/labels.jsonl").read_bytes().splitlines()
    labels = {label["id"]: label for label in map(json.loads, lines)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"ADRL_CACHE_DIR": f"{scratch}/cache", "ADRL_CONFIG_DIR": f"{scratch}/config"}
        # A slow machine must not turn a record into an inbox item.
        os.environ["ADRL_HOOK_SECONDS"] = "60"
        conversations, raised, tokens = defaultdict(list), [], []
        for event in events:
            conversations[event["conversation"][:8]].append(event)
        for name, conversation in conversations.items():
            root = empty_repository(scratch)
            found, origins = replay(conversation, root)
            if arguments.export:
                tokens.append(export(root, name, arguments.export))
            if arguments.answers:
                found = answered(root, name, arguments.answers, found, origins)
            raised += found
        for event, added in raised if arguments.show else ():
            print(labels.get(event["id"], {}).get("label", "noise"), event["kind"], added)
        print(f"{len(events)} events, {len(raised)} raised")
        is_met = score(raised, labels, WITH_MODEL if arguments.answers else OFFLINE)
        if tokens:
            median = statistics.median(tokens)
            print(f"{'tokens a conversation':<28}median {median:.0f}, most {max(tokens):.0f}")
            is_met &= median < MOST_TOKENS
        if arguments.speed:
            quiet = {e["id"] for e in events} - labels.keys() - {r.event["id"] for r in raised}
            is_met &= speed(events, quiet, scratch)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
