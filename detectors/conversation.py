"""What is plain in a conversation with a coding agent, as exchanges for the chain to judge.

That is an answered question, a labelled decision, an approved plan or a stated rule. The rest is
left for a model. Every prompt comes through here, so patterns stay uncompiled until needed.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from detectors.results import Draft, Exchange
from detectors.text import (
    is_error_text,
    is_question,
    keywords,
    lowered,
    plain,
    sentences,
    shorten,
    unmarked,
    without_chatter,
    without_code,
)

if TYPE_CHECKING:
    from detectors import DecisionDetector

#: A longer prompt is a brief or a paste, which only a model can read.
_LONGEST_PROMPT = 600
_LONGEST_REPLY = 80
_MOST_JUDGED = 10

#: Hosts wrap what they add to a prompt in tags such as `<system-reminder>` and `<ide_selection>`.
_HOST_TAG = r"(?s)<([a-z]+(?:[-_][a-z]+)+)(?: [^<>]{0,200})?>.*?(?:</\1>|$)"
_HOST_OPENINGS = ("[Request interrupted", "Caveat:", "This session is being", "Stop hook feedback")
_PLAN_PROMPT = r"(?i)\s*(?:please )?(?:implement|execute|follow) (?:the following|this) plan\b:?"
_PLAN_LABEL = (
    r"(?i)^(?:(?:(?:implementation )?plan(?: for| to)?|(?-i:[A-Z]{2,10}-\d+)|#\d+)\b[\s:+,–—-]*)+"
    r"|[\s:–—-]+(?:implementation(?: plan)?|plan)$"
)
_APPROACH = r"(?i)(?:the |proposed )?(?:approach|solution|design|goal|summary|overview)\b"
#: "## Option 1: X", "**A) X**", "| **A. X** | y |" and "1. **X** - y".
_OPTION = (
    r"(?im)^ {0,3}(?:[-*|#]+ +)?(?:\*\*)?(?P<word>(?:option|approach) +)?\(?(?P<label>[a-f1-6])"
    r"(?:\*\*)?(?:[).:]| [-–—])(?:\*\*)? +(?:\*\*)?(?P<name>.+?)(?:\*\*|:? [-–—|] |: |$)"
)
#: "**X** (option 2)"
_OPTION_NAMED = r"(?i)\*\*([^*\n]{4,80})\*\* \((?:option|approach) ([a-f1-6])\)"
_POINTER = (
    r"(?:(?:let'?s |i'?d |we'?ll )?(?:go with|do|take|use) )?(?:option )?\(?([a-f1-6])"
    r"(?=$|[).,:;!\n]| (?:is|please|and|but|because)\b)(?!\.\d)"
    r"|.*\b(?:i'?d|let'?s|we'?ll) (?:go with|do|take|use) option ([a-f1-6])\b"
)
_RULE = (
    r"\b(?:from (?:now|here) on|going forward|as a rule|everywhere|wherever|must"
    r"|instead of|rather than|we(?:'ve| have)? (?:decided|chose)|decision:)"
    r"|(?:^|\b(?:let'?s|but|and|we(?:'ll| will| should)?) )"
    r"(?:always|never|use|store|adopt|go with|switch to|migrate|standardi[sz]e|drop)\b"
)
_EVERYWHERE = r"\b(?:from (?:now|here) on|going forward|as a rule|everywhere|wherever)\b"
_ANNOUNCES = r"\b(?:i|we)(?:'ve| have)? (?:decided|chosen?|opted|went with|settled on)\b"
_CONVENTION = (
    r"\b(?:added|documented)\b.{0,80}?\b(?:lint\w* rule|(?:claude|agents|contributing)\.md\b"
    r".{0,80}?\b(?:pattern|convention|rule|policy))"
)
_RECOMMENDED = r"(?i) ?[(\[](?:recommended|preferred)[^()]*[)\]]"
_SMALL_TALK = """
    hello hey morning afternoon evening night today tomorrow weekend bye goodbye cheers thank sorry
    great nice cool perfect awesome excellent lovely fine okay sure yep yeah nope lgtm looks sounds
    done hope had doing going help helps helpful lot job day see back welcome very continue proceed
    ahead carry commit push run tests test try retry please lunch break
