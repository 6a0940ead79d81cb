"""Points each `#fragment` at a heading that exists, however its author spelled it."""

import posixpath
import re
from collections.abc import Mapping
from html import escape, unescape
from typing import Final
from urllib.parse import quote, unquote

_ID: Final = re.compile(r' (?:id|name)="([^"]*)"')
_LINK: Final = re.compile(r'(?<=<a )([^<>]*?)href="((?:\.\./[^"#:]*\.html)?)#([^"]*)"')
_TOP: Final = "adrl-main"


def with_working_fragments(pages: Mapping[str, str]) -> dict[str, str]:
    """`pages` holds HTML by file name. A fragment that names nothing leads to the page's top."""
    ids: dict[str, list[str]] = {}

    def repointed(page: str, link: re.Match[str]) -> str:
        target = posixpath.normpath(f"_/{unquote(link[2])}") if link[2] else page
        if target not in pages:
            return link[0]
        if target not in ids:
            ids[target] = list(map(unescape, _ID.findall(pages[target])))
        fragment = _meant(unquote(unescape(link[3])), ids[target])
        return f'{link[1]}href="{link[2]}#{escape(quote(fragment))}"'

    return {
        page: _LINK.sub(lambda link, page=page: repointed(page, link), html)  # type: ignore[misc]
        for page, html in pages.items()
    }


def _meant(fragment: str, ids: list[str]) -> str:
    if fragment in ids:
        return fragment
    wanted = _letters(fragment.removeprefix("user-content-"))
    alike = [each for each in ids if _letters(each) == wanted]
    # A heading that was numbered, or made longer, after the link was written.
    near = [each for each in ids if _letters(each).lstrip("0123456789").startswith(wanted)]
    return alike[0] if alike else near[0] if wanted and len(near) == 1 else _TOP


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
