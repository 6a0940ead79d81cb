"""What one sentence chooses and what it turns down, by the words that English has for that."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Final, Literal, NamedTuple

from detectors.technologies import BROAD, are_rivals, is_everyday, key_of, known_keys
from detectors.text import INSTEAD_OF
from detectors.words import STOP_WORDS, stem, word_lists

_MARKUP: Final = re.compile(
    r"!?\[([^\[\]]{0,200})\](?:\([^()\s]{0,500}\)|\[[^\[\]]{0,80}\])"
    r"|`([^`<]{1,200}?)(?: ?<[^`>]*>)?`_+"
    r"|https?://[^\s\[]+\[([^\[\]]{1,200})\]|<?https?://[^\s)>\]]+>?|\*+|(?<!\w)_+|_+(?!\w)"
    r"|[\"“”\[\]]|(?<!\w)['‘]|['’](?!\w)"
)
_MOST_CHARS: Final = 700
_TOKEN: Final = re.compile(r"`[^`]+`|[@.]?\w(?:[\w.+#/@:-]*[\w+#])?(?:'s)?|[^\w\s]")
_PACKAGE: Final = re.compile(r"@?[A-Za-z][\w+-]*(?:(?:[./\\]|::?)[\w+-]+)*")
#: Files, settings and functions, which are written as code too.
_NO_PACKAGE: Final = re.compile(
    r".*\.(?:md|rst|txt|json|ya?ml|toml|xml|sh|py|ts|tsx|go|rb|cs|tf|lock|cfg|ini|env|html)"
    r"|[A-Z0-9]+(?:_[A-Z0-9]+)+|[a-z]{2,}(?:[A-Z][a-z]+)+|[A-Z]+-?\d+|e\.g|i\.e|v?\d.*|.|.*'s"
)
_ABSTRACT: Final = re.compile(r"[a-z]{3,}(?:tions?|sions?|ing|ments?|ity|ness|ly|ed|ances?|ences?)")
_WORDS: Final = word_lists(Path(__file__).parent / "data/statements.txt")
_LEAD_WORDS: Final = frozenset(_WORDS["before"])
_KIND_WORDS: Final = frozenset(_WORDS["kinds"])
_AFTER_WORDS: Final = frozenset(_WORDS["after"])
_END_WORDS: Final = frozenset(_WORDS["ends"])
_ANYWHERE_STEMS: Final = frozenset(map(stem, _WORDS["anywhere"]))
_SEPARATORS: Final = frozenset({",", "and", "or", "nor", "/", "&", "+"})
_MOST_WORDS: Final = 4

Refusal = Literal["replaced", "banned", "passed_over"]

_USE: Final = (
    r"(?:us(?:e|ing)|add(?:ing)?|import(?:ing)?|(?:depend|rely|build)(?:ing)? (?:directly )?on"
    r"|introduc(?:e|ing)|adopt(?:ing)?|(?:bring|pull)(?:ing)? in|install(?:ing)?|go(?:ing)? with"
    r"|includ(?:e|ing)|allow|choose|link against|take a dependency on|reintroduce)"
)
_NOT: Final = r"(?:\bnot|n't|\bnever|\bcannot|\bno longer)"
_BE: Final = r"(?:is|are|was|were|(?:has|have|had) been|(?:will|shall|must|should|is to) be)"
_MOVE: Final = r"(?:migrat|mov|switch|transition|port|convert|chang|shift)(?:e|es|ed|ing|ion)?"
#: What follows these is turned down.
_LEADING: Final[dict[Refusal, str]] = {
    "replaced": rf"\b(?:replac(?:e|es|ed|ing)(?! (?:by|with)\b)|replacement (?:for|of)|supersedes"
    rf"|{_MOVE} (?:[\w`.-]+ ){{0,4}}?(?:away from|off of|off|from(?=.* to ))|(?:in|the) place of"
    r"|(?:migrat|switch)\w* to (?:[\w`.-]+ ){1,3}from"
    r"|swap(?:ped|ping)?(?: out)?|drop(?:s|ped|ping)?|remov(?:e|ed|ing|al of)|retir(?:e|ed|ing)"
    r"|abandon(?:ed|ing)?|phas(?:e|ed|ing) out|deprecat(?:e|ing)|ditch(?:ed)?|get rid of"
    r"|decommission(?:ed|ing)?|eliminate|sunset|discontinue|stop(?:ped)? (?:using|depending on)"
    rf"|no longer (?:be )?(?:{_USE}|uses|needs?|depends on)) ",
    "banned": rf"(?:{_NOT} (?:to |be |going to |directly |ever )*{_USE}|\bavoid(?:ing)?|\bban"
    r"|\bforbid|\bprohibit|\bdisallow|\brefrain from|\b(?:stay|keep|steer) (?:away from|clear of)"
    r"|^neither(?=.* be (?:used|added))|^no(?: more| new)?"
    r"|^(?:banned|forbidden|prohibited|not allowed)(?: \w+)?:) ",
    "passed_over": rf"(?:\b(?:{INSTEAD_OF}|decided against"
    r"|(?:we|i|team) (?:have |had |also |therefore )*(?:reject(?:ed)?|ruled? out|discarded"
    r"|dismissed|considered|evaluated|looked (?:at|into)|tried|investigated|explored|compared)"
    r"|neglected|why not|after (?:comparing|evaluating|considering|trying|looking at)"
    r"|^rejected(?: \w+)?:|^(?:alternatives|options)(?: considered)?:)"
    r"|(?:,|\band|\() ?(?:not|never)|\bprefer(?:s|red)? (?!to )(?:\S+ ){1,2}?to"
    r"|(?P<compared>\bover)) ",
}
#: What comes before these is turned down.
_TRAILING: Final[dict[Refusal, str]] = {
    "replaced": rf" {_BE} (?:\w+ly |now |being )*(?:replaced|removed|dropped|retired|phased out"
    r"|abandoned|decommissioned|superseded|sunset|uninstalled|out(?=[.;,])"
    r"|no longer (?:used|needed))\b",
    "banned": rf" (?:{_BE} (?:\w+ly |now |therefore )*(?:banned|forbidden|prohibited|disallowed"
    r"|discouraged|off.limits|out of the question|off the table|not an option"
    r"|not (?:allowed|permitted|to be used))|(?:must|should|shall|may|will"
    r"|can) ?(?:not|never|no longer) be (?:used|imported|added|introduced|adopted))\b",
    "passed_over": rf" {_BE} (?:\w+ly |also |therefore )*(?:rejected|ruled out|discarded|dismissed"
    r"|discounted|considered(?=,? but)|not (?:chosen|selected|adopted))\b",
}
_CHOOSING: Final = (
    r"\b(?:us(?:e|es|ed|ing)|adopt(?:s|ed|ing)?|cho(?:o?se|sen|osing)(?: option| solution)?:?"
    r"|(?:go|went|going|stay|stick|continue|proceed) with|pick(?:ed)?|select(?:ed)?|keep(?:ing)?"
    r"|(?:standardi[sz]e|settle|decide|rely|build|built|based)d? on|opt(?:ed)? for|decided for"
    r"|prefer(?:red)?|favou?r(?:ing)?|in favou?r of|introduc(?:e|ing)|add(?:ing)?|install|import"
    r"|bring (?:back|in)|reintroduce|try|retain"
    rf"|(?:{_MOVE}|back|rewrit\w+) (?:[\w`.-]+ ){{0,7}}?to"
    r"|(?:replac|swap)\w+ (?:\S+ ){0,6}?(?:with|by)) "
)
_LEADS: Final = {kind: re.compile(cue, re.I) for kind, cue in _LEADING.items()}
_TRAILS: Final = {kind: re.compile(cue, re.I) for kind, cue in _TRAILING.items()}
_CHOICE: Final = re.compile(_CHOOSING, re.I)
_HEDGE: Final = re.compile(
    r"(?i)\b(?:may(?! not)|might|could|would|if|whether|unless|perhaps|maybe|possibly|eventually"
    r"|consider(?:ing)?|someday|should we|in case|(?:can|able to|easy to|easier to|possible to)"
    r"(?! ?not| no))\b"
)
_NEGATED: Final = re.compile(
    rf"(?i)(?:{_NOT}|\bwithout|\bno (?:need|plans?|reason))(?: \w+){{0,3}} $"
)
_AGAINST: Final = re.compile(
    rf"(?i){_NOT}|\b(?:remov|delet|drop|uninstall|rid|without|replac|no\b)"
)
_PREFERS: Final = re.compile(r"(?i)\b(?:cho[os]|prefer|pick|select|favou?r|opt|recommend|went)")
_MAY_PREFER: Final = re.compile(rf"{_PREFERS.pattern}|\b(?:us[ei]|adopt)")
_REASON: Final = re.compile(r"(?i)\b(?:because|since|due to|although|whereas|unlike)\b")
_PLACE: Final = re.compile(
    r"(?i)\b(?:(outside|except)(?: of| in| for)?|in|inside|within|from) (.*)"
)
_CLAUSE_START: Final = r"[;:]|\b(?:but|so|that|which|then|therefore|while)\b"
_LIMIT: Final = re.compile(r"(?i)\b(?:for|from|in|inside|within|as|when|to (?:the|an?|`))\b")
#: What follows "instead of" or "replace", up to the end of its noun phrase.
_PHRASE: Final = re.compile(
    r"(?i).{1,60}?(?=\s+(?:to|with|by|for|because|since|and|in|as|any ?more)\b"
    r"|[,;:()\n]|\.(?:\s|$)|$)"
)


class Name(NamedTuple):
    text: str
    key: str
    #: Nothing but its place in the sentence says that it is a name: "replace requests with…".
    is_weak: bool = False


def unmarked(text: str) -> str:
    """Without links, emphasis and quotes. Code keeps one backtick on each side."""
    text = _MARKUP.sub(lambda found: found[1] or found[2] or found[3] or "", text[:_MOST_CHARS])
    return re.sub(r"`\+|\+`|``+", "`", text).replace("’", "'")


def tokens_of(text: str) -> list[str]:
    tokens = []
    for token in _TOKEN.findall(text):
        # `Redis/Memcached` is two names, and `gorilla/mux` one.
        tokens += re.split("(/)", token) if re.fullmatch(r"[A-Z][^`]*/[A-Z].*", token) else [token]
    return tokens


def listed_names(tokens: list[str]) -> tuple[list[Name], int]:
    """The names that open the tokens, as in "the `a` library, B or c for…", and where they end."""
    names: list[Name] = []
    start = last = 0
    while True:
        end = start
        while end < len(tokens) and tokens[end].lower() in _LEAD_WORDS:
            end += 1
        while end < len(tokens) and _is_in_phrase(tokens[end]):
            end += 1
        # In "drop A and use B", the list ends at A.
        is_a_clause = bool(names) and _CHOICE.match(" ".join(tokens[start : start + 3]) + " ")
        name = None if is_a_clause else _phrase_name(tokens[start:end])
        following = tokens[end].lower() if end < len(tokens) else ""
        # After "and", a new clause may start: "drop A and B takes over".
        is_subject = bool(names) and following in ("is", "are", "was", "will", "has", "would")
        is_plain = name and name.is_weak and name.key not in known_keys()
        if name and not is_subject and not (is_plain and names and not names[0].is_weak):
            names.append(name)
        if following not in _SEPARATORS or not name:
            is_a_kind = all(n.is_weak or {n.key, n.key.removesuffix("s")} & BROAD for n in names)
            examples, count = _examples(tokens[end:]) if is_a_kind else ([], 0)
            if examples:
                return examples, end + count
            return names, last if names and not name else end
        last, start = end, end + 1 + (tokens[end + 1 : end + 2] in (["and"], ["or"]))


def _examples(tokens: list[str]) -> tuple[list[Name], int]:
    """After "an ORM": those in "such as A or B", "like A" or "(A, B)"."""
    for opening in (["such", "as"], ["like"], ["(", "e.g", ".", ","], ["(", "e.g", "."], ["("]):
        for skipped in (0, 1) if tokens[:1] in ([","], ["("]) else (0,):
            if tokens[skipped : skipped + len(opening)] == opening:
                found, count = listed_names(tokens[skipped + len(opening) :])
                named = [each for each in found if not each.is_weak or each.key in known_keys()]
                return named, skipped + len(opening) + count
    return [], 0


def _is_in_phrase(token: str) -> bool:
    word = token.lower()
    is_word = token[0] == "`" or any(map(str.isalnum, token))
    return is_word and word not in _END_WORDS | _SEPARATORS and word not in ("such", "like")


def _phrase_name(tokens: list[str]) -> Name | None:
    """The name that a whole noun phrase stands for. "The Redis password" is not Redis."""
    start, end = 0, len(tokens)
    while start < end - 1 and tokens[start].lower() in _LEAD_WORDS:
        start += 1
    start += start < end - 1 and tokens[start].endswith("'s")
    has_kind = False
    while end > start + 1:
        word = tokens[end - 1].lower()
        # "React Router" and "Entity Framework" are names to the end.
        is_of_the_name = tokens[end - 1][0].isupper() and word not in ("library", "database")
        is_a_kind = word in _KIND_WORDS and not is_of_the_name
        if not (is_a_kind or word in _AFTER_WORDS or word[0].isdigit()):
            break
        has_kind = has_kind or word in ("library", "package", "crate", "gem", "module")
        end -= 1
    core = tokens[start:end]
    if not core or len(core) > _MOST_WORDS:
        return None
    if all(map(_is_name, core)):
        return _name(core)
    has_article = any(token.lower() in ("the", "a", "an", "any", "our") for token in tokens[:start])
    return _name(core, is_weak=True) if len(core) == 1 and (has_kind or not has_article) else None


def names_within(tokens: list[str]) -> Iterator[Name]:
    """Every run of tokens that looks like a name, and each known technology in such a run."""
    for position, (is_run, run) in enumerate(groupby(tokens, _is_name)):
        words = list(run) if is_run else []
        # Any word has a capital at the start of a sentence.
        is_plain = not position and len(words) == 1 and not _is_distinctive(words[0])
        inner = [[w] for w in words if len(words) > 1 and (w[0] == "`" or _is_well_known(w))]
        for each in (words, *inner):
            if 0 < len(each) <= _MOST_WORDS and not is_plain and (name := _name(each)):
                yield name


def _is_well_known(word: str) -> bool:
    key = key_of(word)
    return key in known_keys() and not is_everyday(key)


def _is_distinctive(text: str) -> bool:
    """Whether no ordinary word is written so: `MkDocs`, `draw.io`, `log4j`, or code."""
    is_odd = re.fullmatch(r"`.*|@.*|\S*(?:[a-z][A-Z\d]|[a-z]\.[a-z]|[A-Z]{2}[a-z]{2})\S*", text)
    return bool(is_odd) or key_of(text) in known_keys()


def _is_name(token: str) -> bool:
    """By its looks alone: code, a capital, inner punctuation, or a well-known name."""
    if token[0] == "`":
        return True
    word = token.lower()
    if word in STOP_WORDS or word in _LEAD_WORDS or not token[-1].isalnum():
        return False
    is_odd = token != word or bool(re.search(r"[a-z][./]\w|[a-z]\d|^@", token))
    return is_odd or _is_well_known(token)


def _name(tokens: list[str], is_weak: bool = False) -> Name | None:
    words = [token.strip("`") for token in tokens]
    words[0] = re.sub(r"(?<=\w)[@=<>~^]+\d.*|\[.*\]$", "", words[0])
    text = " ".join(words)
    key = key_of(text)
    if not key or not all(_PACKAGE.fullmatch(word) or word in (".NET", "C#") for word in words):
        return None
    if key not in known_keys():
        is_plain = is_weak and (text.lower() in STOP_WORDS or _ABSTRACT.fullmatch(text.lower()))
        if is_plain or _NO_PACKAGE.fullmatch(text) or (is_weak and key in BROAD | _KIND_WORDS):
            return None
    return Name(text, key, is_weak)


class Refused(NamedTuple):
    name: Name
    how: Refusal
    #: Stems of the words that say where a ban holds. With `!` first: where it does not.
    places: tuple[str, ...] = ()
    #: The sentence says for which job or place it is turned down.
    is_limited: bool = False


class Statement(NamedTuple):
    refused: list[Refused]
    #: The objects of verbs such as "use".
    picked: list[Name]
    #: Every other name, up to where reasons are given.
    named: list[Name]


def read_statement(sentence: str) -> Statement:
    """`sentence` is without markup, except for backticks."""
    refused: list[Refused] = []
    rest = sentence
    for found, start, end in _refusals(sentence):
        is_sure = not _HEDGE.search(sentence, 0, end) and not sentence.endswith("?")
        is_limited = bool(_LIMIT.search(_REASON.split(sentence[end:])[0]))
        if is_sure:
            refused += (r._replace(is_limited=is_limited or bool(r.places)) for r in found)
        rest = f"{rest[:start]}{'§' * (end - start)}{rest[end:]}"
    rest = _REASON.split(rest)[0]
    picked = [
        name
        for choice in _CHOICE.finditer(sentence, 0, len(rest))
        if not _NEGATED.search(sentence, 0, choice.start())
        for name in listed_names(tokens_of(rest[choice.end() :]))[0]
    ]
    return Statement(refused, picked, list(names_within(tokens_of(rest))))


def chooses(sentence: str) -> bool:
    """Whether the sentence says, without doubt or denial, that something is used."""
    choice = _CHOICE.search(_REASON.split(sentence)[0])
    before = sentence[: choice.start()] if choice else ""
    is_doubted = _HEDGE.search(before) or _NEGATED.search(before) or sentence.endswith("?")
    return bool(choice) and not is_doubted


def wanted_in(sentence: str) -> list[Name]:
    """What a request or a proposal would bring in: "Add X", "Keep it in X", "X for search"."""
    if re.match(r"(?i)\W*(?:why (?!not|don)|what|when|who|explain|tell|describe|did)", sentence):
        return []
    read = read_statement(sentence)
    # Verbs such as "remove" and "don't" may stand far from the name that they are about.
    is_against = not read.picked and _AGAINST.search(sentence)
    leading = listed_names(tokens_of(sentence))[0] if " for " in sentence else []
    return [] if is_against else [*read.picked, *read.named, *leading]


def _refusals(sentence: str) -> Iterator[tuple[list[Refused], int, int]]:
    """What is turned down, and where in the sentence its names are."""
    for how, found in _leading_cues(sentence):
        before, after = sentence[: found.start()], sentence[found.end() :]
        tokens = tokens_of(after)
        names, count = listed_names(tokens)
        length = _length(after, tokens[:count])
        if re.fullmatch(r"(?i)\W*(?:and )?(?:not|never|no|over|avoid\w*|prefer.*) ", found[0]):
            names = [name for name in names if not name.is_weak or "void" in found[0]]
        places = _places(before, after[length:]) if how == "banned" else ()
        if names and (not found.lastgroup or _is_a_preference(before, names[0])):
            yield [Refused(n, how, places) for n in names], found.end(), found.end() + length
    for how, cue in _TRAILS.items():
        for found in cue.finditer(sentence):
            subject = re.split(_CLAUSE_START, sentence[: found.start()])[-1]
            opening = re.sub(r"^\s*(?:\w+ly|However|Finally),", "", subject)
            names, count = listed_names(tokens_of(opening))
            if count >= len(tokens_of(subject.partition("(")[0])):
                places = _places("", sentence[found.end() :]) if how == "banned" else ()
                start = found.start() - len(subject)
                yield [Refused(n, how, places) for n in names], start, found.start()


def _is_a_preference(before: str, name: Name) -> bool:
    """Whether "over" compares, as in "Avro over Thrift" and not in "Avro over Kafka"."""
    is_a_contest = any(are_rivals(key_of(token), name.key) for token in tokens_of(before)[-2:])
    return is_a_contest or bool(_PREFERS.search(before))


def _length(text: str, tokens: list[str]) -> int:
    at = 0
    for token in tokens:
        at = text.find(token, at) + len(token)
    return at


def _places(subject: str, after: str) -> tuple[str, ...]:
    """From "the domain layer must not import X", or "do not use X in the domain layer"."""
    clause = re.split(r"[,;(]|\.(?:\s|$)| (?:because|since|as|for|and|but|to) ", after)[0]
    place = _PLACE.search(clause)
    subject = re.split(r"[,;:]|\b(?:and|but|so|that)\b", subject)[-1]
    has_subject = not re.search(r"(?i)\b(?:we|i|you|it|they|please)\b", subject)
    phrase = place[2] if place else subject if has_subject else ""
    words = [w for w in re.findall(r"[^\W_]+", phrase.lower()) if w not in STOP_WORDS | _LEAD_WORDS]
    stems = tuple(each for each in map(stem, words) if each not in _ANYWHERE_STEMS and each[2:])
    return ("!", *stems) if stems and place and place[1] else stems


class Sides(NamedTuple):
    """In "Use A instead of B for C", `kept` is "Use A for C", and B is refused."""

    kept: str
    refused: list[tuple[str, Refusal]]

    @property
    def chosen(self) -> str:
        """What takes the place of the refused, or nothing."""
        kept = " ".join(self.kept.split())
        cue = _CHOICE.search(kept) if self.refused else None
        phrase = cue and _PHRASE.match(kept, cue.end())
        return phrase[0].strip("`'\" ") if phrase else ""


def sides(text: str) -> Sides:
    """What a text turns down, whether or not that is a name, and what is left without it."""
    refused: list[tuple[str, Refusal]] = []
    cut: set[int] = set()
    for how, cue in _leading_cues(text):
        if phrase := _PHRASE.match(text, cue.end()):
            refused.append((phrase[0].strip(), how))
            cut.update(range(cue.start() if how == "passed_over" else phrase.start(), phrase.end()))
    return Sides("".join(char for at, char in enumerate(text) if at not in cut), refused)


def _leading_cues(text: str) -> Iterator[tuple[Refusal, re.Match[str]]]:
    for how, cue in _LEADS.items():
        for found in cue.finditer(text):
            before = text[: found.start()]
            is_meant = not found.lastgroup or _MAY_PREFER.search(before) or len(before.split()) <= 2
            if is_meant and not _NEGATED.search(before):
                yield how, found
