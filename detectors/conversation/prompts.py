"""What a person types: a plan to carry out, a reply to the agent, or a rule of their own."""

import re
from collections.abc import Iterator

from detectors.conversation import cues
from detectors.conversation.heard import Heard
from detectors.conversation.markdown import lines_of, prose_of
from detectors.conversation.replies import asked_in, exchange, hear_reply, stated_reason
from detectors.conversation.titles import subject_of, telling_words, titled, without_chatter
from detectors.conversation.weight import Scales, is_errand
from detectors.language.text import (
    capitalised,
    is_error_text,
    is_question,
    plain,
    sentences,
)
from detectors.odds import probability

_START = -1.8
#: A statement that answers the agent's question is likelier to settle something.
_ANSWERING_ODDS = 0.4
#: In a longer prompt, a statement of fact describes how things are and lays down no rule.
_LONGEST_WITH_FACTS = 400
_FACT = f"{cues.STATED_RULE}|^{cues.OPENING_RULE}"
#: Each wording, and what it adds to the log-odds of a decision.
_SIGNALS = (
    (cues.STANDING_RULE, 1.6),
    (r"\b(?:always|never)\b(?! mind)|\bby default\b|\bdefaults? to\b", 0.8),
    (r"\b(?:instead|rather|in favou?r of|no longer|prefer|switch\w* (?:\w+ )?(?:to|from))\b", 0.9),
    (r"\b(?:let'?s|we(?:'ll| will| should| must)) (?:use|store|go|adopt|keep|drop|move)\b", 0.5),
    (r"^(?:use|store|adopt|replace|migrate|do not|don'?t)\b|\bgoing with\b", 0.5),
    (r"\b(?:decided|we chose|we went with|we won'?t|not going to|^use \S+ for)\b", 1.0),
    (r"\b(?:all|every|each|no) (?:\w+ ){1,2}(?:must|should|to have)\b|\bwe don'?t need\b", 0.7),
    (r"\b(?:must|ha(?:s|ve) to be)\b", 0.3),
    (_FACT, 0.6),
    (r"^(?:stop \w+ing|decision:)|\banymore\b|\b(?:this|our) (?:repo|project|codebase)\b", 0.6),
    (
        r"\b(?:the existing|that one|(?:for|in) this|there)\b(?! (?:is|are|should|repo|project))",
        -0.6,
    ),
    (r"\bmy\b(?! (?:preference|opinion|view|vote))", -1.0),
    (r"^(?:always|never)\b(?! mind)|, not (?!sure|yet|now)", 0.6),
    (r"\b(?:because|since|so that)\b", 0.3),
    (r"\b(?:maybe|perhaps|might|wonder\w*|what if|whether|not sure|guess|at some point)\b", -3.0),
    (r"\b(?:could|probably|later|thinking|assume|if (?:we|you|i))\b", -0.6),
    (r"\b(?:this (?:file|function|line|test|time|pr)|here|today|temporarily|right now)\b", -0.7),
    (r"\bshould (?:have \w+ed|be (?:fine|ok|enough|working|there)|work|pass|now|see|mean)\b", -2.0),
    (r"\?$", -0.5),
)
_OPENS_A_RULE = r"\bfrom (?:now|here) on\b|\bgoing forward\b"
#: Quoted or printed lines, and listed findings that cite a line of code.
_PASTED = (
    r"\s*(?:[>+|$#{\[]|//|===|---|at |\d{2,4}[-/:]\d\d|(?:WARN\w*|Warning|INFO|DEBUG|hint|note):"
    r"|(?:[-*]|\d+\.) .{0,40}?\w\.\w+:\d+)|\s{4}"
)
#: How the agent is to talk or behave, which says nothing of the software.
_CONDUCT = (
    r"\byour (?:answers?|repl(?:y|ies)|responses?|summar\w+|tone|messages?)\b|\b(?:tell|ask) me\b"
    r"|\b(?:answer|reply|respond|speak|talk)(?: to me)? in\b|\bbe (?:brief|concise|terse)\b"
)
#: The place in "dont" and "were going" where hurried typing leaves one out.
_LACKS_APOSTROPHE = (
    r"(?im)(?:(?<=\b(?:do|wo|ca|is)n)|(?<=\bdoesn)|(?<=\bshouldn))(?=t\b)"
    r"|(?<=^we)(?=re (?:not )?\w+ing\b)|(?<=\blet)(?=s (?:do|go|use)\b)|(?<=^let)(?=s )"
)
_GIVES_A_ROLE = r"(?i)\s*(?:you are|you're|act as) an? "
#: Where a statement gives way to a question, or a question to a statement.
_TURN = r"(?i)(?:,| -+) (?=(?:can|could|would) (?:you|we)\b|(?:what|how|is|does) |i(?:['’]d| want))"
_ASKS = r"(?:why|what|how|where|which|can|could|would|should|shall|is|are|does|do (?:we|you))\b"
_UNWANTED = r"(?i)n['’]?t (?:think we )?(?:need|want) ([\w -]{3,40}?)(?:,| but)"
_NAMES_BOTH = r"(?i) (?:with|from) |\bnot\b|n['’]t\b|\bnever\b"
_POLITE_ORDER = rf"(?:\w+, )?(?:can|could) you (?:please |just )?{cues.IMPERATIVE}"
#: A review tool's finding, which people paste in to have it fixed.
_FINDING = r"(?im)\b(?:low|medium|high|critical) severity\b|(?:^|\. )consider (?:\w+ing|whether)\b"


