"""The local embedding model, and the vectors of each record's passages."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sqlite3
import time
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import numpy as np

from lifecycle.core.errors import AdrlError, BadInput, missing_extra
from lifecycle.formats.passages import Passage, passages, plain
from lifecycle.project.cache import Cache, SealedConnection
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields

DEFAULT_MODEL: Final = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER: Final = "tokenizer.json"
_WEIGHTS: Final = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_HUB_NAME: Final = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MOST_TOKENS: Final = 256
#: A hieroglyph, which gives the token that stands for whatever a vocabulary lacks.
_UNKNOWN_SIGN: Final = "\U00013000"
_LAST_LATIN: Final = "\u024f"
_FIRST_IDEOGRAPH: Final = "\u3000"

_SCHEMA: Final = (
    # `matrix` has a row of float16 for each hash in `chunks`.
    "CREATE TABLE vectors (path TEXT PRIMARY KEY, digest TEXT, chunks TEXT, matrix BLOB)",
    "CREATE INDEX vectors_digest ON vectors (path, digest)",
)
_CHUNK_CHARS: Final = 600
_MOST_PASSAGES: Final = 10


if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]


class ModelFiles(NamedTuple):
    weights: str
    tokenizer: str

    def fingerprint(self) -> str:
        """Differs between models, so that the vectors of two are never compared."""
        digest = hashlib.blake2b(digest_size=8)
        for name in self:
            with open(name, "rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(size // 2)
                digest.update(b"%d " % size + file.read(1 << 16))
        return digest.hexdigest()


def chosen_model(workspace: Workspace) -> str:
    """Never from the project's config: a cloned repository must not pick what is downloaded."""
    in_config = workspace.user_config.section("search").text("model")
    return os.environ.get("ADRL_MODEL") or in_config


