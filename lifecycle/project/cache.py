"""A SQLite file derived from the records. If damaged it is rebuilt, or else kept in memory."""

import os
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, Final, Self, TypeVar, cast

from lifecycle.project.cache_seal import Damaged, SealedConnection
from lifecycle.project.time_limit import time_limit

Result = TypeVar("Result")

_BUSY_SECONDS: Final = 20
#: Under a time limit: the shortest wait for another process, and the largest file that is copied
#: into memory because it cannot be written.
_LEAST_BUSY_SECONDS: Final = 0.05
_MOST_COPIED_BYTES: Final = 20 * 2**20
_READ_ONLY: Final = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_READONLY_DIRECTORY)
_WRITES: Final = ("INSERT", "REPLACE", "UPDATE", "DELETE")


class _Outdated(sqlite3.DatabaseError):
    """Another version of adrl made the file."""


class Cache(ABC):
    """For one thread. Subclasses give the schema and say how to catch up with the source."""

    def __init__(self, file: Path, version: int, schema: Sequence[str]) -> None:
        self._file: Path | None = file
        self._version = version & 0x7FFFFFFF or 1
        self._schema = schema
        self._db: SealedConnection | None = None
        #: A file that could not be written, from which the copy in memory starts.
        self._seed: Path | None = None
        self._is_fresh = False
        self._was_rebuilt = False

    @abstractmethod
    def _catch_up(self, db: sqlite3.Connection) -> None: ...

    def fall_short(self) -> None:
        """There was no time to catch up, so answers come from what is stored."""
        time_limit().fall_short()

    def refresh(self) -> None:
        """Catch up now. The first query does so by itself; later ones do not."""
        self._is_fresh = False
        self.ensure_fresh()

    def ensure_fresh(self) -> None:
        """Catch up, unless a query already has."""
        self.use(lambda db: None)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        def run(db: sqlite3.Connection) -> list[Any]:
            if db.in_transaction or not sql.lstrip().upper().startswith(_WRITES):
                return db.execute(sql, parameters).fetchall()
            with writing(db):
                return db.execute(sql, parameters).fetchall()

        return self.use(run)

    def use(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        while True:
            try:
                db = self._db or self._connect()
                if not self._is_fresh:
                    self._catch_up_in_time(db)
                    self._is_fresh = True
                result = action(db)
                db.seal_stray_writes()
                return result
            except sqlite3.DatabaseError as error:
                if self._file is None:
                    raise
                code = getattr(error, "sqlite_errorcode", 0)
                if code in _READ_ONLY:
                    self._seed = self._file
                self.discard(busy=code == sqlite3.SQLITE_BUSY or self._seed is not None)

    def _catch_up_in_time(self, db: sqlite3.Connection) -> None:
        """Under a time limit, a file that cannot be written now is used as it is."""
        try:
            self._catch_up(db)
        except sqlite3.OperationalError as error:
            code = getattr(error, "sqlite_errorcode", 0)
            is_slow_to_copy = code in _READ_ONLY and _size_of(db) > _MOST_COPIED_BYTES
            if not (time_limit().is_set and (code == sqlite3.SQLITE_BUSY or is_slow_to_copy)):
                raise
            self.fall_short()

    def discard(self, *, busy: bool = False) -> None:
        """Distrust what is stored: delete the file the first time, and leave it the next."""
        self.close()
        if self._file and not busy and not self._was_rebuilt:
            for suffix in ("", "-journal"):
                with suppress(OSError):
                    Path(f"{self._file}{suffix}").unlink()
            self._was_rebuilt = True
        else:
            self._file = None

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._is_fresh = None, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self) -> SealedConnection:
        if self._file:
            with suppress(OSError):
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = self._db = _open(self._file)
        if seed := self._seed:
            self._seed = None
            with suppress(sqlite3.DatabaseError), closing(_open(seed)) as stored:
                if _version_of(stored) == self._version:
                    stored.backup(db)
        if _version_of(db) == 0:
            with writing(db):
                if _version_of(db) == 0:
                    for statement in self._schema:
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {self._version}")
        if _version_of(db) != self._version:
            raise _Outdated
        return db


def _open(file: Path | None) -> SealedConnection:
    seconds = time_limit().wait(_BUSY_SECONDS, _LEAST_BUSY_SECONDS)
    db = sqlite3.connect(
        file or ":memory:", timeout=seconds, isolation_level=None, factory=SealedConnection
    )
    db.file = file
    try:
        db.execute("PRAGMA synchronous = OFF")
        # The seal needs the file untouched until a commit, and then holding all that it covers.
        db.execute("PRAGMA cache_spill = OFF")
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN")
        with db:
            db.verify()
    except BaseException as error:
        db.close()
        # SQLite's own message may quote the damaged bytes, and a damaged size may be huge.
        if isinstance(error, UnicodeError | MemoryError):
            raise Damaged from error
        raise
    return db


@cache
def code_version(*sources: str) -> int:
    """A checksum of the code that fills a cache, so that an upgrade never trusts old rows.

    Each source is a path relative to the `lifecycle` package. Its name may hold one `*`.
    """
    # Every read pays for this, and `pathlib` would make it four times as slow.
    package = os.path.dirname(os.path.dirname(__file__))
    checksum = 0
    for source in sources:
        folder, name = os.path.split(f"{package}/{source}")
        start, star, end = name.partition("*")
        for each in sorted(os.listdir(folder)) if star else [name]:
            if each.startswith(start) and each.endswith(end):
                with open(f"{folder}/{each}", "rb", buffering=0) as file:
                    checksum = zlib.crc32(file.read(), checksum)
    return checksum


def _size_of(db: sqlite3.Connection) -> int:
    return cast(SealedConnection, db).size()


def _version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def writing(db: sqlite3.Connection) -> AbstractContextManager[None]:
    """One transaction on a cache's connection."""
    return cast(SealedConnection, db).transaction()