def hear_prompt(prompt: str, previous: str, scales: Scales) -> Heard | None:
    """The likeliest decision in a prompt. `previous` is the agent's message before it."""
    prompt = cues.ends_of(prompt)
    if is_error_text(prompt) or re.search(_FINDING, prompt) or re.match(_GIVES_A_ROLE, prompt):
        return None
    reply = hear_reply(prompt, previous, scales) if previous else None
    if reply and reply.confidence >= 0.5:
        return reply
    lead = _ANSWERING_ODDS if previous.rstrip("* \n").endswith("?") else 0.0
    found = filter(None, (reply, hear_directive(prompt, previous, scales, lead)))
    return max(found, key=lambda heard: heard.confidence, default=None)


def hear_directive(text: str, previous: str, scales: Scales, lead: float = 0.0) -> Heard | None:
    """The sentence that most clearly says how things are to be. `lead` is added to its odds."""
    said = list(statements(text))
    by_fact = len(text) <= _LONGEST_WITH_FACTS
    directives = [sentence for sentence in said if _directs(sentence, by_fact=by_fact)]
    scored = [(_odds(sentence, scales), sentence) for sentence in directives]
    if not scored:
        return None
    odds, best = max(scored, key=lambda pair: pair[0])
    supporting = [sentence for other, sentence in scored if other > _START + 0.4]
    odds += lead + 0.4 * (len(supporting) > 1)
    if odds < _START + 1:
        return None
    claim, alternatives = _claim(best)
    alternatives = tuple(name.removeprefix("more ") for name in alternatives)
    if alternatives and len(telling_words(claim)) < 3 and not re.search(_NAMES_BOTH, claim):
        claim = f"{claim} instead of {alternatives[0]}"
    return Heard(
        titled(claim, subject_of(previous), least_words=2),
        " ".join(f"{capitalised(without_chatter(s)).rstrip('.')}." for s in supporting or [best]),
        probability(odds),
        "prompt",
        exchange(previous, text),
        context=asked_in(prose_of(previous)[-3:]),
        rationale=stated_reason(best) or stated_reason(text) or _reason_after(best, said),
        alternatives=alternatives,
        is_project_wide=bool(re.search(cues.STANDING_RULE, cues.lowered(best))),
    )


def _reason_after(choice: str, said: list[str]) -> str:
    """In a short prompt, a plain statement that follows the choice is its reason."""
    following = said[said.index(choice) + 1 :]
    if len(said) > 3 or not following or len(telling_words(following[0])) < 2:
        return ""
    reason = following[0]
    is_order = _directs(reason) or is_errand(reason) or re.match(r"(?i)add\b", reason)
    return "" if is_order else capitalised(reason.rstrip("."))


