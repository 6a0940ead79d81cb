"""Sizes past which input is refused quickly."""

from typing import Final

MAX_BYTES: Final = 5 * 1024 * 1024
MAX_TITLE_CHARS: Final = 1_000
MAX_YAML_NODES: Final = 100_000
MAX_YAML_DEPTH: Final = 50