"""


class Passage(NamedTuple):
    """An exchange to judge, and the parts of a record that its own markup gives."""

    exchange: Exchange
    parts: Draft = Draft("")


class Heard(NamedTuple):
    """What is plain in one turn of a conversation."""

    passages: Sequence[Passage]
    #: A plan as a whole, which is judged unless one of its labelled decisions is sure.
    whole: Passage | None = None
    #: Whether a person's choice here may become a record without a review.
    may_bind: bool = False


_FOR_EVERYWHERE = Draft("", is_project_wide=True)


def typed_in(prompt: str) -> str:
    """What a person typed, without what the host added."""
    if prompt.lstrip().startswith(_HOST_OPENINGS):
        return ""
    return (re.sub(_HOST_TAG, "", prompt) if "<" in prompt else prompt).strip()


def plan_in(prompt: str) -> str:
    """The plan that a prompt tells the agent to carry out, or an empty string."""
    opening = "plan" in prompt[:60].lower() and re.match(_PLAN_PROMPT, prompt)
    return prompt[opening.end() :].strip() if opening else ""


def is_small_talk(prompt: str, previous: str) -> bool:
    """Whether it only greets, thanks or urges on, with no options on offer."""
    return len(set(keywords(prompt)) - set(_SMALL_TALK.split())) < 2 and not options_in(previous)


def is_repair(plan: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:plan\W+)?(?:(?:bug|hot)?fix|debug|repair)\b", plan))


def may_announce(message: str) -> bool:
    said = lowered(message)
    return "decision" in said or bool(re.search(f"{_ANNOUNCES}|{_CONVENTION}", said))


def options_in(message: str) -> dict[str, str]:
    """The last run of options that the agent labelled, by label. Numbered steps are none."""
    runs: dict[tuple[bool, bool], dict[str, str]] = {}
    for found in re.finditer(_OPTION, without_code(message)):
        label, name = found["label"].lower(), re.sub(_RECOMMENDED, "", unmarked(found["name"]))
        form = bool(found["word"]), label.isalpha()
        if label in "a1":
            runs[form] = {}
        runs.setdefault(form, {})[label] = name.strip(" :")
    asks_which = re.search(r"(?i)\b(?:options|which|prefer)\b", message)
    offers = (runs[form] for form in sorted(runs, reverse=True) if any(form) or asks_which)
    named = {label.lower(): name for name, label in re.findall(_OPTION_NAMED, message)}
    # Questions get letters too.
    return next((run for run in offers if len(run) > 1 and "?" not in str(run)), named)


def in_prompt(
    prompt: str, previous: str, options: Mapping[str, str], *, every_sentence: bool = False
) -> list[Passage]:
    """A reply to the agent's `previous` message, or else the rules that the prompt states."""
    if is_error_text(prompt):
        return []
    if len(prompt) > _LONGEST_PROMPT:
        prompt = prompt[:_LONGEST_PROMPT].rpartition("\n\n")[0]
    reply = without_chatter(prompt)
    pointer = options and re.match(_POINTER, lowered(reply))
    if pointer and (label := pointer[1] or pointer[2]) in options:
        rest = reply[pointer.end() :].lstrip(").,:;! ")
        asks = any(map(is_question, sentences(reply)[:2])) and len(reply) <= _LONGEST_REPLY
        if not asks:
            reason = rest if rest.startswith("because") else ""
            answer = f"{options[label]} {reason}".strip()
            details = shorten(plain(previous.partition(options[label])[2]), 200)
            offered = tuple(options.values())
            return [Passage(Exchange(_question(previous), answer, details, offered, "reply"))]
    said = [each for each in sentences(plain(prompt)) if not is_question(each)]
    rules = [
        Passage(
            Exchange("", without_chatter(each), source="prompt"),
            Draft("", is_project_wide=bool(re.search(_EVERYWHERE, lowered(each)))),
        )
        for each in said
        if every_sentence or re.search(_RULE, without_chatter(lowered(each)))
    ]
    is_reply = said and len(prompt) <= _LONGEST_REPLY and previous.rstrip("* \n").endswith("?")
    if is_reply and not rules and re.match(r"(?i)(?:yes|yeah|yep|sure|agreed|go ahead)\b", prompt):
        return [Passage(Exchange(sentences(plain(previous))[-1], prompt, source="prompt"))]
    return rules[:_MOST_JUDGED]


