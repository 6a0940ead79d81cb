"""The `[site]` table of the config, and the addresses that it gives."""

import re
from typing import Final, NamedTuple, Self
from urllib.parse import quote

from lifecycle.project.config import Config
from lifecycle.project.workspace import Workspace

_PLACEHOLDER: Final = re.compile(r"\{(\w*)\}")
_WEB_ADDRESS: Final = re.compile(r"https?://[^\s/{}]+/\S*", re.IGNORECASE)


class Settings(NamedTuple):
    title: str
    task_url: str
    feature_url: str
    source_url: str
    remote_images: bool
    #: Whether to publish the names of the files that records govern.
    code: bool

    @classmethod
    def of(cls, workspace: Workspace, title: str | None = None) -> Self:
        table = workspace.config.section("site")
        task_url = _pattern(table, "task_url", "id", "number")
        return cls(
            title=title or table.text("title") or workspace.main().root.name,
            task_url=task_url,
            feature_url=_pattern(table, "feature_url", "id", "number") or task_url,
            source_url=_pattern(table, "source_url", "path"),
            remote_images=table.flag("remote_images"),
            code=table.flag("code", True),
        )

    def source_link(self, path: str) -> str:
        """The address of a file of the repository, or nothing."""
        return self.source_url.replace("{path}", quote(path, errors="replace"))


def tracker_link(pattern: str, item: str) -> str:
    """The address of a task or feature, or nothing."""
    numbers = re.findall(r"[0-9]+", item)
    if "{number}" in pattern and not numbers:
        return ""
    values = {"id": quote(item, safe=""), "number": numbers[-1] if numbers else ""}
    return _PLACEHOLDER.sub(lambda found: values[found[1]], pattern)


def _pattern(table: Config, key: str, *placeholders: str) -> str:
    pattern = table.text(key)
    used = set(_PLACEHOLDER.findall(pattern))
    if pattern and not (_WEB_ADDRESS.fullmatch(pattern) and used and used <= set(placeholders)):
        wanted = " or ".join(f"{{{name}}}" for name in placeholders)
        raise table.invalid(key, f"an http or https address with {wanted} after the host")
    return pattern
