"""Words, sentences and lines of prose."""

import re
import unicodedata

from detectors.words import stem

_WORD = re.compile(r"\.net\b|\w+(?:'\w+)?(?:\+\+|#)?")
_SENTENCE_END = r"""(?x)(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bcf\.)[ \t]+
      | (?<=[.!?]["”')])[ \t]+(?=[A-Z]) | (?<=[。！？]) | \n"""
_LINE_MARKUP = r"(?m)^[ \t]{0,8}(?:#{1,6}|>|[-*+•]|\d{1,2}[.)](?= \S+ \S))[ \t]+"
_WRAPPED_LINE = re.compile(r"(?<=[\w,])\n(?=[a-z]+[ ,.])")
# A long row of tildes underlines a heading in reStructuredText.
_FENCE = re.compile(r"(`{3,}|(?<!\S)~{3,4}(?!~))")
# Colour codes and zero-width characters would hide a word or a key from every pattern. The joiners
# stay, as Persian and Indic spelling needs them. Lone surrogates could not be written as UTF-8.
_INVISIBLE = "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u2060\ufeff\ud800-\udfff]"
_LINE_BREAK = "\r\n?|[\x0b\x0c\x85\u2028\u2029]"
_FILLER = "a an the in on of to it we our and or with for use be is as at by per do one each keep"
_FILLER_WORDS = frozenset(_FILLER.split())
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")

#: A pattern for the words that set a choice against what it turns down.
INSTEAD_OF = (
    "instead of|rather than|in place of|as opposed to|in preference to|statt|anstatt|en lugar de"
    "|en vez de|plutôt que|au lieu de|em vez de|invece di|in plaats van|zamiast|вместо"
)
#: A pattern for the words that lead to a reason. Those in a named group belong to the reason.
BECAUSE = r"""(?ix)
        (?:,\ |\ \(|\ |^)(?:(?:mostly|mainly|partly|simply|just|primarily)\ )?
        (?: because(?:\ of)? | since(?!\ (?:\d|last\b|then\b|v\d)) | due\ to | in\ order\ to
          | given(?:\ that|(?=\ (?:the|our|how)\b)) | that\ way | the\ reason\ is(?:\ that)?
          | weil | denn | damit | porque | ya\ que | pois | parce\ que | pour\ que | puisque
          | perché | omdat | eftersom | ponieważ | потому\ что | так\ как | çünkü | karena )\ (?=\S)
      | ,?\ (?P<kept>
            (?: so\ that | otherwise | or\ else
              | so(?=\ (?:we|it|they|you|i|there|nobody|nothing)\b)
              | so(?=\ (?:\S+\ ){1,4}?(?:can|can't|cannot|never|don't|doesn't|won't|stays?)\b)
              | (?<!need\ )(?<!have\ )(?<!has\ )(?<!want\ )(?<!going\ )(?<!is\ )(?<!decided\ )
                (?<!chose\ )(?<!opted\ )(?<!needs\ )(?<!like\ )(?<!us\ )
                to\ (?:avoid|keep|prevent|reduce|ensure|save|cut|guarantee|satisfy|meet|limit)
              | for\ (?:its|their) )\ )
      | ,\ (?P<kept_so>so\ ) | ,\ (?:which(?:\ is)?|car|da)\  | ，?因为
      | ,?\ as\ (?=(?:we|it|they|there|nobody)\b)
      | ,\ as\ (?=(?:the|our|most|\w+\ is|\w+\ are)\ )"""

_COMMON = """
    about above add added after again all already also and any approach are because been before
    being best better both but can change changes code cons could current currently does doesn't
    don't each even every existing file files first for from get gives good has have here how
    include instead into issue it's its just keep later let like line lines make might more most
    much need needs new not now one only option options other our out problem pros question rather
    really right same should simple since solution some still than that that's the their them then
    there these they thing think this those through too two use used user uses using want was
    way well were what when where which while will with without work works would yes you your
    pls plz thanks thx
"""
EMPTY_WORDS = frozenset(_COMMON.split())
#: What people say before they come to the point.
CHATTER = (
    r"(?:(?:ok|okay|yes|yeah|yep|nope|nah|hmm+|ah|oh|so|well|actually|alright|right|great|good|cool"
    r"|sure|then|and|but|also|now|please|pls|plz|just|(?:can|could) you|i think|i guess|i feel like"
    # The "no" of "no mocks" is the point.
    r"|no(?=[,.!:]| (?:-|(?:i|we|let|lets|it|just|use|keep|remove)\b)))\b(?!-\w)[\s,.!:-]*){0,6}"
)


def normalised(text: str) -> str:
    """One Unicode form and one kind of line end, with nothing invisible."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text.strip()
    visible = re.sub(_INVISIBLE, "", re.sub(_LINE_BREAK, "\n", text)).replace("\u00a0", " ")
    return unicodedata.normalize("NFC", visible).strip()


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


def content_stems(text: str) -> set[str]:
    """Stems of the words that carry meaning, for telling whether two texts overlap."""
    return {stem(word) for word in words(text) if word not in _FILLER_WORDS}


def without_code(text: str) -> str:
    """The text outside its backtick and tilde fences. A fence left open runs to the end."""
    first, *pieces = _FENCE.split(text)
    prose, opening = [first], ""
    for fence, following in zip(pieces[::2], pieces[1::2], strict=True):
        if not opening:
            opening = fence
        elif fence.startswith(opening):
            opening = ""
            prose.append(following)
    return "\n".join(prose)


def plain(text: str) -> str:
    """The prose of a Markdown text: no fenced code, list markers, emphasis or hard wraps."""
    prose = without_code(text).strip() or _FENCE.sub("", text).strip()
    prose = re.sub(_LINE_MARKUP, "", _WRAPPED_LINE.sub(" ", prose))
    prose = prose.replace("**", "").replace("`", "").replace("’", "'")
    return "\n".join(" ".join(line.split()) for line in prose.split("\n"))


def sentences(text: str) -> list[str]:
    return [sentence for part in re.split(_SENTENCE_END, text) if (sentence := part.strip())]


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')!").endswith(("?", "？"))


def is_error_text(text: str) -> bool:
    """Whether a program wrote it: an error message, a stack trace or a JSON object."""
    opening = (
        r"\W{0,4}(?:(?:[A-Z]{2,5} )?(?:[\w.]{0,60}(?:Error|Exception)|error|ERROR|[Ff]atal|FATAL"
        r"|panic)(?:\[\w+\]| \(?\d{3}\)?)?: |Traceback \(most|Exception in thread)|\s*\[?\{\s*\""
    )
    return bool(re.match(opening, text[:200]))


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


def one_line(text: str) -> str:
    """With single spaces, and without control characters."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub(" ", text).split()))


def shorten(text: str, most: int = 300) -> str:
    """On one line, cut at a word where it is longer than `most` characters."""
    line = one_line(text[: most * 4])
    if len(line) <= most:
        return line
    cut = line[: max(most - 1, 0)]
    return f"{cut.rpartition(' ')[0] if ' ' in cut[most // 2 :] else cut}…"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def unmarked(text: str) -> str:
    """One line without emphasis, code marks or link targets."""
    text = re.sub(r"\[([^\[\]]{1,200})\]\([^()]{1,300}\)", r"\1", text)
    return one_line(text.replace("**", "").replace("`", ""))


def keywords(text: str) -> list[str]:
    return [w for w in words(text) if len(w) > 2 and w not in EMPTY_WORDS and not w.isdigit()]


def lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def without_chatter(text: str) -> str:
    chatter = re.match(f"(?i){CHATTER}", text)
    return text[chatter.end() :] if chatter else text