def statements(text: str) -> Iterator[str]:
    """The person's own sentences, without questions and pasted output."""
    lines = lines_of(text)
    own = "\n".join(line for line in lines if not (re.match(_PASTED, line) or is_error_text(line)))
    own = re.sub(_LACKS_APOSTROPHE, "'", own)
    # "I'd prefer that" may be completed by a list.
    for sentence in sentences(plain(re.sub(r"(?<=\bthat)\n[-*] ", " ", own))):
        for part in re.split(_TURN, sentence):
            said = cues.lowered(part)
            bare = without_chatter(part)
            if " we " in said and (proposes := re.match(cues.PROPOSES, bare.lower())):
                yield f"let's {bare[proposes.end() :].rstrip('?')}"
                continue
            asks = is_question(part) or re.match(cues.CHATTER + _ASKS, said)
            if not asks or re.match(_POLITE_ORDER, said):
                yield part


def _directs(sentence: str, *, by_fact: bool = True) -> bool:
    said = cues.lowered(sentence)
    if re.search(_CONDUCT, said):
        return False
    if will := re.search(cues.WILL, said):
        action = re.sub(r"^(?:to|not) ", "", said[will.end() :].strip())
    elif re.match(cues.IMPERATIVE, without_chatter(said)):
        action = re.sub(r"^(?:do not|don'?t) ", "", without_chatter(said))
    else:
        is_stated = by_fact and re.search(_FACT, without_chatter(said))
        is_rule = (is_stated or re.search(cues.STANDING_RULE, said)) and not is_errand(said)
        return bool(is_rule or re.search(_OPENS_A_RULE, said))
    return bool(re.search(cues.STANDING_RULE, said)) or not is_errand(action)


def _odds(sentence: str, scales: Scales) -> float:
    said = without_chatter(cues.lowered(sentence))
    signals = sum(odds for pattern, odds in _SIGNALS if re.search(pattern, said))
    # The lists cannot know every product, but its capital letter gives it away.
    signals += 0.6 * bool(re.search(r"\b(?i:use|go with|adopt|switch to) [A-Z][a-z]+\b", sentence))
    subject = scales.weigh(sentence).odds
    # "From now on" makes a rule even of how tests are written.
    return _START + signals + (max(subject, 0) if re.search(_OPENS_A_RULE, said) else subject)


def _claim(sentence: str) -> tuple[str, tuple[str, ...]]:
    """What a sentence chooses, without its speaker and its reason, and what it turns down."""
    from detectors.extraction.alternatives import turned_down_in
    from detectors.extraction.clauses import clauses

    sentence = re.sub(rf"(?i)^{cues.ASSENT}, ", "", without_chatter(sentence))
    # This "but" starts no clause, and the choice is wrong without what follows it.
    sentence = re.sub(r"(?i)\b(everything|everywhere|anything|all) but\b", r"\1 except", sentence)
    found = clauses(sentence.rstrip("?"))
    directing = [clause for clause in found if _directs(clause.text)]
    # A statement often leads up to its choice, or first says what it does not want.
    wanted = [c for c in found[found.index(directing[-1]) :] if c.claim] if directing else []
    instead = [clause for clause in wanted if clause.claim.startswith("instead ")]
    rules = [c for c in directing if re.search(cues.STANDING_RULE, cues.lowered(c.text))]
    claim = max(instead or rules or directing, key=lambda clause: len(clause.claim), default=None)
    text = claim.claim if claim else sentence
    speaker = (
        r"(?i)instead (?:we )?|(?:from now on|going forward|decision:),? |"
        r".{0,120}?\b(?:(?=let['’]?s (?!me )|we (?:should|must|will|need to|decided|chose) "
        r"|we(?:['’]re| are) \w+ing )"
        r"|i(?:['’]d| would)? (?:prefer|rather|want|like)(?: that| to| us to)? (?:we (?=\w))?)"
    )
    opening = re.match(speaker, text)
    text = text[opening.end() :] if opening else text
    if opening and "rather" in opening[0]:
        text = re.sub(r"(?<!more)(?<!less)(?<!rather) than .*", "", text)
    text = re.sub(r"(?i)^we(?:['’]re| are) not going with ", "do not use ", text)
    unwanted = re.findall(_UNWANTED, sentence) if instead else []
    text = re.sub(r"(?i)^(?:let['’]?s )?make sure (?:that )?", "", text)
    if opening and "want" in opening[0] and not opening[0].endswith("to "):
        text = re.sub(r" to (?=(?:be|have|use|live|go|run)\b)", " should ", text, count=1)
    return text, turned_down_in(found) or tuple(unwanted)
