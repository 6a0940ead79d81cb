"""Keeps validated replies, so that the same request is paid for once."""

import contextlib
import json
import os
from pathlib import Path

# The folder's name is the format version: a later format gets a new folder.
_FOLDER = "llm-replies-v1"


class ReplyCache:
    """One file for each reply under `cache_dir`, or memory alone without one.

    A cache that cannot be read or written is only a miss.
    """

    def __init__(self, cache_dir: Path | None) -> None:
        self._folder = None if cache_dir is None else Path(cache_dir) / _FOLDER
        self._memory: dict[str, str] = {}

    @staticmethod
    def key(*request: object) -> str:
        import hashlib

        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()

    def get(self, key: str) -> str | None:
        if key not in self._memory and self._folder is not None:
            with contextlib.suppress(OSError, UnicodeError):
                return (self._folder / f"{key}.json").read_text(encoding="utf-8")
        return self._memory.get(key)

    def put(self, key: str, reply: str) -> None:
        self._memory[key] = reply
        if self._folder is None:
            return
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._folder / f"{key}.{os.urandom(4).hex()}.tmp"
            draft.write_text(reply, encoding="utf-8")
            draft.replace(self._folder / f"{key}.json")
