"""The possible decisions in a person's answers, an approved plan, and the agent's last words."""

import os
import re
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.integrations.claude.events import ANNOUNCEMENT
from lifecycle.integrations.claude.payload import Payload, object_at, objects_at, text_at
from lifecycle.integrations.sources.chores import vetted
from lifecycle.integrations.sources.labelled import labelled_decisions
from lifecycle.integrations.sources.outline import Block, Passage, outline, sections
from lifecycle.integrations.sources.stated import CHOICE_WORDS
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace
from lifecycle.scope.mentions import named_paths
from lifecycle.service.capture import Candidate

COMMAND: Final = "claude-code"

_MAX_CHARS: Final = 200_000
_MOST_PASSAGES: Final = 40
_PASSAGE_CHARS: Final = 2_000
_NO_ANSWER: Final = "[No preference]"
_RECOMMENDED: Final = re.compile(r"\s?\(recommended\)", re.IGNORECASE)
_DECISIONS: Final = re.compile(r"\b(?:decisions?|approach|architecture|design)\b", re.IGNORECASE)
_GOES_ON: Final = re.compile(r"(?:It|Its|That|This|They|The (?:main )?reason|Otherwise)\b[^?]*$")
#: The agent is repeating a decision, not making one.
_SECOND_HAND: Final = re.compile(
    r"\bADR[- ]?\d|\bas (?:you )?(?:asked|requested|chose|agreed|decided|instructed)\b"
    r"|\b(?:per|following) your\b|\byou (?:chose|picked|selected|decided|asked for)\b",
    re.IGNORECASE,
)


def in_answers(payload: Payload, workspace: Workspace) -> list[Candidate]:
    response = object_at(payload, "tool_response")
    asked = objects_at(response, "questions") or objects_at(
        object_at(payload, "tool_input"), "questions"
    )
    answers, annotations = object_at(response, "answers"), object_at(response, "annotations")
    if len(asked) == 1 and (typed := text_at(response, "response")):
        answers.setdefault(text_at(asked[0], "question"), typed)
    found = []
    for question in answers:
        answer, annotation = text_at(answers, question), object_at(annotations, question)
        if answer.strip() in ("", _NO_ANSWER) or annotation.get("unanswered"):
            continue
        offered = next((entry for entry in asked if entry.get("question") == question), {})
        candidate = _answered(question, answer, text_at(annotation, "notes"), offered)
        said = "\n".join((question, answer, candidate.rationale, candidate.context))
        scope = named_paths(said, workspace)
        # The dialog timed out, so whatever was selected is nobody's choice.
        found.append(replace(candidate, scope=scope, proposed="afkTimeoutMs" in response))
    return found


def _answered(question: str, answer: str, notes: str, offered: Payload) -> Candidate:
    answer = _RECOMMENDED.sub("", answer)
    options = {
        _RECOMMENDED.sub("", text_at(option, "label")): text_at(option, "description")
        for option in objects_at(offered, "options")
    }
    picked = [label for label in options if re.search(_as_item(label), answer)]
    return Candidate(
        answer,
        question,
        context="\n".join(f"{label}: {options[label]}" for label in picked if options[label]),
        options=list(options),
        rationale=notes,
        command=COMMAND,
    )


def _as_item(label: str) -> str:
    return rf"(?:^|,\s*){re.escape(label)}(?:,|$)"


def in_plan(payload: Payload, workspace: Workspace) -> list[Candidate]:
    response = object_at(payload, "tool_response")
    if response.get("awaitingLeaderApproval"):
        return []
    plan = text_at(response, "plan") or text_at(object_at(payload, "tool_input"), "plan")
    plan = plan or _saved_plan(text_at(response, "filePath"))
    blocks = _outline(plan)
    found = [vetted(labelled, workspace) for labelled in labelled_decisions(blocks)]
    if not any(candidate.stated for candidate in found):
        on_design = {block for section in sections(blocks, _DECISIONS) for block in _prose(section)}
        passages = [
            text
            for text in _prose(blocks)
            if text in on_design or " because " in text or CHOICE_WORDS.search(text)
        ]
        found = [Candidate(text) for text in passages[:_MOST_PASSAGES]]
    whole = named_paths(plan, workspace)
    # A subagent's plan was approved by no person.
    is_proposed = bool(response.get("isAgent"))
    return [_chosen(c, workspace, proposed=is_proposed, fallback_scope=whole) for c in found]


def _saved_plan(file: str) -> str:
    """The host may leave the text out, and name the file that it kept the plan in."""
    return read_text(file) if file.endswith(".md") and os.path.isfile(file) else ""


def in_remarks(payload: Payload, workspace: Workspace) -> list[Candidate]:
    blocks = _outline(text_at(payload, "last_assistant_message"))
    # Agents put `Decision:` before trifles too, and nobody has approved these, so all are judged.
    found = [
        Candidate(labelled.answer, rationale=labelled.stated.rationale)
        for labelled in labelled_decisions(blocks)
        if labelled.stated
    ]
    if not found:
        headed = sections(blocks, re.compile(r"\bdecisions\b", re.IGNORECASE))
        listed = {text for section in headed for text in _prose(section)}
        passages = [text if text in listed else _from_announcement(text) for text in _prose(blocks)]
        found = [Candidate(text) for text in filter(None, passages)][:_MOST_PASSAGES]
    return [
        _chosen(candidate, workspace, proposed=True, fallback_scope=[])
        for candidate in found
        if not _SECOND_HAND.search(candidate.answer) and not candidate.answer.endswith("?")
    ]


def _from_announcement(passage: str) -> str:
    """The sentence that announces a choice and the next, if that gives the reason."""
    sentences = re.split(r"(?<=[.!?])\s+(?=[A-Z])", passage)
    for position, sentence in enumerate(sentences):
        if re.search(ANNOUNCEMENT, sentence) and not sentence.endswith("?"):
            return " ".join([sentence, *filter(_GOES_ON.match, sentences[position + 1 :][:1])])
    return ""


def _outline(markdown: str) -> list[Block]:
    if len(markdown) > _MAX_CHARS:
        message = f"The text has {len(markdown):,} characters; the limit is {_MAX_CHARS:,}."
        raise BadInput("too_large", message)
    return outline(markdown)


def _prose(blocks: list[Block]) -> list[str]:
    return [block.text[:_PASSAGE_CHARS] for block in blocks if isinstance(block, Passage)]


def _chosen(
    candidate: Candidate, workspace: Workspace, *, proposed: bool, fallback_scope: list[str]
) -> Candidate:
    return replace(
        candidate,
        trigger=ADRTrigger.IMPLEMENTATION_CHOICE,
        command=COMMAND,
        scope=named_paths(candidate.answer, workspace) or fallback_scope,
        proposed=proposed,
    )
