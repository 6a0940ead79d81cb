"""A SQLite file that is derived from other files. If damaged it is rebuilt, or kept in memory.

SQLite itself reads a cut or overwritten page as data, or as no rows, so each file carries a seal
that shows any change which adrl did not make. A small file's is a checksum. A large one would be
slow to read whole, so its seal is the modification time that adrl gives it after each write.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Final, Self, TypeVar

from lifecycle.project.time_limit import TooSlow, is_time_limited
from lifecycle.version import __version__

Result = TypeVar("Result")

#: Raise it when a change to the code changes what any cache would hold.
CONTENT_VERSION: Final = 5
#: Checking this much takes a few milliseconds.
MAX_CHECKSUMMED_BYTES: Final = 4 * 2**20
_BATCH: Final = 50
_BUSY_SECONDS: Final = 20
_BUSY_SECONDS_IN_HOOK: Final = 0.1
_READ_ONLY: Final = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_READONLY_DIRECTORY)


class Damaged(sqlite3.DatabaseError):
    """The file is not as this version of adrl left it."""


class SealedConnection(sqlite3.Connection):
    """Reads and writes the file only through SQLite: closing a second handle drops its locks."""

    #: None for a database in memory, which needs no seal.
    file: Path | None = None
    _needs_sync = False

    def verify(self) -> None:
        """Call it within a transaction, so that no writer is midway."""
        seal = self.number("application_id")
        if self.file is None or not self.number("schema_version") | seal:
            return
        try:
            found = self.file.stat()
        except OSError:
            raise Damaged from None
        if found.st_size != self.size():
            raise Damaged
        if seal != (self._checksum() if self._is_small() else found.st_mtime_ns / 10**9):
            raise Damaged

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Checked before, so that damage is never sealed in, and sealed after."""
        self.execute("BEGIN IMMEDIATE")
        try:
            with self:
                self.verify()
                yield
                # Keeps readers out from the commit until the file has its time.
                self.execute("PRAGMA locking_mode = EXCLUSIVE")
                stamp = self._seal()
            if stamp and self.file:
                self._needs_sync = True
                with suppress(OSError):
                    os.utime(self.file, (stamp, stamp))
        finally:
            self.execute("PRAGMA locking_mode = NORMAL")
            self.number("schema_version")  # The lock goes at the next read.

    def index_in_batches(
        self, items: Sequence[Any], store: Callable[[Any], None], progress: Callable[..., None]
    ) -> None:
        """Commits as it goes, so that an indexing which is cut short keeps what it did."""
        for start in range(0, len(items), _BATCH):
            with self.transaction():
                for item in items[start : start + _BATCH]:
                    store(item)
            if len(items) > _BATCH:
                progress("Indexing", min(start + _BATCH, len(items)), len(items))

    def close(self) -> None:
        if self._needs_sync:
            # A power cut could keep a large file's time and lose its pages.
            with suppress(sqlite3.Error):
                self.execute("PRAGMA synchronous = NORMAL")
                with self.transaction():
                    pass
        super().close()

    def _seal(self) -> int | None:
        """The time that the file must be given, if that is its seal."""
        if self.file is None:
            return None
        # Makes full-text tables write out what they hold back until the commit.
        self.execute("SAVEPOINT seal")
        self.execute("RELEASE seal")
        # In the past, so that no other write has it, and even, since FAT keeps no odd seconds.
        stamp = None if self._is_small() else (int(time.time()) - 2) & 0x7FFFFFFE
        self.execute(f"PRAGMA application_id = {stamp or self._checksum()}")
        return stamp

    def _is_small(self) -> bool:
        return self.size() <= MAX_CHECKSUMMED_BYTES and hasattr(self, "serialize")

    def _checksum(self) -> int:
        data = memoryview(self.serialize())
        # Leaves out the header's counters, which the commit changes, and the seal itself.
        header = b"".join((data[:24], data[32:40], data[44:68]))
        return zlib.crc32(data[100:], zlib.crc32(header)) & 0x7FFFFFFF

    def size(self) -> int:
        return self.number("page_count") * self.number("page_size")

    def number(self, pragma: str) -> int:
        return int(self.execute(f"PRAGMA {pragma}").fetchone()[0])


class Cache:
    """For one thread. Subclasses give the schema, and may say how to catch up with the source."""

    def __init__(self, file: Path, schema: Sequence[str], depends_on: object = "") -> None:
        """The file starts afresh when the text of `depends_on` changes."""
        made_by = ascii((__version__, CONTENT_VERSION, schema, depends_on))
        self._version = zlib.crc32(made_by.encode()) & 0x7FFFFFFF or 1
        self._file: Path | None = file
        self._schema = schema
        self._db: SealedConnection | None = None
        #: A file that could not be written, from which the copy in memory starts.
        self._seed: Path | None = None
        self._is_fresh = False
        self._was_rebuilt = False

    def _catch_up(self, db: SealedConnection) -> None:
        """Called before the first query."""

    def refresh(self) -> None:
        """Catch up now. The first query does so by itself; later ones do not."""
        self._is_fresh = False
        self.use(lambda db: None)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return self.use(lambda db: db.execute(sql, parameters).fetchall())

    def write(self, change: Callable[[SealedConnection], object]) -> None:
        def in_transaction(db: SealedConnection) -> None:
            with db.transaction():
                change(db)

        self.use(in_transaction)

    def use(self, action: Callable[[SealedConnection], Result]) -> Result:
        """Run the action, and again on a new database if this one turns out to be unusable."""
        while True:
            try:
                db = self._db or self._connect()
                if not self._is_fresh:
                    self._catch_up(db)
                    self._is_fresh = True
                return action(db)
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0)
                if code == sqlite3.SQLITE_BUSY and is_time_limited():
                    raise TooSlow from None
                if self._file is None:
                    raise
                if code in _READ_ONLY:
                    self._seed = self._file
                self.discard(busy=code == sqlite3.SQLITE_BUSY or self._seed is not None)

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
                if stored.number("user_version") == self._version:
                    stored.backup(db)
        if db.number("user_version") == 0:
            with db.transaction():
                if db.number("user_version") == 0:
                    for statement in self._schema:
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {self._version}")
        if db.number("user_version") != self._version:
            raise Damaged
        return db


def _open(file: Path | None) -> SealedConnection:
    # SQLite waits in C, where a time limit cannot stop it.
    seconds = _BUSY_SECONDS_IN_HOOK if is_time_limited() else _BUSY_SECONDS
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
