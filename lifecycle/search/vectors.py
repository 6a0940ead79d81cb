"""Embeddings of each record's passages. Filling them is slow, so it is done only when asked."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Collection
from typing import Any, Final

import numpy as np

from lifecycle.project.cache import Cache, code_version
from lifecycle.records.catalog import Catalog
from lifecycle.records.schema import reader_version
from lifecycle.records.views import Fields
from lifecycle.search.embedding_model import Model
from lifecycle.text.passages import passages, plain

_SCHEMA: Final = (
    # `matrix` has a row of float16 for each hash in `chunks`.
    "CREATE TABLE vectors (path TEXT PRIMARY KEY, digest TEXT, chunks TEXT, matrix BLOB)",
    "CREATE INDEX vectors_digest ON vectors (path, digest)",
)
_CHUNK_CHARS: Final = 600
_MOST_PASSAGES: Final = 10
_MOST_CHARS_READ: Final = 100_000


class VectorIndex(Cache):
    def __init__(self, catalog: Catalog, model: Model) -> None:
        code = reader_version() ^ code_version("search/vectors.py", "search/embedding_model.py")
        version = code ^ int(model.fingerprint, 16)
        super().__init__(catalog.workspace.cache_dir / "vectors.db", version, _SCHEMA)
        self._catalog = catalog
        self._model = model

    def lagging(self) -> list[str]:
        """The records that have no vectors for their present text."""
        known = dict(self.query("SELECT path, digest FROM vectors"))
        return sorted(path for path, _ in self._catalog.digests().items() - known.items())

    def fill(self, seconds: float = float("inf")) -> tuple[int, list[str]]:
        """Embed for at most this long. Gives how many records were done, and those left."""
        waiting, digests = self.lagging(), self._catalog.digests()
        deadline = time.monotonic() + seconds
        for done, path in enumerate(waiting):
            if time.monotonic() >= deadline:
                self._catalog.workspace.progress("Embedding", len(waiting), len(waiting))
                return done, waiting[done:]
            self._embed(path, digests[path])
            self._catalog.workspace.progress("Embedding", done + 1, len(waiting))
        return len(waiting), []

    def similarities(self, query: str, among: Collection[str]) -> dict[str, float]:
        """For each of these records, how close in meaning it is to the query, up to 1.

        Left out are the records that the model cannot read, and all if it cannot read the query.
        """
        if not self._model.reads(query):
            return {}
        wanted = self._model.embed([query])[0]

        def compare(db: sqlite3.Connection) -> dict[str, float]:
            found = {}
            for path, matrix in db.execute("SELECT path, matrix FROM vectors"):
                if path in among and any(cosines := (self._unpack(matrix) @ wanted).tolist()):
                    # Alone, the best passage would favour long records, which have more tries.
                    found[path] = (max(cosines) + max(cosines[:2])) / 2
            return found

        return self.use(compare)

    def _catch_up(self, db: sqlite3.Connection) -> None:
        """Nothing: `fill` does it, within the time that its caller has."""

    def _embed(self, path: str, digest: str) -> None:
        texts = chunks(self._catalog.stored_fields(path), self._catalog.text(path))
        hashes = [hashlib.blake2b(text.encode(), digest_size=8).hexdigest() for text in texts]

        def earlier(db: sqlite3.Connection) -> dict[str, Any]:
            rows = db.execute("SELECT chunks, matrix FROM vectors WHERE path = ?", (path,))
            return {
                name: vector
                for names, matrix in rows
                for name, vector in zip(names.split(), self._unpack(matrix), strict=False)
            }

        kept = self.use(earlier)
        rows = [
            kept[name] if name in kept else self._vector(text)
            for name, text in zip(hashes, texts, strict=True)
        ]
        matrix = np.stack(rows).astype(np.float16).tobytes()
        self.query(
            "REPLACE INTO vectors VALUES (?, ?, ?, ?)", path, digest, " ".join(hashes), matrix
        )

    def _vector(self, text: str) -> Any:
        model = self._model
        return model.embed([text])[0] if model.reads(text) else np.zeros(model.dimensions)

    def forget_deleted(self) -> None:
        paths = json.dumps(list(self._catalog.digests()))
        self.query("DELETE FROM vectors WHERE path NOT IN (SELECT value FROM json_each(?))", paths)

    def _unpack(self, matrix: bytes) -> Any:
        if (
            not isinstance(matrix, bytes)
            or not matrix
            or len(matrix) % (2 * self._model.dimensions)
        ):
            raise sqlite3.DatabaseError("A row of vectors is damaged.")
        return np.frombuffer(matrix, np.float16).reshape(-1, self._model.dimensions).astype("f4")


def chunks(fields: Fields, text: str) -> list[str]:
    """The title, a digest of the record, and its passages. Each has the title for context."""
    title = plain(fields["title"])
    gist = [plain(fields[name][:2000])[: _CHUNK_CHARS // 2] for name in ("decision", "context")]
    packed = [""]
    for passage in passages(text[:_MOST_CHARS_READ], _CHUNK_CHARS):
        if len(packed[-1]) + len(passage.text) > _CHUNK_CHARS:
            packed.append("")
        packed[-1] += f" {passage.text}"
    parts = [" ".join(gist), *packed[:_MOST_PASSAGES]]
    return [title, *(f"{title}. {part.strip()}" for part in parts)]
