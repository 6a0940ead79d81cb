"""Importing Graphiti without the things that it does on import."""

import logging
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Final

from lifecycle.core.errors import missing_extra

_NO_DOTENV: Final = "PYTHON_DOTENV_DISABLED"


def require_graphiti() -> None:
    """Quick: it imports nothing."""
    if not all(map(find_spec, ("graphiti_core", "falkordb", "httpx"))):
        raise missing_extra("graph", "The graph")


def import_graphiti() -> None:
    require_graphiti()
    os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"
    # Graphiti loads a `.env` file, through which a cloned repository could choose an endpoint.
    was_set = _NO_DOTENV in os.environ
    os.environ.setdefault(_NO_DOTENV, "1")
    try:
        import_module("graphiti_core")
    finally:
        if not was_set:
            os.environ.pop(_NO_DOTENV, None)
    # With no handler, each failed query is printed with all of its parameters.
    for name in ("graphiti_core", "neo4j"):
        if not (logger := logging.getLogger(name)).handlers:
            logger.addHandler(logging.NullHandler())
