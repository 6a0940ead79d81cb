"""What a person says: a rule of their own, a reply to the agent, or an answer in a dialog."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from detectors.conversation import cues
from detectors.conversation.cues import NO_CHOICE_OF_DESIGN
from detectors.conversation.markdown import lines_of, opening, prose_of
from detectors.conversation.offers import (
    Choice,
    Option,
    advised_in,
    choices_in,
    options_named_in,
    proposal_in,
    reason_for,
    subject_asked,
    subject_of,
    without_recommendation,
)
from detectors.conversation.weight import TopicScorer, is_errand
from detectors.results import Detection, Draft, Exchange, probability
from detectors.text import (
    CHATTER,
    capitalised,
    is_error_text,
    is_question,
    keywords,
    lowered,
    plain,
    sentences,
    without_chatter,
)
from detectors.titles import points_back, stands_alone, titled
from detectors.words import stem

_ORDINALS = {
    "first": 0,
    "1st": 0,
    "former": 0,
    "second": 1,
    "2nd": 1,
    "third": 2,
    "3rd": 2,
    "latter": -1,
}
_PICK_ODDS = -0.6
#: The agent described each option, or the person spoke to the proposal.
_WEIGHED_ODDS = 0.4
_ASSENT_ODDS = -1.1
_SHOWN_OF_MESSAGE = 1_500
_MENDS = r"(?i)\b(?:fix|fixes|bugs?|missing|workarounds?|next steps?|execution)\b"
_WITHHOLDS = r"\b(?:not sure|no idea|won'?t work|doesn'?t work|is (?:wrong|bad|too)|don'?t like)\b"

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

_DIALOG_PICK_ODDS = -0.7
_SURE_CONFIDENCE = 0.75
_LONGEST_CLEAR_ANSWER = 200
#: About how the work goes on, and not about the product.
_PROCESS = (
    r"(?i)\b(?:ready to|proceed|next step|what next|anything else|look (?:good|right)"
    r"|(?:the|this|a|formal) plan\b|PRs?\b|pull request|commit (?:this|these|now))"
)
_INFORMS = r"(?i)^(?:we|i|it|there|that)(?: already| currently| is| was|'s| have| has)\b"
_HEDGE = (
    r"(?i)\b(?:maybe|perhaps|i think|i guess|thinking|not sure|probably|might|but)\b|[?\n]|\.\.\."
)


def hear_reply(reply: str, previous: str, scorer: TopicScorer) -> Draft | None:
    """The option that the reply picks, or the proposal that it agrees to."""
    first = next(iter(sentences(lowered(reply))), "")
    if re.search(_WITHHOLDS, first):
        return None
    for choice in (*choices_in(previous), *options_named_in(previous)):
        advised = re.search(cues.DEFERS, first) and advised_in(previous, choice.options)
        if picked := _picked(reply, choice) or (not is_question(first) and advised):
            return _pick(picked, choice, reply, previous, scorer)
    if re.match(cues.ASSENT, first) and not re.search(r"\bbut\b", first):
        return _assent(reply, previous, scorer)
    return None


def _picked(reply: str, choice: Choice) -> Option | None:
    said = lowered(reply).strip()
    opens = re.match(f"{CHATTER}(?:{cues.POINTER}|{cues.ORDINAL})", said)
    pointer = opens or re.search(cues.NAMED_POINTER, said)
    if pointer:
        rest = said[pointer.end() :].lstrip("). ")
        # "2. why is that?" asks about an option, and "1. … 2. …" goes through a list.
        asks = re.match(r"(?:why|what|how|is|does|would)\b[^.,\n]*\?", rest)
        if asks or re.search(r"\n\s*[b-f2-6][.)] ", rest) or re.match(r"\W*(?:and|\+) \d", rest):
            return None
        if ordinal := pointer.groupdict().get("ordinal"):
            return next(iter(choice.options[_ORDINALS[ordinal] :]), None)
        return next((o for o in choice.options if o.label == pointer["label"]), None)
    return _named(said, choice.options)


def _named(said: str, options: list[Option]) -> Option | None:
    """The one option that a short reply names in its own words."""
    sentence = next(iter(sentences(re.sub(r"^let'?s ", "", without_chatter(said)))), "")
    first = re.split(r"[,;\n]| (?:because|since|but|-)(?!\w)", sentence)[0]
    terms = set(map(stem, keywords(first)))
    refuses = re.search(r"\b(?:not|no|never|don'?t|overkill?)\b|n't\b", first)
    if is_question(sentence) or len(terms) > 5 or refuses:
        return None
    shared = {option: len(terms & _terms_of(option)) for option in options}
    best, second, *_ = *sorted(shared.values(), reverse=True), 0, 0
    is_clear = best > second and 2 * best >= len(terms)
    return max(shared, key=shared.__getitem__) if is_clear else None


def _terms_of(option: Option) -> set[str]:
    """Its words, and the initials that people shorten a run of them to."""
    initials = "".join(word[0] for word in re.findall(r"\w+", option.name.lower()))
    runs = {initials[n : n + size] for size in (3, 4) for n in range(len(initials) - size + 1)}
    found = keywords(option.name.replace("-", " ")) + keywords(option.name)
    # "Direct" names "directly".
    return {stem(w) for word in found for w in (word, word.removesuffix("ly"))} | runs


def _pick(
    picked: Option, choice: Choice, reply: str, previous: str, scorer: TopicScorer
) -> Draft | None:
    if re.search(cues.NO_CHOICE_OF_DESIGN, " ".join(choice.questions[-1:])):
        return None
    errands = [is_errand(option.name) for option in choice.options]
    # "Push them over a websocket" only starts like an errand.
    is_design = not (picked.label or all(errands)) and scorer.weigh(picked.name).design
    is_work = is_errand(picked.name) and 2 * sum(errands) >= len(errands) and not is_design
    # "Should I do it, or do you want to check first?" only asks for leave.
    is_work |= not picked.label and any(errands) and not is_design
    if is_work or not keywords(picked.name):
        return None
    names = ". ".join(option.name for option in choice.options)
    weight = scorer.weigh(" ".join((choice.lead, *choice.questions, names, picked.details)))
    odds = _PICK_ODDS + weight.odds - bool(re.search(_MENDS, choice.lead))
    odds += _WEIGHED_ODDS * all(option.details for option in choice.options)
    subject = choice.subject or next(filter(None, map(subject_asked, choice.questions[:1])), "")
    alternatives = tuple(option.name for option in choice.options if option != picked)
    return Draft(
        _title(picked.name, alternatives, subject, previous),
        opening([picked.name, *filter(None, [picked.details.partition("Pros:")[0].strip(": ")])]),
        confidence=probability(odds),
        source="reply",
        exchange=exchange(previous, reply),
        context=asked_in(choice.questions) or opening(prose_of(previous)[:1]),
        rationale=stated_reason(reply) or reason_for(picked, previous),
        alternatives=alternatives,
    )


def _title(name: str, alternatives: tuple[str, ...], subject: str, previous: str) -> str:
    """A bare name is explained by what it is for, or else by its rivals."""
    if not subject and (repeated := subject_of(previous)):
        rivals = set(keywords(" ".join(alternatives))) - set(keywords(name))
        subject = repeated if rivals.isdisjoint(repeated.split()) else ""
    title = titled(name, subject)
    if title == name and len(name.split()) < 3 and len(alternatives) in (1, 2):
        return titled(f"{name} instead of {' or '.join(alternatives)}")
    return title


def _assent(reply: str, previous: str, scorer: TopicScorer) -> Draft | None:
    proposal = proposal_in(previous)
    if not proposal or is_errand(proposal):
        return None
    rest = re.sub(rf"^{cues.ASSENT}[\s,.!-]*(?:let'?s )?", "", lowered(reply))
    if is_errand(rest):
        return None
    # Who repeats the proposal's words has weighed it, which a bare "yes" does not show.
    is_echoed = set(keywords(rest)) & set(keywords(proposal))
    return Draft(
        titled(re.split(r",? (?:because|since)\b", proposal)[0], subject_of(previous)),
        f"{capitalised(proposal)}.",
        confidence=probability(
            _ASSENT_ODDS + _WEIGHED_ODDS * bool(is_echoed) + scorer.weigh(proposal).odds
        ),
        source="reply",
        exchange=exchange(previous, reply),
        context=opening(prose_of(previous), 300),
        rationale=stated_reason(reply) or stated_reason(proposal),
    )


def asked_in(prose: list[str]) -> str:
    """The first question that has a subject, unlike "Which do you prefer?"."""
    questions = (text.rpartition("uestion: ")[2] for text in prose if is_question(text))
    return next((text for text in questions if len(keywords(text)) > 2), "")


def stated_reason(text: str) -> str:
    reason = re.search(r"(?i)\b(?:because|since|(?=so that )) ?([^.?!\n]{8,300})", text)
    return capitalised(reason[1].strip()) if reason else ""


def exchange(previous: str, reply: str) -> str:
    """The end of the agent's message, and what the person said to it."""
    if len(previous) > _SHOWN_OF_MESSAGE:
        previous = "…" + previous[-_SHOWN_OF_MESSAGE:].partition(" ")[2]
    return f"Agent: {previous}\n\nPerson: {reply}" if previous else f"Person: {reply}"


