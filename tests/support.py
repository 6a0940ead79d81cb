"""A real project on disk, with the real command line."""

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from lifecycle import ADREntity, SyncADRService
from lifecycle.cli.main import main

ADRL = (sys.executable, "-m", "lifecycle")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    @property
    def service(self):
        return SyncADRService(root=self.root)

    @property
    def folder(self):
        return self.service.workspace.folder

    def add(self, title="Use PostgreSQL", status="proposed", actor="author", **fields):
        """Create a record and give its id."""
        record = ADREntity(title=title, status=status, **{"decision": f"{title}.", **fields})
        return self.service.create_adr(record, actor=actor)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def worktree(self, name):
        self.git("worktree", "add", "-q", "-b", name, str(self.root.parent / name))
        return Project(self.root.parent / name)

    def sparse_clone(self, *patterns):
        """A clone that has only these folders checked out, beside the files at the top."""
        self.git("clone", "-q", "--sparse", ".", str(self.root.parent / "sparse"))
        clone = Project(self.root.parent / "sparse")
        clone.git("sparse-checkout", "set", *patterns)
        return clone

    def snapshot(self):
        """Every byte in the work tree."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        found = {file.relative_to(self.root): file for file in files}
        return {
            str(name): file.read_bytes() for name, file in found.items() if ".git" not in name.parts
        }

    def run(self, *arguments, stdin=""):
        """Run `adrl` in this process."""
        out, err = io.StringIO(), io.StringIO()
        data = stdin.encode() if isinstance(stdin, str) else stdin
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))),
        ):
            status = main([str(argument) for argument in arguments])
        return Run(status, out.getvalue(), err.getvalue())

    def json(self, *arguments, stdin=""):
        """The JSON of a command that must succeed."""
        run = self.run(*arguments, "--json", stdin=stdin)
        assert run.status == 0, run
        return run.json

    def spawn(self, *arguments, **popen):
        """Start `adrl` as a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*ADRL, *map(str, arguments)], cwd=self.root, **pipes | popen)
