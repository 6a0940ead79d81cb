"""Draws Mermaid diagrams as SVG, in a child process that is killed if one takes too long.

The renderer is native code, so `time_limit` could not interrupt it, nor survive its crash.
"""

import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import Final

from lifecycle.site.finishing import Unavailable

#: Mermaid's own limit.
LONGEST: Final = 50_000
_SECONDS: Final = 10.0
_WORKER: Final = """
import json, sys, mmdr
for line in sys.stdin:
    try:
        answer = [mmdr.render(json.loads(line)).svg(), ""]
    except Exception as error:
        answer = ["", str(error)]
    print(json.dumps(answer), flush=True)
"""
_ROOT: Final = re.compile(r"<svg\b[^>]*>")
_VIEW_BOX: Final = re.compile(r'viewBox="\S+ \S+ ([\d.]+) ([\d.]+)"')
_SIZE: Final = re.compile(r' (?:width|height|style)="[^"]*"')


class Mermaid:
    """Close it when the last diagram is drawn."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None

    def svg(self, source: str) -> str:
        """Raises Unavailable with the reason."""
        if len(source) > LONGEST:
            raise Unavailable(f"is longer than {LONGEST:,} characters")
        if not find_spec("mmdr"):
            raise Unavailable("needs the package mmdr, which the `site` extra has")
        svg, fault = self._ask(source)
        if fault or not (root := _ROOT.search(svg)):
            raise Unavailable(f"cannot be drawn: {fault.strip().partition(chr(10))[0][:200]}")
        if not (size := _VIEW_BOX.search(root[0])):
            return svg
        # With no size of its own, an image would be stretched to the column's width.
        sized = f'<svg width="{size[1]}" height="{size[2]}"{_SIZE.sub("", root[0][4:])}'
        return svg[: root.start()] + sized + svg[root.end() :]

    def close(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.kill()
            with suppress(OSError):
                worker.communicate()

    def _ask(self, source: str) -> tuple[str, str]:
        # -P keeps the repository off the import path.
        command = [sys.executable, "-P", "-c", _WORKER]
        worker = self._worker = self._worker or subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert worker.stdin and worker.stdout
        timer = threading.Timer(_SECONDS, worker.kill)
        timer.start()
        try:
            worker.stdin.write(f"{json.dumps(source)}\n".encode())
            worker.stdin.flush()
            svg, fault = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self.close()
            return "", "the renderer failed, or took too long"
        finally:
            timer.cancel()
        return svg, fault
