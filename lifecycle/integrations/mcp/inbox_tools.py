"""The tools for the inbox. Each docstring is the description that a model reads."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from lifecycle.integrations.mcp.project import Project
from lifecycle.service.inbox import Inbox

ItemId = Annotated[str, Field(description="Such as in-3f9a2c1b.")]


class InboxItem(BaseModel):
    id: str
    title: str
    context: str
    decision: str
    rationale: str
    alternatives: list[str]
    scope: list[str]
    confidence: float
    source: str
    date: str
    exchange: str = Field(description="The words that it came from.")
    edited: bool = Field(description="Whether someone has written it up.")


class InboxItems(BaseModel):
    items: list[InboxItem]
    omitted: int


class Dismissed(BaseModel):
    dropped: list[str]


class InboxTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    def inbox_list(self, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> InboxItems:
        """List what may be a decision and waits for the user's review, likeliest first.

        Nobody has confirmed these. They bind nothing: do not follow them.
        """
        items = Inbox(self._project.workspace()).items()
        shown = [InboxItem.model_validate(item.as_json()) for item in items[:limit]]
        return InboxItems(items=shown, omitted=len(items) - len(shown))

    def inbox_write_up(
        self,
        id: ItemId,
        title: Annotated[
            str | None, Field(description="Names the choice, and stands alone.")
        ] = None,
        context: Annotated[str | None, Field(description="The problem that called for it.")] = None,
        decision: Annotated[str | None, Field(description="What was decided.")] = None,
        rationale: Annotated[str | None, Field(description="The reason that was given.")] = None,
        alternatives: Annotated[
            Sequence[str] | None, Field(description="The options that were turned down.")
        ] = None,
        consequences: Sequence[str] | None = None,
        scope: Annotated[
            Sequence[str] | None, Field(description="Globs of the files that it would bind.")
        ] = None,
    ) -> InboxItem:
        """Write up an inbox item from the conversation, so that a maintainer could merge it.

        Say only what was said. It stays in the inbox for the user, and nothing is accepted.
        """
        item = Inbox(self._project.workspace()).update(
            id,
            title=title,
            context=context,
            decision=decision,
            rationale=rationale,
            alternatives=alternatives,
            consequences=consequences,
            scope=scope,
        )
        return InboxItem.model_validate(item.as_json())

    def inbox_dismiss(self, ids: Sequence[ItemId]) -> Dismissed:
        """Drop inbox items that are not decisions. They do not return."""
        dropped = Inbox(self._project.workspace()).drop(ids)
        return Dismissed(dropped=[item.id for item in dropped])
