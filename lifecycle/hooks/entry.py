"""`adrl hook HOST`, without click: it runs on every action of the agent, and always exits 0."""

import json
import os
import sys
import time

from lifecycle.hooks.dialects import HOSTS, is_answered_elsewhere, translate_event, translate_reply
from lifecycle.hooks.events import jobs_for

# The limit on any input. `lifecycle.core.limits` would bring `typing` with it.
_MAX_BYTES = 5 * 1024 * 1024
_MOST_DRAINED = 20
_NOT_AN_EVENT = "The input is not a JSON object with a `hook_event_name`."


def run_hook(args: list[str]) -> int:
    payload: dict[str, object] = {}
    folder, start, is_plugin = None, time.monotonic(), "--plugin" in args
    try:
        host, folder = _parse(args)
        event = _read_event()
        payload = translate_event(host, event)
        if not isinstance(payload.get("hook_event_name"), str):
            raise _bad_input(_NOT_AN_EVENT)
        # A host that serves as adrl's own model must not start adrl again.
        if os.environ.get("ADRL_INSIDE_MODEL") or (is_plugin and not _keeps_records(payload)):
            return 0
        if is_answered_elsewhere(host, is_plugin, event, payload):
            return 0
        reply = {}
        if jobs := jobs_for(payload):
            from lifecycle.hooks.respond import respond

            reply = respond(jobs, payload, folder, time.monotonic() - start)
        if reply := translate_reply(event, payload, reply):
            print(json.dumps(reply), flush=True)
    except (Exception, KeyboardInterrupt) as error:
        _log(error, payload, folder)
    return 0


def _keeps_records(payload: dict[str, object]) -> bool:
    """The plugin runs in every project of its user, and leaves alone those that have not begun."""
    from lifecycle.hooks.payload import workspace_for

    return workspace_for(payload).is_in_use


def _parse(args: list[str]) -> tuple[str, str | None]:
    """The host, and the ADR folder if one is named."""
    match [arg for arg in args if arg not in ("--json", "--plugin")]:
        case [host] if host in HOSTS:
            return host, None
        case [host, "--dir", folder] if host in HOSTS:
            return host, folder
        case [host, option] if host in HOSTS and option.startswith("--dir="):
            return host, option.removeprefix("--dir=")
    others = ", ".join(HOSTS[1:])
    raise _bad_input(f"Expected `adrl hook claude` (or {others}), not `{' '.join(args)}`.")


def _read_event() -> dict[str, object]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        # The host is still writing, and would report a closed pipe as our failure.
        for _ in range(_MOST_DRAINED):
            sys.stdin.buffer.read(_MAX_BYTES)
        raise _bad_input(f"The input is larger than the limit of {_MAX_BYTES // 2**20} MB.")
    if not data.strip():
        raise _bad_input("The input is empty; expected a hook's JSON on standard input.")
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _bad_input(f"The input is not valid JSON: {error}.") from None
    if not isinstance(payload, dict):
        raise _bad_input(_NOT_AN_EVENT)
    return payload


def _bad_input(message: str) -> Exception:
    from lifecycle.core.errors import BadInput

    return BadInput("bad_hook_input", message)


def _log(error: BaseException, payload: dict[str, object], folder: str | None) -> None:
    from contextlib import suppress

    with suppress(Exception):
        from lifecycle.hooks.payload import log_failure, place_for

        place = os.path.join(place_for(payload), folder or os.environ.get("ADRL_DIR", ""))
        log_failure(error, str(payload.get("hook_event_name", "input")), place)
