"""The tools that adrl is timed beside. Each gets the same records, in its own format."""

import datetime as dt
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Final, NamedTuple

from benchmarks.folders import Made

TOOLS: Final = Path(__file__).resolve().parents[1] / ".tools" / "peers"
QUESTION: Final = "why do we use Kafka for billing messaging?"

#: Command lines by job. `{n}` stands for the number of the run.
Jobs = dict[str, list[str]]


class Peer(NamedTuple):
    name: str
    program: Path
    install: Callable[[], None]
    prepare: Callable[[str, Path, Sequence[Made], dict[str, str]], Jobs]
    most_records: int = 10_000


def _call(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, env=env, check=True, capture_output=True)


def _install_python_peers() -> None:
    """Both need a newer Python than adrl does."""
    if python := shutil.which("python3.14"):
        _call(python, "-m", "venv", TOOLS / "python")
    else:
        _call(
            "micromamba",
            "create",
            "-y",
            "-p",
            TOOLS / "python",
            "-c",
            "conda-forge",
            "python=3.14",
            "pip",
        )
    _call(TOOLS / "python/bin/pip", "install", "mitos-adr", "adrinaline")


def _install_log4brains() -> None:
    _call("npm", "install", "--prefix", TOOLS / "log4brains", "log4brains")


def _prepare_mitos(program: str, root: Path, records: Sequence[Made], env: dict[str, str]) -> Jobs:
    _call(program, "init", "--name", root.name, cwd=root, env=env)
    with open(root / "decisions.md", "a") as log:
        for record in records:
            log.write(
                f"\n### decision-{record.number}\n\n"
                f"**Decided:** {record.title}. {record.decision}\n"
                f"**Rejected:** {record.rejected}\n**Scope:** {record.title.split()[-2]}\n"
                f"**Context:** {' '.join(record.context.split())}\n"
            )
    here = [program, "-p", str(root)]
    _call(*here, "rebuild", "--yes", env=env)
    return {
        "search": [*here, "query", QUESTION],
        "show": [*here, "show", "decision-50"],
        "list --json": [*here, "list", "--json", "--oneline"],
        "new": [*here, "record", "Use tool {n}", "--rejected", "Others", "--slug", "new-{n}"],
    }


def _prepare_adrinaline(
    program: str, root: Path, records: Sequence[Made], env: dict[str, str]
) -> Jobs:
    (root / "docs/adr").mkdir(parents=True)
    for record in records:
        shutil.copy(record.file, root / "docs/adr")
    return {
        "show": [program, "show", "50"],
        "context": [program, "for", "src/billing/m1/invoice.py"],
        "list --json": [program, "list", "--json"],
        "new": [program, "new", "Use tool {n}"],
    }


def _prepare_log4brains(
    program: str, root: Path, records: Sequence[Made], env: dict[str, str]
) -> Jobs:
    (root / ".log4brains.yml").write_text(
        "project:\n  name: bench\n  tz: UTC\n  adrFolder: ./adr\n"
    )
    (root / "adr").mkdir()
    for record in records:
        day = dt.date(2016, 1, 1) + dt.timedelta(record.number)
        body = record.file.read_text().partition(f"# {record.title}\n")[2]
        text = f"# {record.title}\n\n- Status: {record.status}\n- Date: {day}\n{body}"
        (root / f"adr/{day:%Y%m%d}-{record.file.name}").write_text(text)
    return {"list --json": [program, "adr", "list", "--raw"]}


PEERS: Final = (
    Peer("mitos-adr", TOOLS / "python/bin/mitos", _install_python_peers, _prepare_mitos),
    Peer("adrinaline", TOOLS / "python/bin/adr", _install_python_peers, _prepare_adrinaline),
    Peer(
        "log4brains",
        TOOLS / "log4brains/node_modules/.bin/log4brains",
        _install_log4brains,
        _prepare_log4brains,
        most_records=1_000,
    ),
)


def installed_peers() -> Iterator[Peer]:
    for peer in PEERS:
        try:
            if not peer.program.exists():
                peer.install()
            yield peer
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{peer.name} would not install, and is left out: {error}", file=sys.stderr)


class _Unavailable(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(503)

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def offline_environment() -> Iterator[dict[str, str]]:
    """Settings that keep the peers from their vector store and from update checks."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Unavailable) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "QDRANT_URL": f"http://127.0.0.1:{server.server_port}",
                "MITOS_NO_UPDATE_CHECK": "1",
                "NO_UPDATE_NOTIFIER": "1",
            }
        finally:
            server.shutdown()
