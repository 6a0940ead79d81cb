"""An OpenAI-compatible server on loopback that plays a script of good and bad responses."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from detectors.llm import LLMSettings


def respond(status, body, headers=None):
    def play(handler):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        handler.send_response(status)
        sent = {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}
        for name, value in sent.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return play


def completion(content, *, finish_reason="stop", refusal=None, tokens=100):
    text = json.dumps(content) if isinstance(content, dict) else content
    message = {"role": "assistant", "content": text, "refusal": refusal}
    usage = {"usage": {"total_tokens": tokens}} if tokens else {}
    return respond(
        200, {"choices": [{"message": message, "finish_reason": finish_reason}], **usage}
    )


def failure(status, message="it went wrong", retry_after="0"):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return respond(status, {"error": {"message": message}}, headers)


def hang(handler):
    handler.server.closing.wait()


def hang_up(handler):
    handler.connection.close()


def trickle(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "1000000")
    handler.end_headers()
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.arrivals.append(time.monotonic())
        server.authorization = self.headers["Authorization"]
        step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        # The client may have given up and gone.
        with contextlib.suppress(OSError):
            step(self)

    def log_message(self, *_):
        pass


class LoopbackServer(ThreadingHTTPServer):
    """The last step of the script repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = [failure(400, "nothing was scripted")]
        self.requests = []
        self.arrivals = []
        self.authorization = None
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def plays(self, *script):
        self.script = list(script)

    def settings(self, **changes):
        return LLMSettings("test-model", self.url)._replace(**changes)
