"""A model that follows a script, and keeps every request that a host sends it."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import NamedTuple

from tests.hosts.wire_formats import stream_for


class Call(NamedTuple):
    """A tool call. `input` is a dict, or a string for a tool that takes free text."""

    tool: str
    input: dict | str
    #: Codex groups the tools of an MCP server.
    namespace: str = ""


class Request(NamedTuple):
    body: dict

    @property
    def text(self):
        """All that the model would read, apart from the tools' definitions."""
        return "\n".join(_strings({k: v for k, v in self.body.items() if k != "tools"}))

    @property
    def tools(self):
        """The tools' definitions, as one text."""
        return json.dumps(self.body.get("tools"))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ScriptedModel(ThreadingHTTPServer):
    """Each step answers one request: a text, a `Call`, a list of those, or a function that makes
    one from the `Request`. After the last step, the answer is "Done.".
    """

    def __init__(self, listener, steps):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        #: `requests[n]` is what step `n` answered, so it holds the result of step `n - 1`.
        self.requests = []
        self._steps = iter(steps)
        self._turn = Lock()

    def answer(self, request):
        # Hosts also ask for titles and summaries, and offer no tools when they do.
        if not request.body.get("tools"):
            return ["Untitled"]
        with self._turn:
            self.requests.append(request)
            step = next(self._steps, "Done.")
            step = step(request) if callable(step) else step
        return step if isinstance(step, list) else [step]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not (stream := stream_for(self.path)):
            self.send_error(404)
            return
        request = Request(json.loads(body))
        events = stream(self.server.answer(request), request.body.get("model"))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        return
