"""A review's result as candidates: its structured decisions, and its free-text comments."""

from dataclasses import replace
from typing import Final

from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.integrations.guardkit.values import field, items, name_of, text, texts
from lifecycle.integrations.sources.stated import stated
from lifecycle.service.capture import Candidate

_COMMENT_FIELDS: Final = ("comments", "review_comments", "comment", "feedback")
_COMMENT_TEXT: Final = ("text", "body", "comment", "content", "message")


def review_candidates(review: object, task_id: str | None) -> list[Candidate]:
    """`review` has `decisions` and `comments`, or is itself a comment or a list of them."""
    if isinstance(review, str | list | tuple):
        review = {"comments": review}
    decisions = [_decision(entry) for entry in items(field(review, "decisions"))]
    comments = [
        Candidate(comment if isinstance(comment, str) else text(field(comment, *_COMMENT_TEXT)))
        for name in _COMMENT_FIELDS
        for comment in items(field(review, name))
    ]
    return [from_review(candidate, task_id) for candidate in (*decisions, *comments)]


def from_review(candidate: Candidate, task_id: str | None) -> Candidate:
    return replace(
        candidate, trigger=ADRTrigger.TASK_REVIEW, command="task-review", task_id=task_id
    )


def _decision(entry: object) -> Candidate:
    if isinstance(entry, str):
        return Candidate(entry)
    title = text(field(entry, "title"))
    choice = text(field(entry, "choice", "decision")) or title
    if not choice:
        message = "A review's decision has neither a `title` nor a `choice`."
        raise BadInput("bad_input", message, "Say what was chosen. Nothing was recorded.")
    candidate = stated(
        choice,
        title=title,
        context=text(field(entry, "context")),
        rationale=text(field(entry, "rationale")),
        alternatives=texts(field(entry, "alternatives")),
        consequences=texts(field(entry, "implications", "consequences")),
    )
    return replace(
        candidate, tags=texts(field(entry, "tags"), name_of), scope=texts(field(entry, "scope"))
    )
