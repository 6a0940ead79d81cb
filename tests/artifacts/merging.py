"""Landing work on main in each way that GitHub does, and a loopback stand-in for its API."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest.mock import patch

from tests.support import Project

CHANGELOG = "docs/CHANGELOG.md"
DAY = "2026-03-04"


def path_with_adrl():
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


class Repo(Project):
    def dated(self, *arguments, day=DAY):
        moment = f"{day}T12:00:00Z"
        with patch.dict(os.environ, GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment):
            self.git(*arguments)
        return self.git("rev-parse", "HEAD")

    def push(self, message, *files, day=DAY, author="Ada Lovelace <ada@example.com>"):
        """One commit of these files and of whatever is staged. The changelog stays out of it."""
        for name in files:
            self.write(name, f"{name} {message}")
        if files:
            self.git("add", "--", *files)
        options = ("-q", "--allow-empty", "--allow-empty-message", "--cleanup=verbatim")
        return self.dated("commit", *options, f"--author={author}", "-m", message, day=day)

    def merge(self, message, *files, author="Ada Lovelace <ada@example.com>"):
        """A branch with a commit for each file, merged with a merge commit."""
        self.git("checkout", "-q", "-B", "feature")
        for name in files:
            self.push(f"Work on {name}", name, author=author)
        self.git("checkout", "-q", "main")
        return self.dated("merge", "-q", "--no-ff", "-m", message, "feature")

    def update(self, *arguments):
        return self.json("changelog", "update", *arguments)["added"]

    @property
    def changelog(self):
        return (self.root / CHANGELOG).read_text()

    @property
    def headings(self):
        return [line for line in self.changelog.split("\n") if line.startswith("## ")]

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), str(self.root.parent / name))
        return Repo(self.root.parent / name)


class FakeGitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pulls = {}
        self.requests = []
        #: A status, headers and body to give in place of the answer, by a part of the path.
        self.faults = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, number, title, commits, login="octocat", **fields):
        pull = {
            "number": number,
            "title": title,
            "body": "PRIVATE DESCRIPTION",
            "user": {"login": login},
            "merged_at": f"{DAY}T12:00:00Z",
            "merge_commit_sha": commits[-1],
        }
        for sha in commits:
            self.pulls.setdefault(sha, []).append(pull | fields)

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers.get("Authorization")))
        answer = (200, {}, json.dumps(server.pulls.get(self.path.split("/")[-2], [])))
        faults = (fault for part, fault in server.faults.items() if part in self.path)
        status, headers, body = next(faults, answer)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
