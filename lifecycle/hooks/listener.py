"""What a person said or approved in an event: noted for a model, and judged if it is plain."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Final

from detectors import conversation
from detectors.conversation import Heard
from detectors.redaction import redact
from detectors.text import counted, normalised, without_code
from lifecycle.capture import digest
from lifecycle.capture.digest import Turn, ends_of
from lifecycle.core.errors import BadInput
from lifecycle.hooks.payload import Payload, object_at, objects_at, text_at
from lifecycle.hooks.quoting import Notice
from lifecycle.hooks.turns import Turns
from lifecycle.project import detached
from lifecycle.project.files import read_text
from lifecycle.project.private_state import leave_note
from lifecycle.project.workspace import Workspace

_MOST_CHARS: Final = 200_000
_MOST_ANSWERS: Final = 20
_SHORT_REPLY: Final = 300
#: A plan that labels more than this is listing details, so only its main decision is taken.
_MOST_LABELLED: Final = 3
_MOST_INVITATIONS: Final = 2
_INVITATION: Final = (
    "adrl holds what the user said in {}, which may contain lasting design decisions. In this"
    " project's setup the agent reads it when convenient, without asking and without delaying the"
    " task: `assist_next` with the kind `capture`, then `assist_answer` (in a shell, `adrl assist"
    " next --kind capture`). An answer only fills the user's inbox, and may well be empty."
)


Event = Iterator[tuple[Turn, Heard]]


class Listener:
    """One event's job. If it is run again, it goes on with what it had heard."""

    def __init__(self, job: str, payload: Payload, workspace: Workspace) -> None:
        self._job, self._payload, self._workspace = job, payload, workspace
        self._turns = Turns(payload)

    def run(self) -> Notice:
        plain = [(turn, heard) for turn, heard in self._heard if heard.passages or heard.whole]
        edited = self._edited
        if not plain:
            return Notice()
        from lifecycle.hooks.capture import Filing, decisions_in

        found = [draft for each in plain for draft in decisions_in(*each, self._workspace)]
        # The agent's remark comes after its edits, and a person's decision before them.
        scope = edited if self._job == "remarks" else []
        return Filing(self._payload, self._workspace).file(found, scope) if found else Notice()

    @cached_property
    def _edited(self) -> list[str]:
        # No code is edited while planning, so an edit that is noted by now follows the plan.
        if self._job == "plan" or not self._turns.has_edits():
            return []
        from lifecycle.hooks.capture import settle_scopes

        return settle_scopes(self._turns, self._workspace)

    @cached_property
    def _heard(self) -> list[tuple[Turn, Heard]]:
        readers = {"answers": self._answers, "plan": self._plan, "prompts": self._prompt}
        event = () if self._job == "edits" else readers.get(self._job, self._remarks)()
        session, today = text_at(self._payload, "session_id"), time.strftime("%Y-%m-%d")
        found = [(turn._replace(session=session, date=today), heard) for turn, heard in event]
        said = [turn for turn, _ in found if turn.kind != "item"]
        if said and self._workspace.config.section("claude").flag("digest", True):
            # A full disk must not cost the plain decision too.
            with suppress(OSError):
                digest.note(self._workspace, said)
        return found

    def _answers(self) -> Event:
        response = object_at(self._payload, "tool_response")
        given = object_at(self._payload, "tool_input")
        asked = objects_at(response, "questions") or objects_at(given, "questions")
        answers, annotations = object_at(response, "answers"), object_at(response, "annotations")
        if len(asked) == 1 and (typed := text_at(response, "response")):
            answers.setdefault(text_at(asked[0], "question"), typed)
        for question, picks in list(answers.items())[:_MOST_ANSWERS]:
            picks = picks if isinstance(picks, list) else [picks]
            answer = _readable(", ".join(pick for pick in picks if isinstance(pick, str)))
            annotation = object_at(annotations, question)
            if answer in ("", "[No preference]") or annotation.get("unanswered"):
                continue
            offered = next((entry for entry in asked if entry.get("question") == question), {})
            options = {
                _readable(text_at(option, "label")): _readable(text_at(option, "description"))
                for option in objects_at(offered, "options")
            }
            question, notes = _readable(question), _readable(text_at(annotation, "notes"))
            offer = "\n- ".join([question, *(f"{name}: {text}" for name, text in options.items())])
            # After a time-out, whatever was selected is nobody's choice.
            is_chosen = "afkTimeoutMs" not in response
            said = ends_of(f"{answer}\n{notes}".strip(), 1_200, 400)
            turn = Turn("answer" if is_chosen else "item", said, ends_of(offer, 1_500, 0))
            passage = conversation.in_dialog(question, answer, options, notes)
            yield turn, Heard([passage], may_bind=is_chosen)

    def _plan(self) -> Event:
        response = object_at(self._payload, "tool_response")
        # The host may leave the text out, and name the file that it kept the plan in.
        file = text_at(response, "filePath")
        plan = _readable(
            conversation.plan_in(conversation.typed_in(text_at(self._payload, "prompt")))
            or text_at(response, "plan")
            or text_at(object_at(self._payload, "tool_input"), "plan")
            or (read_text(file) if file.endswith(".md") and os.path.isfile(file) else "")
        )
        if plan and not response.get("awaitingLeaderApproval"):
            # A subagent's plan was approved by no person.
            is_approved = not response.get("isAgent")
            turn = Turn("plan" if is_approved else "item", ends_of(without_code(plan), 4_000, 600))
            labelled, whole = conversation.in_labels(plan), conversation.in_plan(plan)
            is_few = len(labelled) <= _MOST_LABELLED
            may_bind = is_approved and is_few and not conversation.is_repair(plan)
            yield turn, Heard(labelled if is_few else labelled[:1], whole, may_bind)

    def _prompt(self) -> Event:
        typed = conversation.typed_in(text_at(self._payload, "prompt"))
        prompt = ends_of(_readable(ends_of(typed, _MOST_CHARS // 2, 20_000)), 1_200, 400)
        if not prompt:
            return
        previous = self._turns.previous_message()
        options = conversation.options_in(previous) if previous else {}
        if not (options and prompt.endswith("?")):
            # While the person only asks about the options, they stay open.
            self._turns.forget_message()
        # A project's own stages, cues or topics may find a decision in any wording.
        is_tuned = bool(self._workspace.config.section("detector").values)
        passages = conversation.in_prompt(prompt, previous, options, every_sentence=is_tuned)
        yield (
            Turn("prompt", prompt, _offer(previous, options if len(prompt) < _SHORT_REPLY else {})),
            Heard(passages),
        )

    def _remarks(self) -> Event:
        message = _readable(text_at(self._payload, "last_assistant_message"))
        for passage in conversation.in_remarks(message):
            yield Turn("item", f"Agent: {passage.exchange.answer}"), Heard([passage])


def _offer(message: str, options: dict[str, str]) -> str:
    """As much of the agent's message as a reply to it needs: more, if it asks something."""
    prose = re.sub(r"\n\s*\n", "\n", without_code(message)).strip()
    shown = ends_of(prose, 300, 900) if options or "?" in prose[-400:] else ends_of(prose, 150, 450)
    # The names of options that a reply points at must survive the cut.
    cut = [f"{label}) {name[:200]}" for label, name in options.items() if name not in shown]
    return "\n".join([*cut, shown])


def _readable(text: str) -> str:
    """Redacted before anything is cut from it, as half a secret would pass later."""
    if len(text) > _MOST_CHARS:
        message = f"The text has {len(text):,} characters; the limit is {_MOST_CHARS:,}."
        raise BadInput("too_large", message)
    return redact(normalised(text)).strip()


def invite(payload: Payload, workspace: Workspace) -> Notice:
    """At a pause, ask the agent to answer what waits, unless that is only small talk."""
    talks = {
        turn.session
        for turn in digest.waiting(workspace)
        if turn.kind in ("answer", "plan")
        or (turn.kind == "prompt" and not conversation.is_small_talk(turn.text, turn.offer))
    }
    session = text_at(payload, "session_id")
    names = (f"invitation {count} {session}" for count in range(_MOST_INVITATIONS))
    if talks and session and not payload.get("agent_id") and any(map(leave_note, names)):
        return Notice(_INVITATION.format(counted(len(talks), "conversation")))
    return Notice()


def read_in_background(workspace: Workspace) -> Notice:
    """When a conversation ends, have the user's model answer, if their own config says so."""
    is_wanted = workspace.user_config.section("assist").flag("capture_in_background")
    if is_wanted and digest.waiting(workspace):
        detached.spawn(workspace, "lifecycle", "assist", "run", "--kind", "capture")
    return Notice()
