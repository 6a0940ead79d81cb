"""The local embedding model: where its files are, and how to run it."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput, missing_extra
from lifecycle.project.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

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
