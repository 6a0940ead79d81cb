"""Markdown as GitHub shows it, with the admonitions of MkDocs and Docusaurus."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any, Final

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.gfm import gfm_plugin

from lifecycle.text.markdown import scan

_CONTAINER: Final = re.compile(r"\s*\{?(\w+)\}?\s*\[?(.*?)\]?$")
# Authors put "**Status:** ..." and "**Date:** ..." on lines of their own, and mean them to stay so.
_NEXT_FIELD: Final = re.compile(r"(?<!<br />)\n(?=<strong>[^<\n]{1,40}(?::</strong>|</strong>:))")
_MDX_CODE: Final = re.compile(
    r"^(?:import .* from ['\"].*|export (?:const|default) .*|\{/\*.*\*/\})$", re.MULTILINE
)


def render_markdown(text: str) -> str:
    return _NEXT_FIELD.sub("<br>\n", _parser().render(text))


def render_mdx(text: str) -> str:
    lines = text.split("\n")
    code = scan(lines).code
    shown = (line if at in code else _MDX_CODE.sub("", line) for at, line in enumerate(lines))
    return render_markdown("\n".join(shown))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").use(gfm_plugin).use(admon_plugin).use(deflist_plugin)
    # "~5 ms to ~9 ms" is more common in a record than a strike-through with one tilde.
    parser.options["strikethrough_single_tilde"] = False
    return parser.use(
        container_plugin,
        "admonition",
        validate=lambda info, *_: bool(_CONTAINER.match(info[:300])),
        render=_container,
    )


def _container(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
    found = _CONTAINER.match(tokens[index].info[:300])
    if tokens[index].nesting < 0 or not found:
        return "</div>"
    title = escape(found[2] or found[1].capitalize())
    return f'<div class="admonition {found[1]}"><p class="admonition-title">{title}</p>'
