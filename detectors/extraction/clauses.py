"""Cuts an answer into statements, each with its claim, what it turns down and its reason."""

import re
from typing import NamedTuple

from detectors.language.text import is_question, sentences, trimmed

_BECAUSE = re.compile(
    r"""(?:,\ |\ \(|\ |^)(?:(?:mostly|mainly|partly|simply|just|primarily)\ )?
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
      | ,\ as\ (?=(?:the|our|most|\w+\ is|\w+\ are)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_FRONTED_REASON = re.compile(
    r"(?:(?:because|since|as(?! an? )|given(?: that)?|due to) |(?=to \w+ ))([^,]{8,200}), (.+)"
    r"|(.{4,80}?)(?:なので|ので|のため|ため)、?(.+)",
    re.IGNORECASE,
)
# "X can't cope, so we'll use Y": here the reason comes first.
_CONCLUSION = re.compile(
    r",? (?:so|therefore|hence),? (?=(?:we|i)(?:'ll|'re going|'m going| will| should| chose| went"
    r"| decided| moved| switched| are going|'re moving|'re switching|'ve)|let's|use |go with )",
    re.IGNORECASE,
)
_CONTRAST = re.compile(
    r"(?:,? (?:rather than|instead of|in place of|as opposed to|statt|anstatt|en lugar de"
    r"|en vez de|plutôt que|au lieu de|em vez de|invece di|in plaats van|zamiast|вместо)"
    r"|(?:,| and| but) not| \((?:not|rather than|instead of)"
    r"|, (?:never|(?:and )?no)(?! exceptions| question| \w+ed\b)|, replacing) ",
    re.IGNORECASE,
)
_FRONTED_CONTRAST = re.compile(
    r"(?:rather than|instead of) ([^,]{2,100}?)(?:, | (?=(?:we|i|let's)\b))(.+)", re.IGNORECASE
)
# "Over" and "versus" are contrasts only after a verb of choosing, and "over TLS" is a transport.
_PREFERENCE = re.compile(
    r"(.{0,60}?\b(?:(?:cho[os]+en?|pick(?:ed)?|prefer|(?:go|going|gone|went) with) [^,;]{2,50}?"
    r"(?= over (?!(?:tls|ssl|https?|tcp|udp|ssh|the|time)\b(?!-)))"
    r"|use [^,;]{2,50}?(?= vs\.? | versus ))"
    # With no such verb, both sides must be names: "Postgres over MySQL or MongoDB".
    r"|(?:(?:use|adopt) )?(?-i:[\w.+#-]{0,20}[A-Z][\w.+#-]{0,20}(?: [A-Z][\w.+#-]{0,20})?)"
    r"(?= over (?!(?:m?tls|ssl|https?|tcp|udp|ssh|quic|websockets?|vpn)\b)(?-i:\w?[A-Z]))"
    # Or several options follow, and nothing is being sent over them.
    r"|(?![^,;]{0,50}\b(?:sen[dt]|serv|expos|stream|talk|connect|run|spread|iterat|loop))"
    r"[^,;]{2,50}?(?= over (?!(?:m?tls|ssl|https?|tcp|udp|the|\d+)\b)[^,;]{2,40}? or ))"
    r" \S+ (.+)",
    re.IGNORECASE,
)
# In "A rather than B for C", C is what A is for.
_PURPOSE = re.compile(
    r"(?!\w+ing for )(.+?)((?<=\)) .+| (?:for|across|throughout|as (?:the|our)) .+)"
)
_CLAUSE_BREAK = re.compile(
    r"(; |: | [-–—]{1,2} |—|,? but (?!not\b)"
    r"|, (?=(?:then|it|it's|they|they're|there|there's|that's|we're|we've|we (?:can|have|need))\b))"
)
_CHATTER = re.compile(
    r"(?:(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|right|well|actually|honestly|hmm|fine|good|great"
    r"|lgtm|approved|approving|accepted|accept|agreed|rejected|reject|rejecting this|blocking|nit"
    r"|request changes|requesting changes|final|thanks|please|scrap that|given that"
    r"|scratch that|looks good|ship it|change of plan|also|note|update|no way|on second thought"
    r"|neither|none of (?:these|those|them)|good (?:point|question|call)|you're right)"
    r"(?:[,.!]+(?: |$)|$)"
    r"|(?:and|but|so(?! that)|then|actually|honestly|please|just|note that|instead,|in the end,?"
    r"|from (?:now|here) on,?|going forward,?) ))+",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"(?:(?P<reason>rationale|reason|reasoning|why)|alternatives?(?: considered)?"
    r"|rejected alternatives?|other options?):\s*(?P<text>.+)",
    re.IGNORECASE,
)


class Clause(NamedTuple):
    """In "use A rather than B because C", A is the claim, B turned down and C the reason.

    `joint` is the punctuation or word that ties it to the clause before, if any.
    """

    text: str
    claim: str
    turned_down: str = ""
    reason: str = ""
    joint: str = ""


def clauses(answer: str) -> list[Clause]:
    """The answer's statements in order, without questions and conversational openings."""
    found = []
    for sentence in sentences(answer):
        if labelled := _LABELLED.match(sentence):
            text = trimmed(labelled["text"])
            found.append(Clause(text, "", *(("", text) if labelled["reason"] else (text, ""))))
        elif not is_question(sentence):
            pieces = ["", *_CLAUSE_BREAK.split(sentence)]
            for joint, piece in zip(pieces[::2], pieces[1::2], strict=True):
                if text := _without_chatter(piece):
                    found.append(_parse(text, joint.strip()))
    return found


def _without_chatter(text: str) -> str:
    text = trimmed(text)
    chatter = _CHATTER.match(text)
    return trimmed(text[chatter.end() :]) if chatter else text


def _parse(text: str, joint: str) -> Clause:
    claim, reason = _split_reason(text)
    if fronted := _FRONTED_CONTRAST.match(claim):
        turned_down, claim = fronted.groups()
    else:
        preference = _PREFERENCE.match(claim)
        claim, *rest = preference.groups() if preference else _CONTRAST.split(claim)
        turned_down = " or ".join(rest)
        if len(rest) == 1 and " for " not in claim and (shared := _PURPOSE.match(turned_down)):
            claim, turned_down = claim + shared[2], shared[1]
    return Clause(text, trimmed(claim), trimmed(turned_down), trimmed(reason), joint)


def _split_reason(text: str) -> tuple[str, str]:
    if fronted := _FRONTED_REASON.match(text):
        return fronted[2] or fronted[4], fronted[1] or fronted[3]
    because, conclusion = _BECAUSE.search(text), _CONCLUSION.search(text)
    if conclusion and (because is None or conclusion.start() <= because.start()):
        return text[conclusion.end() :], text[: conclusion.start()]
    if because is None:
        return text, ""
    # "So that" and "otherwise" are part of the reason's meaning; "because" is not.
    start = because.start(because.lastgroup) if because.lastgroup else because.end()
    return text[: because.start()], text[start:]
