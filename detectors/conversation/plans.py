"""What the agent writes: a plan that was approved, or a choice that it announces."""

import re
from collections.abc import Callable, Iterator

from detectors.conversation import cues
from detectors.conversation.markdown import Section, opening, sections
from detectors.conversation.prompts import stated_reason
from detectors.conversation.weight import TopicScorer, is_errand
from detectors.results import Detection, Draft, probability
from detectors.text import capitalised, is_error_text, is_question, keywords, lowered, trimmed
from detectors.titles import stands_alone, titled

_START = -0.8
_LEAST_ODDS = -0.9
#: Further down, "Design" or "Summary" heads a detail of one step.
_OPENING_SECTIONS = 7
_MANY_SECTIONS = 12
_SHOWN = 2_000
_LABEL = (
    r"(?i)^(?:(?:(?:implementation |design |refactoring )?plan(?: for| to)?|feat(?:ure)?|phase \d+"
    r"|(?-i:[A-Z]{2,10}-\d+)|#\d+)\b[\s:+,–—-]*)+|[\s:–—-]+(?:implementation(?: plan)?|plan)$"
    r"| \((?:#|[A-Z]{2,10}-)\d+\)"
)
_REPAIR = (
    r"^(?:(?:bug|hot)?fix|debug|investigate|diagnose|repair|resolve|address|correct|review|audit)"
    r"|\b(?:bugs?|fix(?:es)?|regression|crash\w*|broken|flaky|failing"
    r"|don't|doesn't|isn't|can't|won't|not being|stale|wrong|incorrect|fails|hangs|leaks?)\b"
)
_UPKEEP = (
    r"\b(?:tests?|coverage|docs?|documentation|readme|changelog|typos?|lint|comments|wording"
    r"|(?:error|warning|log) messages?|clean ?up|feedback|bump|rename"
    r"|rebase|merge conflicts?)\b|\.md\b|^(?:upgrade|rotate|renew|backfill|speed up|optimi[sz]e)\b"
)
#: The plan says that it follows the design that there is.
_ROUTINE = (
    r"\bno (?:behaviou?r(?:al)?|functional) changes?\b|\breusing\b"
    r"|\b(?:using|following|mirroring) the existing\b"
)
#: It says why a rival was not taken.
_TURNS_DOWN = r"\b(?:w(?:as|ere) (?:considered|rejected|ruled out)|we (?:looked at|considered))\b"
_CHOSEN = r"(?i)[(\[*](?:chosen|selected|recommended|preferred)\b|[✅✓✔]"
_RESHAPES = (
    r"\b(?:replac|migrat|switch|adopt|introduc|redesign|restructur|unif|consolidat|extract|split"
    r"|remov|mov|chang|integrat|standardi|decoupl|deprecat)(?:e|es|ing|ion|y|[sz]e|)\b"
    r"|\b(?:instead of|rather than)\b"
)
_DIAGNOSIS = r"\b(?:root cause|diagnosis|bugs?|issues found|symptoms?|repro\w*)\b"
_CONTEXT = r"(?:the )?(?:context|background|problem|motivation|current (?:state|behaviou?r))\b"
_APPROACH = (
    r"(?:the |proposed |recommended |chosen |key |high-level |target )?(?:design )?"
    r"(?:decisions?|approach|solution|design|architecture|goals?|objective|summary|overview)\b"
)
_DECIDED = r"(?:the |key )?(?:(?:design |architecture )?decision$|(?:target|proposed) architecture)"
_REASON = r"(?:why|rationale|benefits|reasons?|key insight)\b"
_ALTERNATIVES = r"\b(?:alternatives?|rejected|options considered)\b"
_DELIBERATION = rf"\b(?:decisions?|architecture|trade-?offs?)\b|{_ALTERNATIVES}"
_INTENT = (
    r"(?i)\b(?:the (?:goal|fix|plan|idea|solution)|this (?:change|plan|pr|update)|instead|we(?:'ll"
    r"| will| need| want)|wants? to|needs? to|should)\b|^(?:use|add|replace|move|store|switch)\b"
)

#: Only so many passages of a message are judged, however long it is.
MOST_JUDGED = 10

