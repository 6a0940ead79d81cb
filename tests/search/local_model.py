"""The real embedding model, where this machine already has it."""

import os
from pathlib import Path

import pytest

from lifecycle.search.vectors import DEFAULT_MODEL


def model_folder():
    hub = pytest.importorskip("huggingface_hub", reason="the `semantic` extra is not installed")
    if folder := os.environ.get("ADRL_TEST_MODEL"):
        return Path(folder)
    tokenizer = hub.try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json")
    if not isinstance(tokenizer, str):
        pytest.skip("no embedding model: source .ci/setup.d/graph.sh")
    return Path(tokenizer).parent