def _question(message: str) -> str:
    """The last question that has a subject, unlike "Which do you prefer?"."""
    asked = [each.rpartition(": ")[2] for each in sentences(plain(message)) if is_question(each)]
    about = (each for each in reversed(asked) if len(set(keywords(each)) - {"prefer"}) > 1)
    return next(about, "")


def in_dialog(question: str, answer: str, options: Mapping[str, str], notes: str) -> Passage:
    """An answer in the host's dialog. `options` maps each label to its description."""
    answer = re.sub(_RECOMMENDED, "", answer)
    offered = {re.sub(_RECOMMENDED, "", label): text for label, text in options.items()}
    details = f"{answer}: {offered[answer]}" if offered.get(answer) else ""
    is_pick = answer in offered or (not offered and len(answer) <= _LONGEST_REPLY)
    source = "answer" if is_pick else "prompt"
    exchange = Exchange(question, answer, details, tuple(offered), source)
    return Passage(exchange, Draft("", rationale=notes))


def in_plan(plan: str) -> Passage | None:
    """A plan's main decision. Its steps and files say how, so only its opening is judged."""
    from detectors.labels import labelled_parts, lines_of

    lines = [line for line in lines_of(plan) if not line.cells]
    if not lines:
        return None
    start = next((n for n, line in enumerate(lines) if re.fullmatch(_APPROACH, line.text)), 0)
    heading = unmarked(re.sub(_PLAN_LABEL, "", lines[0].text)) if lines[0].is_heading else ""
    opening = lines[start + lines[start].is_heading :][:1]
    approach = next((line.text for line in opening if not line.is_heading), "")
    parts = list(labelled_parts(lines))
    context = next((part.context for part in parts if part.context), "")
    rationale = next((part.rationale for part in parts if part.rationale), "")
    alternatives = next((part.alternatives for part in parts if part.alternatives), ())
    said = ". ".join(filter(None, (heading.rstrip("."), approach)))
    exchange = Exchange("", said, shorten(context, 500), source="plan")
    # A heading such as "Reliable events" names only a goal, so the chain titles the approach.
    title = heading if len(keywords(heading)) > 2 else ""
    return Passage(exchange, Draft(title, rationale=rationale, alternatives=alternatives))


def in_labels(markdown: str, source: str = "label") -> list[Passage]:
    from detectors.labels import labelled_decisions

    return [
        Passage(Exchange("", f"We decided: {each.decision}", each.title, source=source), each)
        for each in labelled_decisions(markdown)
    ]


def in_remarks(message: str) -> list[Passage]:
    """What the agent labels as decided, says that it has chosen, or has made a project rule."""
    if is_error_text(message):
        return []
    found = in_labels(message, "remark")
    for each in sentences(plain(message)):
        if re.search(_CONVENTION, lowered(each)):
            found.append(Passage(Exchange("", each, source="convention"), _FOR_EVERYWHERE))
        elif re.match(_ANNOUNCES, lowered(each)) and not is_question(each):
            found.append(Passage(Exchange("", each, source="remark")))
    return found[:_MOST_JUDGED]


def judged(passage: Passage, detector: "DecisionDetector") -> Draft | None:
    """The passage as a draft, if the chain finds a decision in it."""
    exchange, parts = passage
    found = detector.detect(*exchange[:4], source=exchange.source)
    if not found.significant:
        return None
    from detectors.titles import points_back, shortened, stands_alone, titled

    title = parts.title or found.title
    if parts.decision:
        # A labelled decision comes with its topic, which only a bare choice needs before it.
        choice = re.split(r"(?<=\w)[.;:](?:\s|$)|\n|,? (?:because|since) ", parts.decision)[0]
        title = titled(choice, parts.title, least_words=3)
    is_loose = exchange.source in ("prompt", "remark", "note") and not stands_alone(title)
    if is_loose or not keywords(title):
        return None
    return parts._replace(
        title=shortened(title),
        decision=parts.decision or found.decision,
        context=parts.context or found.context,
        rationale=parts.rationale or found.rationale,
        alternatives=parts.alternatives or found.alternatives,
        confidence=found.confidence,
        source=exchange.source,
        is_sure=found.settled and stands_alone(title) and not points_back(exchange.answer),
    )
