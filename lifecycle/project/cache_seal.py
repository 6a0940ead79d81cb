"""A seal in a SQLite cache's header, which shows any change that adrl did not make.

SQLite itself reads a cut or overwritten page as data, or as no rows. A small file is sealed with a
checksum. A large one would be slow to read whole, so its seal is the modification time that adrl
gives it after each write. Either is stored by the transaction that it covers.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

#: Checking this much takes about a millisecond.
MAX_CHECKSUMMED_BYTES: Final = 2**20


class Damaged(sqlite3.DatabaseError):
    """The file is not as adrl left it."""


class SealedConnection(sqlite3.Connection):
    """Reads and writes the file only through SQLite: closing a second handle drops its locks."""

    #: None for a database in memory, which needs no seal.
    file: Path | None = None
    _sealed_changes = 0
    _needs_sync = False

    def verify(self) -> None:
        """Call it within a transaction, so that no writer is midway."""
        seal = self._number("application_id")
        if self.file is None or not self._number("schema_version") | seal:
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
    def transaction(self, *, verify: bool = True) -> Iterator[None]:
        """Checked before, so that damage is never sealed in, and sealed after."""
        self.execute("BEGIN IMMEDIATE")
        try:
            with self:
                if verify:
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
            self._sealed_changes = self.total_changes
            self.execute("PRAGMA locking_mode = NORMAL")
            self._number("schema_version")  # The lock goes at the next read.

    def seal_stray_writes(self) -> None:
        if self.total_changes != self._sealed_changes and not self.in_transaction:
            with self.transaction(verify=False):
                pass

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
        return self._number("page_count") * self._number("page_size")

    def _number(self, pragma: str) -> int:
        return int(self.execute(f"PRAGMA {pragma}").fetchone()[0])
