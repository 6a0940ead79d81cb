"""`adrl hook claude`, without click: it runs on every action of the agent, and always exits 0."""

import json
import os
import sys

from lifecycle.integrations.claude.events import job_for

# The limit on any input. `lifecycle.core.limits` would bring `typing` with it.
_MAX_BYTES = 5 * 1024 * 1024
_MOST_DRAINED = 20


def run_hook(args: list[str]) -> int:
    payload: dict[str, object] = {}
    folder = None
    try:
        folder = _folder_in(args)
        payload = _read_payload()
        if job := job_for(payload):
            from lifecycle.integrations.claude.respond import respond

            if reply := respond(job, payload, folder):
                print(json.dumps(reply), flush=True)
    except (Exception, KeyboardInterrupt) as error:
        _log(error, payload, folder)
    return 0


def _folder_in(args: list[str]) -> str | None:
    match [arg for arg in args if arg != "--json"]:
        case ["claude"]:
            return None
        case ["claude", "--dir", folder]:
            return folder
        case ["claude", option] if option.startswith("--dir="):
            return option.removeprefix("--dir=")
    raise _bad_input(f"Expected `adrl hook claude`, not `adrl hook {' '.join(args)}`.")


def _read_payload() -> dict[str, object]:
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
    if not isinstance(payload, dict) or not isinstance(payload.get("hook_event_name"), str):
        raise _bad_input("The input is not a JSON object with a `hook_event_name`.")
    return payload


def _bad_input(message: str) -> Exception:
    from lifecycle.core.errors import BadInput

    return BadInput("bad_hook_input", message)


def _log(error: BaseException, payload: dict[str, object], folder: str | None) -> None:
    from contextlib import suppress

    with suppress(Exception):
        from lifecycle.integrations.claude.failures import log_failure
        from lifecycle.integrations.claude.payload import place_for

        place = os.path.join(place_for(payload), folder or os.environ.get("ADRL_DIR", ""))
        log_failure(error, str(payload.get("hook_event_name", "input")), place)