def hear_prompt(prompt: str, previous: str, scorer: TopicScorer) -> Draft | None:
    """The likeliest decision in a prompt. `previous` is the agent's message before it."""
    prompt = cues.ends_of(prompt)
    if is_error_text(prompt) or re.search(_FINDING, prompt) or re.match(_GIVES_A_ROLE, prompt):
        return None
    reply = hear_reply(prompt, previous, scorer) if previous else None
    if reply and reply.confidence >= 0.5:
        return reply
    lead = _ANSWERING_ODDS if previous.rstrip("* \n").endswith("?") else 0.0
    found = filter(None, (reply, hear_directive(prompt, previous, scorer, lead)))
    return max(found, key=lambda heard: heard.confidence, default=None)


def hear_directive(
    text: str, previous: str, scorer: TopicScorer, lead: float = 0.0
) -> Draft | None:
    """The sentence that most clearly says how things are to be. `lead` is added to its odds."""
    said = list(statements(text))
    by_fact = len(text) <= _LONGEST_WITH_FACTS
    directives = [sentence for sentence in said if _directs(sentence, by_fact=by_fact)]
    scored = [(_odds(sentence, scorer), sentence) for sentence in directives]
    if not scored:
        return None
    odds, best = max(scored, key=lambda pair: pair[0])
    supporting = [sentence for other, sentence in scored if other > _START + 0.4]
    odds += lead + 0.4 * (len(supporting) > 1)
    if odds < _START + 1:
        return None
    claim, alternatives = _claim(best)
    alternatives = tuple(name.removeprefix("more ") for name in alternatives)
    if alternatives and len(keywords(claim)) < 3 and not re.search(_NAMES_BOTH, claim):
        claim = f"{claim} instead of {alternatives[0]}"
    return Draft(
        titled(claim, subject_of(previous), least_words=2),
        " ".join(f"{capitalised(without_chatter(s)).rstrip('.')}." for s in supporting or [best]),
        confidence=probability(odds),
        source="prompt",
        exchange=exchange(previous, text),
        context=asked_in(prose_of(previous)[-3:]),
        rationale=stated_reason(best) or stated_reason(text) or _reason_after(best, said),
        alternatives=alternatives,
        is_project_wide=bool(re.search(cues.STANDING_RULE, lowered(best))),
    )


