"""The Jinja environment, and the filters that the templates use."""

import datetime as dt
import re
from importlib.resources import files
from typing import Final

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.core.epic.payloads import Scores
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.site.decisions import label_of
from lifecycle.site.layout import BOX_HEIGHT, BOX_WIDTH
from lifecycle.site.settings import Settings, tracker_link
from lifecycle.site.timeline import verb_of

_CODE: Final = re.compile(r"(``?)([^`]{1,300})\1")
_MARKS: Final = re.compile(r"\*\*|!?\[([^\[\]]{0,300})\]\([^()]{0,500}\)|^\s*(?:[-*>]|#+) ", re.M)
_STATUS_ORDER: Final = ("accepted", "proposed", "unknown", "superseded", "deprecated", "rejected")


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
        signals=SENDERS,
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
