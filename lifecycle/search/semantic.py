"""Search by meaning: turning it on for a folder, and merging it with the ranking by words."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import write_atomically
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_SWITCH_VERSION: Final = 1
#: The best match by words gains as much as this difference in cosine.
_WORDS_WEIGHT: Final = 0.35
#: A record that shares no word with the query must be at least this close to it.
_LEAST_COSINE: Final = 0.22
#: How long a search may spend on records that have changed since they were embedded.
_CATCH_UP_SECONDS: Final = 1.5


def turn_on(catalog: Catalog, model_name: str = "") -> dict[str, Any]:
    """Embed every record that needs it. Each is stored as it is done, so a rerun resumes."""
    from lifecycle.search.vectors import DEFAULT_MODEL, chosen_model, load, locate

    workspace = catalog.workspace
    earlier = _read_switch(workspace).get("model", "")
    name = model_name or chosen_model(workspace) or earlier or DEFAULT_MODEL
    files = locate(name)
    model = load(files)
    from lifecycle.search.vectors import VectorIndex

    is_folder = name != DEFAULT_MODEL and os.path.isdir(name)
    switch = {"model": os.path.abspath(name) if is_folder else name, **files._asdict()}
    workspace.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(
        _switch(workspace), json.dumps({"version": _SWITCH_VERSION, **switch}).encode()
    )
    with VectorIndex(catalog, model) as index:
        index.forget_deleted()
        return {"model": name, "embedded": index.fill()[0]}


def turn_off(workspace: Workspace) -> None:
    _switch(workspace).unlink(missing_ok=True)
    forget_vectors(workspace)


def forget_vectors(workspace: Workspace) -> None:
    (workspace.cache_dir / "vectors.db").unlink(missing_ok=True)


def is_on(workspace: Workspace) -> bool:
    return os.path.exists(_switch(workspace))


def fused(
    catalog: Catalog, query: str, by_words: dict[str, float], allowed: Collection[str] | None
) -> dict[str, float]:
    """`by_words`, whose best score is 1, merged with closeness in meaning if that is on."""
    workspace = catalog.workspace
    if not is_on(workspace):
        return by_words
    try:
        by_meaning = _by_meaning(catalog, query, allowed)
    except AdrlError as error:
        workspace.warn(f"Searched by words alone. {error.message} {error.hint}")
        return by_words
    # A record that has no vectors yet is taken to be as close as its rank by words suggests.
    cosines = sorted(by_meaning.values(), reverse=True) or [0.0]
    leaders = sorted(by_words, key=lambda path: -by_words[path])
    assumed = {path: cosines[min(at, len(cosines) - 1)] for at, path in enumerate(leaders)}
    close = {
        p: cosine for p, cosine in by_meaning.items() if cosine >= _LEAST_COSINE or p in assumed
    }
    return {
        path: max(cosine, 0) + _WORDS_WEIGHT * by_words.get(path, 0)
        for path, cosine in (assumed | close).items()
    }


def _by_meaning(catalog: Catalog, query: str, allowed: Collection[str] | None) -> dict[str, float]:
    from lifecycle.search.vectors import ModelFiles, load

    switch = _read_switch(catalog.workspace)
    if not switch:
        message = "The choice of model is damaged, or another version of adrl made it."
        raise AdrlError("model_unavailable", message, "Run `adrl index --semantic`.")
    model = load(ModelFiles(switch["weights"], switch["tokenizer"]))
    from lifecycle.search.vectors import VectorIndex

    with VectorIndex(catalog, model) as index:
        _, lagging = index.fill(_CATCH_UP_SECONDS)
        if lagging:
            catalog.workspace.warn(
                f"{len(lagging):,} record(s) were searched by words alone."
                " `adrl index --semantic` embeds them."
            )
        candidates = set(catalog.digests() if allowed is None else allowed)
        return index.similarities(query, candidates.difference(lagging))


def _switch(workspace: Workspace) -> Path:
    return workspace.cache_dir / "semantic.json"


def _read_switch(workspace: Workspace) -> dict[str, str]:
    from lifecycle.search.vectors import ModelFiles

    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_switch(workspace).read_bytes())
        if stored["version"] == _SWITCH_VERSION:
            return {name: str(stored[name]) for name in ("model", *ModelFiles._fields)}
    return {}
