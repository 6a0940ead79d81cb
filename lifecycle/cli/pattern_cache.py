"""Keeps compiled regular expressions between runs, as Python keeps bytecode.

Compiling them is a fifth of a write's time. This leans on the inside of CPython's `re`, so it is
used only by the `adrl` program, and only on versions whose inside is known.
"""

import marshal
import os
import re
import sys
import zlib

from lifecycle.project.user_folders import cache_folder

_KNOWN_VERSIONS = ((3, 11), (3, 12), (3, 13), (3, 14))
#: Past this many, most belong to earlier versions of adrl, and the file is started again.
_MOST = 3000


class PatternCache:
    def __init__(self) -> None:
        name = f"patterns-{zlib.crc32(sys.version.encode()):08x}"
        self._file = os.path.join(cache_folder(), name)
        #: The arguments of `_sre.compile`, by pattern and flags.
        self._stored: dict[tuple[object, int], bytes] | None = None
        self._has_news = False

    def install(self) -> None:
        if sys.implementation.name == "cpython" and sys.version_info[:2] in _KNOWN_VERSIONS:
            self._compiler = vars(re)["_compiler"]
            self._usual, self._compiler.compile = self._compiler.compile, self._compile

    def save(self) -> None:
        if not self._has_news:
            return
        body, temporary = marshal.dumps(self._stored), f"{self._file}.{os.getpid()}"
        try:
            os.makedirs(os.path.dirname(self._file), 0o700, exist_ok=True)
            with open(temporary, "wb") as file:
                file.write(zlib.crc32(body).to_bytes(4) + body)
            os.replace(temporary, self._file)
        except OSError:
            pass

    def _compile(self, pattern: object, flags: int = 0) -> object:
        if self._stored is None:
            self._stored = self._load()
        compiler, key = self._compiler, (pattern, int(flags))
        if not isinstance(pattern, str) or (key not in self._stored and not _is_fixed(pattern)):
            return self._usual(pattern, flags)
        if key not in self._stored:
            parsed = compiler._parser.parse(pattern, flags)
            code, state = list(map(int, compiler._code(parsed, flags))), parsed.state
            names = {index: name for name, index in state.groupdict.items()}
            groups = (state.groups - 1, state.groupdict, tuple(map(names.get, range(state.groups))))
            self._stored[key] = marshal.dumps((int(flags | state.flags), code, *groups))
            self._has_news = True
        return compiler._sre.compile(pattern, *marshal.loads(self._stored[key]))

    def _load(self) -> dict[tuple[object, int], bytes]:
        try:
            with open(self._file, "rb") as file:
                checksum, body = file.read(4), file.read()
        except OSError:
            return {}
        stored = marshal.loads(body) if body and zlib.crc32(body).to_bytes(4) == checksum else {}
        return stored if len(stored) < _MOST else {}


def _is_fixed(pattern: str) -> bool:
    """Whether it is part of the program. One that is made from users' text must not be stored."""
    frame = sys._getframe(2)
    while frame.f_globals.get("__name__") == "re" and frame.f_back:
        frame = frame.f_back
    constants = (*frame.f_code.co_consts, *frame.f_globals.values())
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    is_importing = frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] != "__main__"
    return is_importing or any(value is pattern for value in constants)
