"""Cuts an answer into statements, each with its claim, what it turns down and its reason."""

import re
from typing import NamedTuple

from detectors.language.text import is_question, sentences, trimmed

_BECAUSE = re.compile(
    r"""(?:,\ |\ \(|\ |^)(?:(?:mostly|mainly|partly|simply|just|primarily)\ )?
        (?: because(?:\ of)? | since(?!\ (?:\d|last\b|then\b|v\d)) | so\ that | given(?:\ that|(?=\ (?:the|our|how)))
          | due\ to | in\ order\ to | otherwise | that\ way
          | so(?=\ (?:we|it|they|you|i|the|a|an|no|nobody|nothing|there|one|each|any|every|both|\w+s\ (?:can|don't|stay)|\w+\ (?:can|can't|never|is|are))\b)
          | as(?=\ (?:we|it|it's|they|there|there's|nobody|our\ \w+\ \w|the\ \w+\ (?:is|are|has|can't|needs?)))
          | (?=to\ (?:avoid|keep|prevent|reduce|ensure|save|cut|guarantee|satisfy|meet|stay|limit|rule\ out)\b)
          | weil | denn | damit | porque | ya\ que | pois | parce\ que | pour\ que | puisque | perché
          | omdat | eftersom | ponieważ | потому\ что | так\ как | çünkü )(?:[,:]?\ |(?<=\ ))
      | ,\ (?:so|as|which|car|da|want|or\ else)\  | ，?因为""",
    re.IGNORECASE | re.VERBOSE,
)
_FRONTED_REASON = re.compile(
    r"(?:(?:because|since|as|given(?: that)?|due to) |(?=to \w+ ))([^,]{8,200}), (.+)"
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
    r"|(?:,| and) (?:not|never(?! \w+ (?:it|them)\b))|, (?:and )?no|, replacing) ",
    re.IGNORECASE,
)
_FRONTED_CONTRAST = re.compile(r"(?:rather than|instead of) ([^,]{2,100}), (.+)", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"; |: | [-–—]{1,2} |—|, but (?:no[,:] )?")
_CHATTER = re.compile(
    r"(?:(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|right|well|actually|honestly|hmm|fine|good|great"
    r"|lgtm|approved|approving|accepted|accept|agreed|rejected|reject|rejecting this|blocking|nit"
    r"|request changes|requesting changes|decision|recommendation|final|thanks|please|scrap that"
    r"|scratch that|looks good|ship it|change of plan|also|note|update|no way|on second thought)"
    r"(?:[,.:;!]+(?: |$)|$| [-–—] )"
    r"|(?:and|but|so|then|actually|please|just|note that|instead,?|from (?:now|here) on,?"
    r"|going forward,?) ))+",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"(?:(?P<reason>rationale|reason|reasoning|why)|alternatives?(?: considered)?"
    r"|rejected alternatives?|other options?):\s*(?P<text>.+)",
    re.IGNORECASE,
)


class Clause(NamedTuple):
    """In "use A rather than B because C", A is the claim, B turned down and C the reason."""

    text: str
    claim: str
    turned_down: str = ""
    reason: str = ""
    opens_sentence: bool = False


def clauses(answer: str) -> list[Clause]:
    """The answer's statements in order, without questions and conversational openings."""
    found = []
    for sentence in sentences(answer):
        if labelled := _LABELLED.match(sentence):
            text = trimmed(labelled["text"])
            found.append(Clause(text, "", *(("", text) if labelled["reason"] else (text, ""))))
        elif not is_question(sentence):
            parts = filter(None, map(_without_chatter, _CLAUSE_BREAK.split(sentence)))
            found += (_parse(part)._replace(opens_sentence=not i) for i, part in enumerate(parts))
    return found


def _without_chatter(text: str) -> str:
    text = trimmed(text)
    chatter = _CHATTER.match(text)
    return trimmed(text[chatter.end() :]) if chatter else text


def _parse(text: str) -> Clause:
    claim, reason = _split_reason(text)
    if fronted := _FRONTED_CONTRAST.match(claim):
        turned_down, claim = fronted.groups()
    else:
        claim, *rest = _CONTRAST.split(claim)
        turned_down = " or ".join(rest)
    return Clause(text, trimmed(claim), trimmed(turned_down), trimmed(reason))


def _split_reason(text: str) -> tuple[str, str]:
    if fronted := _FRONTED_REASON.match(text):
        return fronted[2] or fronted[4], fronted[1] or fronted[3]
    because, conclusion = _BECAUSE.search(text), _CONCLUSION.search(text)
    if conclusion and (because is None or conclusion.start() <= because.start()):
        return text[conclusion.end() :], text[: conclusion.start()]
    if because is None:
        return text, ""
    # "So that" and "otherwise" are part of the reason's meaning; "because" is not.
    keeps_marker = because[0].strip(" ,(").lower().startswith(("so", "otherwise", "or else"))
    return text[: because.start()], text[because.start() if keeps_marker else because.end() :]
