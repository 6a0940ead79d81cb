"""Words and sentences."""

import re

_WORD = re.compile(r"\.net\b|\w+(?:'\w+)?(?:\+\+|#)?")
_SENTENCE_END = re.compile(
    r"""(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bcf\.)[ \t]+
      | (?<=[.!?]["”')])[ \t]+(?=[A-Z]) | (?<=[。！？]) | \n""",
    re.VERBOSE,
)
_LINE_MARKUP = re.compile(r"^[ \t]{0,8}(?:#{1,6}|>|[-*+•]|\d{1,2}[.)](?= \S+ \S))[ \t]+", re.M)
_WRAPPED_LINE = re.compile(r"(?<=[\w,])\n(?=[a-z]+[ ,.])")


def words(text: str) -> list[str]:
    """The text's words in lower case. Hyphens, dots and slashes separate words."""
    if not text.isascii():
        text = "".join(map(_spaced, text.replace("’", "'")))
    return _WORD.findall(text.lower())


def _spaced(character: str) -> str:
    """Chinese and Japanese have no spaces, and Korean joins particles to names, so each of
    their characters counts as a word."""
    is_unspaced = "\u3040" <= character <= "\u9fff" or "\uac00" <= character <= "\ud7a3"
    return f" {character} " if is_unspaced else character


def plain(text: str) -> str:
    """The prose of a Markdown text: no fenced code, list markers, emphasis or hard wraps."""
    prose = "\n".join(text.split("```")[::2]).strip() or text
    prose = _LINE_MARKUP.sub("", _WRAPPED_LINE.sub(" ", prose))
    prose = prose.replace("**", "").replace("`", "").replace("’", "'")
    return "\n".join(" ".join(line.split()) for line in prose.split("\n"))


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')!").endswith(("?", "？"))


def trimmed(text: str) -> str:
    """The text without the punctuation that joined it to its neighbours."""
    text = text.lstrip(" \n,;:-–—¿、，").rstrip(" \n.,;:!?-–—(。、，！？")
    if text.count("(") != text.count(")"):
        text = text.strip("() ")
    return text


def capitalised(text: str) -> str:
    """A capital first letter, except for names such as gRPC or s3."""
    first_word = text.partition(" ")[0].rstrip(",:;")
    is_plain_word = first_word.islower() and not re.search(r"[\d_./]", first_word)
    return text[0].upper() + text[1:] if is_plain_word else text