#: Agents sound sure about trifles, so the subject must be weighty whatever the detector says.
_LEAST_WEIGHT = 1.0
_CONVENTION_CONFIDENCE = 0.6
_GOES_ON = r"(?:It|Its|That|This|They|The (?:main )?reason|Otherwise|Rationale|Why)\b[^?]*$"
#: The agent repeats a decision, or only advises one.
_NOT_ITS_OWN = (
    r"\badr[- ]?\d|\bas (?:you )?(?:asked|requested|chose|agreed|decided|instructed)\b"
    r"|\b(?:per|following) your\b|\byou (?:chose|picked|selected|decided|asked for)\b"
    r"|\b(?:i'd|recommend|suggest|if (?:you|we))\b"
)


def hear_plan(plan: str, scorer: TopicScorer) -> Draft | None:
    """The plan's main decision. Its steps and files say how, so only its opening is weighed."""
    parts = [part for part in sections(plan, run_in=True) if part.heading or part.lines]
    if not parts:
        return None
    heading, lead = parts[0].heading, parts[0].prose()
    background = _under(_CONTEXT, parts)
    decided = _under(_DECIDED, parts[:_OPENING_SECTIONS])
    approach = decided or _under(_APPROACH, parts[:_OPENING_SECTIONS])
    intent = approach or [s for s in lead + background if re.search(_INTENT, s)] or lead
    name = trimmed(re.sub(_LABEL, "", heading))
    is_named = keywords(name) and not re.fullmatch(f"{_CONTEXT}|{_APPROACH}", lowered(name))
    if not (is_named or intent):
        return None
    intent = [re.sub(r"(?i)^(?:decision|(?:phase|step) \d): ", "", s) for s in intent]
    name = name if is_named else intent[0]
    # Outside a section on the approach, no sentence is sure to name the choice.
    decision = opening(intent if approach or name in intent else [name, *intent])
    context = opening([s for s in background or lead if not s.endswith(tuple(intent))])
    odds = _odds(name, f"{decision} {context}", parts, scorer)
    if odds < _LEAST_ODDS:
        return None
    return Draft(
        _title(name, intent, names_choice=bool(decided) or _adds_product(approach, name, scorer)),
        decision,
        confidence=probability(odds),
        source="plan",
        exchange=plan if len(plan) <= _SHOWN else plan[:_SHOWN].rpartition(" ")[0] + "…",
        context=context,
        rationale=opening(_under(_REASON, parts), 400) or stated_reason(f"{decision} {context}"),
        alternatives=_alternatives(parts, decision),
    )


def is_repair(plan: str) -> bool:
    """Whether the plan's heading says that it mends a fault."""
    heading = next((part.heading for part in sections(plan) if part.heading), "")
    return bool(re.search(_REPAIR, lowered(re.sub(_LABEL, "", heading))))


def _under(heading: str, parts: list[Section]) -> list[str]:
    """The prose of the first section with such a heading, or of its first subsection."""
    for part, following in zip(parts, [*parts[1:], Section("", [])], strict=True):
        if re.match(heading, lowered(part.heading)):
            return part.prose() or ([] if part.lines else following.prose())
    return []


def _odds(name: str, summary: str, parts: list[Section], scorer: TopicScorer) -> float:
    said = lowered(name)
    headings = lowered("\n".join(part.heading for part in parts[1:]))
    text = lowered("\n".join(line for part in parts[:_OPENING_SECTIONS] for line in part.lines))
    signals = (
        (re.search(_REPAIR, said), -1.8),
        (re.search(_UPKEEP, said), -2.0),
        (re.search(_DIAGNOSIS, headings), -1.0),
        (re.search(_RESHAPES, said), 0.5),
        (len(parts) >= _MANY_SECTIONS, 0.3),
        (re.search(r"\b(?:instead of|rather than)\b", summary), 0.4),
        (re.search(_DELIBERATION, headings), 0.8),
        (re.search(_TURNS_DOWN, text), 0.8),
        (re.search(_ROUTINE, text), -0.5),
    )
    # Any plan's summary speaks of tests and fixes in passing, so it cannot count much against it.
    subject = 0.6 * scorer.weigh(name).odds + 0.5 * max(scorer.weigh(summary).odds, -0.5)
    return _START + subject + sum(odds for is_met, odds in signals if is_met)