def locate(name: str) -> ModelFiles:
    """The files of a folder, or of a Hugging Face model, which is downloaded once."""
    if not all(map(find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"))):
        raise missing_extra("semantic", "Search by meaning")
    folder = Path(os.path.expanduser(name)).absolute()
    # The default is never a folder, or a repository could supply one of that name.
    if name == DEFAULT_MODEL or (_HUB_NAME.fullmatch(name) and not os.path.isdir(folder)):
        return _from_hub(name)
    weights = [folder / file for file in _WEIGHTS if os.path.isfile(folder / file)]
    if not weights or not os.path.isfile(folder / _TOKENIZER):
        message = f"{name} is not a folder with {_TOKENIZER} and model.onnx."
        raise BadInput(
            "bad_model", message, f"Name such a folder, or a model like {DEFAULT_MODEL}."
        )
    return ModelFiles(str(weights[0]), str(folder / _TOKENIZER))


def _from_hub(name: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cause: object = "it has no ONNX weights"
    for is_cached in (True, False):
        for weights in _WEIGHTS:
            try:
                files = (weights, _TOKENIZER)
                return ModelFiles(
                    *(hf_hub_download(name, f, local_files_only=is_cached) for f in files)
                )
            except RemoteEntryNotFoundError:
                continue
            except Exception as error:  # The hub's client lets its transport's errors through.
                if not is_cached:
                    cause = type(error).__name__
                    break
    raise AdrlError(
        "model_unavailable",
        f"Cannot get the model {name} from Hugging Face ({cause}).",
        "Search by words still works. Retry online, or set ADRL_MODEL to a folder with the model.",
    )


class Model:
    """A sentence encoder with mean pooling. Threads may share one."""

    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Threads that spin while they wait are far slower on a busy machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            files.weights, options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer).compile()
        self._truncation = tokenizers.Truncation(_MOST_TOKENS)
        self.fingerprint = files.fingerprint()
        self.dimensions = len(self._embed_one("decision"))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""
        import numpy as np

        # One at a time: a quantised model's output depends on what else is in the batch.
        return np.stack([self._embed_one(text) for text in texts])

    def reads(self, text: str) -> bool:
        """False for a script that it has no words of. All such texts look alike to it."""
        letters = [letter for letter in text[:200] if letter.isalpha()]
        foreign = "".join(letter for letter in letters if letter > _LAST_LATIN)
        if len(foreign) * 2 <= len(letters):
            return True
        words = "".join(c if c > _LAST_LATIN else " " for c in text[:200])
        marks = self._tokens("")
        tokens = [token for token in self._tokens(words) if token not in marks]
        unknown = set(self._tokens(_UNKNOWN_SIGN)).difference(marks)
        if len(unknown) == 1 and sum(token in unknown for token in tokens) * 5 > len(tokens):
            return False
        # A token for each letter means that it only spells, unless each letter is a word.
        is_ideographic = all(_FIRST_IDEOGRAPH <= letter < "\ua000" for letter in foreign)
        return is_ideographic or len(tokens) < 0.85 * len(foreign)

    def _tokens(self, text: str) -> list[int]:
        valid = text[: _MOST_TOKENS * 16].encode(errors="replace").decode()
        return list(self._tokenizer.encode(valid, truncation=self._truncation, padding=None).ids)

    def _embed_one(self, text: str) -> Vectors:
        import numpy as np

        ids = np.array([self._tokens(text)], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        output = self._session.run(None, feed)[0][0]
        vector: Vectors = (output.mean(axis=0) if output.ndim > 1 else output).astype(np.float32)
        vector /= np.linalg.norm(vector) or 1
        return vector


@lru_cache(maxsize=2)
def load(files: ModelFiles) -> Model:
    try:
        return Model(files)
    except ImportError:
        raise missing_extra("semantic", "Search by meaning") from None
    except Exception as error:  # Neither library has a base class for its errors.
        cause = " ".join(str(error).split())[:200]
        message = f"Cannot load the model {files.weights}: {cause}"
        raise AdrlError("model_unavailable", message, "Run `adrl index --semantic`.") from None


class VectorIndex(Cache):
    def __init__(self, catalog: Catalog, model: Model) -> None:
        super().__init__(catalog.workspace.cache_dir / "vectors.db", _SCHEMA, model.fingerprint)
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

        def compare(db: SealedConnection) -> dict[str, float]:
            found = {}
            for path, matrix in db.execute("SELECT path, matrix FROM vectors"):
                if path in among and any(cosines := (self._unpack(matrix) @ wanted).tolist()):
                    # Alone, the best passage would favour long records, which have more tries.
                    found[path] = (max(cosines) + max(cosines[:2])) / 2
            return found

        return self.use(compare)

    def _embed(self, path: str, digest: str) -> None:
        texts = chunks(self._catalog.stored_fields(path), self._catalog.sections(path))
        hashes = [hashlib.blake2b(text.encode(), digest_size=8).hexdigest() for text in texts]

        def earlier(db: SealedConnection) -> dict[str, Any]:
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
        row = (path, digest, " ".join(hashes), matrix)
        self.write(lambda db: db.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", row))

    def _vector(self, text: str) -> Any:
        model = self._model
        return model.embed([text])[0] if model.reads(text) else np.zeros(model.dimensions)

    def forget_deleted(self) -> None:
        paths = json.dumps(list(self._catalog.digests()))
        sql = "DELETE FROM vectors WHERE path NOT IN (SELECT value FROM json_each(?))"
        self.write(lambda db: db.execute(sql, (paths,)))

    def _unpack(self, matrix: bytes) -> Any:
        if (
            not isinstance(matrix, bytes)
            or not matrix
            or len(matrix) % (2 * self._model.dimensions)
        ):
            raise sqlite3.DatabaseError("A row of vectors is damaged.")
        return np.frombuffer(matrix, np.float16).reshape(-1, self._model.dimensions).astype("f4")


def chunks(fields: Fields, sections: Iterable[Passage]) -> list[str]:
    """The title, a digest of the record, and its passages. Each has the title for context."""
    title = plain(fields["title"])
    gist = [plain(fields[name][:2000])[: _CHUNK_CHARS // 2] for name in ("decision", "context")]
    packed = [""]
    for passage in passages(sections, _CHUNK_CHARS):
        if len(packed[-1]) + len(passage.text) > _CHUNK_CHARS:
            packed.append("")
        packed[-1] += f" {passage.text}"
    parts = [" ".join(gist), *packed[:_MOST_PASSAGES]]
    return [title, *(f"{title}. {part.strip()}" for part in parts)]