def _reason_after(choice: str, said: list[str]) -> str:
    """In a short prompt, a plain statement that follows the choice is its reason."""
    following = said[said.index(choice) + 1 :]
    if len(said) > 3 or not following or len(keywords(following[0])) < 2:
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
            said = lowered(part)
            bare = without_chatter(part)
            if " we " in said and (proposes := re.match(cues.PROPOSES, bare.lower())):
                yield f"let's {bare[proposes.end() :].rstrip('?')}"
                continue
            asks = is_question(part) or re.match(CHATTER + _ASKS, said)
            if not asks or re.match(_POLITE_ORDER, said):
                yield part


def _directs(sentence: str, *, by_fact: bool = True) -> bool:
    said = lowered(sentence)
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


def _odds(sentence: str, scorer: TopicScorer) -> float:
    said = without_chatter(lowered(sentence))
    signals = sum(odds for pattern, odds in _SIGNALS if re.search(pattern, said))
    # The lists cannot know every product, but its capital letter gives it away.
    signals += 0.6 * bool(re.search(r"\b(?i:use|go with|adopt|switch to) [A-Z][a-z]+\b", sentence))
    subject = scorer.weigh(sentence).odds
    # "From now on" makes a rule even of how tests are written.
    return _START + signals + (max(subject, 0) if re.search(_OPENS_A_RULE, said) else subject)


def _claim(sentence: str) -> tuple[str, tuple[str, ...]]:
    """What a sentence chooses, without its speaker and its reason, and what it turns down."""
    from detectors.clauses import clauses, turned_down_in

    sentence = re.sub(rf"(?i)^{cues.ASSENT}, ", "", without_chatter(sentence))
    # This "but" starts no clause, and the choice is wrong without what follows it.
    sentence = re.sub(r"(?i)\b(everything|everywhere|anything|all) but\b", r"\1 except", sentence)
    found = clauses(sentence.rstrip("?"))
    directing = [clause for clause in found if _directs(clause.text)]
    # A statement often leads up to its choice, or first says what it does not want.
    wanted = [c for c in found[found.index(directing[-1]) :] if c.claim] if directing else []
    instead = [clause for clause in wanted if clause.claim.startswith("instead ")]
    rules = [c for c in directing if re.search(cues.STANDING_RULE, lowered(c.text))]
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


