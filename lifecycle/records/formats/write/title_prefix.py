"""What comes before the title of a new record, such as "ADR-0007: "."""

import re
from collections import Counter
from typing import Final

from lifecycle.core.adr.record import Record
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.write.file_names import YEAR_AND_COUNT
from lifecycle.records.formats.write.house_style import HouseStyle

_NUMBER_SLOT: Final = re.compile(
    r"[\[{<]+[\w -]*(?:number|num|id|n{3,}|x{3,})[\w -]*[\]}>]+"
    r"|NUMBER|\b(?:x{3,}|n{3,})\b|\d+|(?<=-)[NX]\b",
    re.IGNORECASE,
)
#: This many records with a plain title outweigh the template.
_HABIT: Final = 3


def title_prefix(record: Record, style: HouseStyle, model: Page) -> str:
    shapes = [
        page.titles[0].prefix
        for page in style.samples
        if page.titles[0].span and "**" not in page.titles[0].prefix
    ]
    prefix = ""
    if shapes:
        alike = Counter(re.sub(r"\d+", "0", shape) for shape in shapes).most_common(1)[0][0]
        prefix = next(shape for shape in shapes if re.sub(r"\d+", "0", shape) == alike)
    if not shapes or (not prefix and model is style.template and len(shapes) < _HABIT):
        prefix = _in_template(model.document.title.text if model.document.title else "")
    return with_own_number(prefix, record)


def with_own_number(text: str, record: Record) -> str:
    """`text` with the record's number in its last slot; nothing where the record has none."""
    slots = list(_NUMBER_SLOT.finditer(text))
    if not slots:
        return text
    if record.number is None:
        own = re.search(YEAR_AND_COUNT, record.path or "")
        named, times = re.subn(rf"{YEAR_AND_COUNT}(?![-.]\d)", own[0] if own else "", text, count=1)
        return named if own and times else ""
    slot = slots[-1]
    width = len(slot[0]) if slot[0][0] == "0" or re.fullmatch("(?i)[nx]+", slot[0]) else 0
    return f"{text[: slot.start()]}{record.number:0{width}d}{text[slot.end() :]}"


def _in_template(heading: str) -> str:
    slot = _NUMBER_SLOT.search(heading, 0, 40)
    if not slot or "title" in heading[: slot.end()].lower():
        return ""
    return heading[: len(heading) - len(heading[slot.end() :].lstrip("]).: \t–—-"))]
