"""What an agent's command printed: its last words, and what its host says they cost."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from pydantic import BaseModel, Field

from lifecycle.core.errors import BadInput
from lifecycle.core.validation import validated
from lifecycle.planning.results import Json
from lifecycle.text.encoding import decode

_ACTIONS: Final = re.compile(r'"actions"\s*:\s*\[')
_MOST_OPENINGS: Final = 50
# Claude Code leaves cached tokens out of the input count. Codex does not, and names them otherwise.
_TOKEN_COUNTS: Final = (
    *("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
    *("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"),
)
#: What `codex exec` ends its standard error with, when it is run without --json.
_TOKENS_USED: Final = re.compile(r"^tokens used:?\s+(\d[\d,]{0,20})\s*$", re.MULTILINE)


class Usage(BaseModel):
    tokens: int = Field(default=0, ge=0)
    cost: float = Field(default=0, ge=0, allow_inf_nan=False)


class Printed:
    """Reads plain text, Claude Code's `json` and `stream-json`, and `codex exec --json`."""

    def __init__(self, output: bytes, errors: str = "") -> None:
        try:
            self.text = decode(output, "The output").text
        except BadInput:
            self.text = output.decode(errors="replace")
        self._reported: Json = {}
        #: The tool calls that the host did not permit.
        self.denied: list[str] = []
        if used := _TOKENS_USED.findall(errors):
            self._reported["tokens"] = int(used[-1].replace(",", ""))
        for event in list(_events(self.text)):
            # What is not laid out as the host's events are is the agent's own text.
            with suppress(KeyError, TypeError, AttributeError):
                self._read(event)
        #: The last object with `actions`, and the text before it.
        self.reply, self.prose = _last_reply(self.text)

    @property
    def usage(self) -> Usage:
        """The host's figures, else the agent's own. A reply that is refused is paid for too."""
        for values in (self._reported, self.reply.get("usage")):
            with suppress(BadInput):
                if values:
                    return validated(Usage, values, "usage")
        return Usage()

    def _read(self, event: Json) -> None:
        kind = event.get("type")
        if "actions" in event:
            return
        if kind == "result" or (kind is None and isinstance(event.get("result"), str)):
            self.text = str(event.get("result", ""))
            # By model, since `usage` leaves out subagents.
            counts = (event.get("modelUsage") or {"": event.get("usage", {})}).values()
            cost = event.get("total_cost_usd", 0)
            self._reported = {"tokens": sum(map(_tokens, counts)), "cost": cost}
            self.denied = [
                f"{call['tool_name']} {call['tool_input'].get('command', '')}".rstrip()
                for call in event.get("permission_denials", ())
            ]
        elif kind == "item.completed" and event["item"]["type"] == "agent_message":
            self.text = str(event["item"]["text"])
        elif kind == "turn.failed":
            self.text = str(event["error"]["message"])
        elif kind == "turn.completed":
            self._reported = {"tokens": _tokens(event["usage"])}


def _tokens(usage: Json) -> int:
    return sum(usage.get(name) or 0 for name in _TOKEN_COUNTS)


def _events(text: str) -> Iterator[Json]:
    """From one JSON value, or one on each line. Claude Code's `verbose` setting gives an array."""
    whole = _parsed(text)
    lines = (line for line in text.split("\n") if line.startswith(("{", "[")))
    for value in [whole] if whole else map(_parsed, lines):
        yield from (
            v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)
        )


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _last_reply(text: str) -> tuple[Json, str]:
    """Only the last counts: an earlier one is a draft, or a quotation."""
    start = mark = max((found.start() for found in _ACTIONS.finditer(text)), default=0)
    for _ in range(_MOST_OPENINGS):
        start = text.rfind("{", 0, start)
        if start < 0:
            break
        with suppress(ValueError, RecursionError):
            values, end = json.JSONDecoder().raw_decode(text, start)
            if end > mark and "actions" in values:
                return values, text[:start].strip().removesuffix("```json").strip()
    return {}, text.strip()