def _adds_product(approach: list[str], name: str, scorer: TopicScorer) -> bool:
    """Whether the approach opens with a technology, where the heading names none."""
    first = "".join(approach[:1])
    return bool(scorer.weigh(first).technologies) and not scorer.weigh(name).technologies


def _title(name: str, intent: list[str], *, names_choice: bool) -> str:
    """A heading such as "Reliable events" names only a goal, so the choice takes its place."""
    chooses = r"(?i)(?:use|adopt|store|replace|switch|migrate|move|we(?:'ll| will) use)\b"
    is_goal = len(name.split()) < 4 or re.search(_REPAIR, lowered(name))
    if intent and is_goal and (names_choice or re.match(chooses, intent[0])):
        name = re.split(r"(?<=.{20}): ", intent[0])[0]
    return titled(re.split(r",? (?:because|since|so that)\b", name)[0])


def _alternatives(parts: list[Section], decision: str) -> tuple[str, ...]:
    from detectors.clauses import clauses, turned_down_in

    listed = [
        Section("", [line]).prose()
        for part in parts
        if re.search(_ALTERNATIVES, lowered(part.heading))
        for line in part.lines
        if re.match(r"[-*] |\d\. ", line) and not re.search(_CHOSEN, line)
    ]
    return tuple(opening(item, 200) for item in listed[:6]) or turned_down_in(clauses(decision))


def hear_remarks(
    message: str, scorer: TopicScorer, detect: Callable[[str], Detection]
) -> list[Draft]:
    """The choices that a message announces, in order."""
    if is_error_text(message):
        return []
    found = []
    for passage in list(dict.fromkeys(_announcements(message)))[:MOST_JUDGED]:
        if re.search(cues.CONVENTION, lowered(passage)):
            found.append(_convention(passage))
        elif scorer.weigh(passage).odds >= _LEAST_WEIGHT and not is_errand(passage):
            # One that was announced by a label or a heading has lost its cue.
            has_cue = re.search(cues.ANNOUNCEMENT, lowered(passage))
            found += _choice(passage, detect(passage if has_cue else f"We decided: {passage}"))
    return found


def _announcements(message: str) -> Iterator[str]:
    """Each sentence that announces a choice, with the next if that gives the reason."""
    for section in sections(message):
        prose = section.prose()
        is_listed = re.search(r"(?i)\bdecisions?(?: made)?$", section.heading)
        for sentence, following in zip(prose, [*prose[1:], ""], strict=False):
            said = lowered(sentence)
            announces = is_listed or re.search(f"{cues.ANNOUNCEMENT}|{cues.CONVENTION}", said)
            if announces and not is_question(sentence) and not re.search(_NOT_ITS_OWN, said):
                sentence = re.sub(r"(?i)^(?:\w+ )?decision(?: made)?: ", "", sentence)
                yield opening([sentence, following]) if re.match(_GOES_ON, following) else sentence


def _choice(passage: str, found: Detection) -> list[Draft]:
    if not (found.significant and stands_alone(found.title)):
        return []
    # "For X I went with Y" leaves its speaker in the middle of the title.
    title = re.sub(
        r"^For (.{2,40}?),? (?:I|we) (?:went with|chose|picked) (.+)", r"Use \2 for \1", found.title
    )
    heard = Draft(
        title, passage, confidence=found.confidence, source="remark", exchange=f"Agent: {passage}"
    )
    return [heard._replace(rationale=found.rationale, alternatives=found.alternatives)]


def _convention(passage: str) -> Draft:
    documented = re.search(r"(?i)\b(?:explain|describ|document)\w* (the .+?)(?: with |$)", passage)
    rule = re.sub(r"(?i)^.*?\b(?:added|introduced|created|enabled) ", "add ", passage)
    return Draft(
        titled(f"follow {documented[1]}" if documented else rule),
        capitalised(passage.rstrip(":")),
        confidence=_CONVENTION_CONFIDENCE,
        source="remark",
        exchange=f"Agent: {passage}",
        is_project_wide=True,
    )