class Answer(NamedTuple):
    question: str
    answer: str
    #: Each option's label and description.
    options: Mapping[str, str]
    header: str = ""
    notes: str = ""


def hear_answer(
    given: Answer, scorer: TopicScorer, detect: Callable[[Exchange], Detection]
) -> Draft | None:
    if re.search(NO_CHOICE_OF_DESIGN, given.question):
        return None
    options = {without_recommendation(label): text for label, text in given.options.items()}
    given = given._replace(answer=without_recommendation(given.answer), options=options)
    picked = [label for label in options if re.search(_as_item(label), given.answer)]
    is_pick = bool(picked) and len(given.answer) <= len(", ".join(picked)) + len(picked)
    is_plain = len(given.answer) <= _LONGEST_CLEAR_ANSWER and not re.search(_HEDGE, given.answer)
    if not (is_pick or is_plain):
        return _own_words(given, scorer)
    details = "\n".join(f"{label}: {options[label]}" for label in picked if options[label])
    said = f"{given.answer.rstrip('.')}. Rationale: {given.notes}" if given.notes else given.answer
    found = detect(Exchange(given.question, said, details, tuple(options)))
    weight = scorer.weigh(f"{given.question} {' '.join(options)} {given.answer}")
    is_process = re.search(_PROCESS, given.question) and not scorer.weigh(given.answer).design
    if is_process or (is_pick and is_errand(given.answer) and not found.significant):
        return None
    # The detector knows products and policies, but not the project's own parts.
    by_subject = probability(_DIALOG_PICK_ODDS + weight.odds) if is_pick else 0.0
    if not is_pick and (not found.significant or re.search(_INFORMS, given.answer)):
        return _own_words(given, scorer)
    title = _answer_title(given, found)
    return Draft(
        title,
        given.answer if given.notes or not found.decision else found.decision,
        confidence=max(found.confidence, min(by_subject, _SURE_CONFIDENCE - 0.1)),
        source="answer",
        exchange=_exchange(given),
        context="\n\n".join(filter(None, (given.question, details))),
        rationale=given.notes or found.rationale,
        alternatives=found.alternatives or tuple(o for o in options if o not in picked),
        is_sure=found.confidence >= _SURE_CONFIDENCE
        and weight.odds >= 1
        and stands_alone(title)
        and not points_back(given.answer)
        and not re.search(_PROCESS, given.question),
    )


def _answer_title(given: Answer, found: Detection) -> str:
    from detectors.titles import proposal

    subject = _subject(given)
    if found.title.lower() == f"{subject.partition(' for ')[0]}: {given.answer}".lower():
        return titled(given.answer, subject)
    if stands_alone(found.title):
        return titled(found.title, subject, least_words=3)
    if re.match(r"(?i)(?:yes|no)\b", given.answer) and "," not in given.answer:
        return titled(proposal(given.question, given.answer[0] in "yY"), subject)
    # "Include it" means what the question proposed.
    proposed = proposal(re.split(r",? or ", given.question)[0])
    is_first = given.answer == next(iter(given.options), "")
    if is_first and points_back(given.answer) and stands_alone(proposed):
        return titled(proposed)
    return titled(given.answer, subject)


def _subject(given: Answer) -> str:
    """A header such as "Format" is too short to stand alone, so add whose it is."""
    asked = subject_asked(given.question)
    owner = re.match(
        r"(?i)(?:which|what) .{3,40}? should (?:the |our )?(?!(?:we|i|it|this|they)\b)"
        r"(.{3,30}?) (?:be|use|have)\b",
        given.question,
    )
    return f"{asked} for {owner[1]}" if asked and owner else given.header or asked


def _own_words(given: Answer, scorer: TopicScorer) -> Draft | None:
    """What was typed in place of a pick. It may be a design of the person's own, or a question."""
    heard = hear_directive(given.answer, "", scorer, lead=0.6)
    return heard and heard._replace(
        title=titled(heard.title, _subject(given)),
        source="answer",
        exchange=_exchange(given),
        context=given.question,
    )


def _as_item(label: str) -> str:
    return rf"(?:^|,\s*){re.escape(label)}(?:,|$)"


def _exchange(given: Answer) -> str:
    options = "".join(f"\n- {label}: {text}".rstrip(": ") for label, text in given.options.items())
    return f"Agent: {given.question}{options}\n\nPerson: {given.answer}\n{given.notes}".strip()
