"""Files that are not Unicode. Windows-1252 takes any bytes, so it is not taken on trust."""

import re
from typing import Final

from lifecycle.core.errors import BadInput
from lifecycle.text.languages import LANGUAGES

_SAMPLE: Final = 50_000
_ENCODINGS: Final = {
    "cp932": ("ja",),
    "euc_jp": ("ja",),
    "gb18030": ("zh",),
    "cp950": ("zh",),
    "cp949": ("ko",),
    "cp1251": ("ru", "uk"),
    "koi8_r": ("ru",),
}
_EVERYDAY_WORDS: Final = {
    "ja": "ます です する ため ない",
    "zh": "我们 我們 使用 需要 可以",
    "ko": "니다 한다 사용 위해",
    "ru": "для что использ будет",
    "uk": "для щоб використ",
}
# Western words have an accent here and there. Other scripts are all high bytes, or Shift JIS pairs.
_FOREIGN_RUN: Final = rb"(?:[\x81-\x9f][\x40-\xfc]){2,}+[\x80-\xff]*+|[\x80-\xff]{4,}"
# Polish letters, which Windows-1252 would show as signs inside words.
_CENTRAL_EUROPEAN: Final = rb"[a-z][\xb1\xb3\xb6\xb9\xbf][a-z]"


def legacy_encoding(body: bytes, source: str) -> str:
    """Windows-1252 for Western text, else the one encoding in which it has known words."""
    sample = body[:_SAMPLE]
    foreign = sum(len(run) for run in re.findall(_FOREIGN_RUN, sample) if len(set(run)) > 2)
    high = len(sample) - len(sample.decode("ascii", "ignore"))
    is_one_quotation = foreign < 8 and re.search(rb"[\x91\x93].{1,2}[\x92\x94]", sample)
    is_western = foreign * 2 < high or is_one_quotation
    if is_western and len(re.findall(_CENTRAL_EUROPEAN, sample)) < 2:
        return "cp1252"
    fitting = [encoding for encoding in _ENCODINGS if _makes_sense(body, encoding)]
    if len(fitting) != 1:
        raise BadInput(
            "unknown_encoding",
            f"{source} is not UTF-8, and its encoding cannot be told for sure.",
            "Save it as UTF-8, for example with `iconv -f ENCODING -t UTF-8`.",
        )
    return fitting[0]


def _makes_sense(body: bytes, encoding: str) -> bool:
    try:
        text = body.decode(encoding)
        if text.encode(encoding) != body:
            return False
    except UnicodeError:
        return False
    text = text[:_SAMPLE].lower()
    known = " ".join(f"{LANGUAGES[each]} {_EVERYDAY_WORDS[each]}" for each in _ENCODINGS[encoding])
    shortest = 3 if "ru" in _ENCODINGS[encoding] else 2
    words = set(re.findall(rf"[^\x00-\x7f]{{{shortest},}}", known.lower()))
    return sum(word in text for word in words) > 1
