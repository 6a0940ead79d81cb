"""The Jinja environment, and the filters that the templates use."""

import datetime as dt
import re
from importlib.resources import files
from typing import Final, NamedTuple, Self
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.core.epic.payloads import Scores
from lifecycle.project.config import Config
from lifecycle.project.workspace import Workspace
from lifecycle.site.decisions import label_of
from lifecycle.site.pages import verb_of
from lifecycle.site.pictures import BOX_HEIGHT, BOX_WIDTH

_CODE: Final = re.compile(r"(``?)([^`]{1,300})\1")
_MARKS: Final = re.compile(r"\*\*|!?\[([^\[\]]{0,300})\]\([^()]{0,500}\)|^\s*(?:[-*>]|#+) ", re.M)
_STATUS_ORDER: Final = ("accepted", "proposed", "unknown", "superseded", "deprecated", "rejected")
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
        table = workspace.config.section("site", strict=True)
        task_url = _pattern(table, "task_url", "id", "number")
        return cls(
            title=title or table.text("title") or workspace.main().root.name,
            task_url=task_url,
            feature_url=_pattern(table, "feature_url", "id", "number") or task_url,
            source_url=_pattern(table, "source_url", "path"),
            remote_images=table.flag("remote_images"),
            code=table.flag("code", bool(table.text("source_url"))),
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


def environment(settings: Settings) -> Environment:
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        code_spans=code_spans, excerpt=excerpt, day=day, label=label_of, verb=verb_of
    )
    jinja.globals.update(
        settings=settings,
        tracker_link=tracker_link,
        policy=_policy(settings),
        statuses=sorted(map(str, ADRStatus), key=_STATUS_ORDER.index),
        in_force=IN_FORCE,
        kinds=LinkKind,
        criteria={name: field.description for name, field in Scores.model_fields.items()},
        box_width=BOX_WIDTH,
        box_height=BOX_HEIGHT,
    )
    return jinja


def static_files() -> dict[str, bytes]:
    """The style sheets as one file, and each script."""
    sources = sorted((files(__package__) / "static").iterdir(), key=lambda file: file.name)
    scripts = {f"assets/{f.name}": f.read_bytes() for f in sources if f.name.endswith(".js")}
    styles = b"\n".join(file.read_bytes() for file in sources if file.name.endswith(".css"))
    return {"assets/site.css": styles, **scripts}


def _policy(settings: Settings) -> str:
    # A page opened from disk has no origin for 'self' to match in every browser.
    own = "'self' file:"
    images = f"{own} data:{' https:' if settings.remote_images else ''}"
    return (
        f"default-src 'none'; script-src {own}; style-src {own}; img-src {images}; "
        f"form-action {own}; base-uri 'none'"
    )


def code_spans(text: str) -> Markup:
    """Text as text, but for `code` in backticks."""
    return Markup(_CODE.sub(r"<code>\2</code>", str(escape(text))))


def excerpt(text: str, length: int = 220) -> str:
    """The opening words, without the commonest marks."""
    words = " ".join(_MARKS.sub(lambda found: found[1] or "", text[: length * 10]).split())
    return words if len(words) <= length else f"{words[:length].rsplit(' ', 1)[0]}…"


def day(iso: str) -> str:
    """`2024-03-09...` as "9 Mar 2024", and `2024-03` as "March 2024"."""
    date = dt.date.fromisoformat(f"{iso}-01"[:10])
    return f"{date:%B} {date.year}" if len(iso) == 7 else f"{date.day} {date:%b} {date.year}"
