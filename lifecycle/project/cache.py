"""A SQLite file derived from the records. When it fails it is rebuilt, or else kept in memory."""

import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Final, Self, TypeVar

Result = TypeVar("Result")

_BUSY_SECONDS: Final = 20


class _Outdated(sqlite3.DatabaseError):
    """Another version of adrl made the file."""


class Cache(ABC):
    """For one thread. Subclasses give the schema and say how to catch up with the source."""

    def __init__(self, file: Path, version: int, schema: Sequence[str]) -> None:
        self._file: Path | None = file
        self._version = version & 0x7FFFFFFF or 1
        self._schema = schema
        self._db: sqlite3.Connection | None = None
        self._is_fresh = False
        self._was_rebuilt = False

    @abstractmethod
    def _catch_up(self, db: sqlite3.Connection) -> None: ...

    def refresh(self) -> None:
        """Catch up now. The first query does so by itself; later ones do not."""
        self._is_fresh = False
        self.ensure_fresh()

    def ensure_fresh(self) -> None:
        """Catch up, unless a query already has."""
        self.use(lambda db: None)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return self.use(lambda db: db.execute(sql, parameters).fetchall())

    def use(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        while True:
            try:
                db = self._db or self._connect()
                if not self._is_fresh:
                    self._catch_up(db)
                    self._is_fresh = True
                return action(db)
            except sqlite3.DatabaseError as error:
                if self._file is None:
                    raise
                self.discard(busy=getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY)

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

    def _connect(self) -> sqlite3.Connection:
        if self._file:
            with suppress(OSError):
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = self._db = sqlite3.connect(
            self._file or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None
        )
        db.execute("PRAGMA synchronous = OFF")
        if _version_of(db) == 0:
            with writing(db):
                if _version_of(db) == 0:
                    for statement in self._schema:
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {self._version}")
        if _version_of(db) != self._version:
            raise _Outdated
        return db


@cache
def code_version(*sources: str) -> int:
    """A checksum of the code that fills a cache, so that an upgrade never trusts old rows.

    Each source is a path or a glob, relative to the `lifecycle` package.
    """
    package = Path(__file__).parents[1]
    checksum = 0
    for source in sources:
        for file in sorted(package.glob(source)) if "*" in source else [package / source]:
            checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum


def _version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
