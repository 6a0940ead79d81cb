"""The tools for epics. Each docstring is the description that a model reads."""

from typing import Annotated, Any, Literal

from pydantic import Field

from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.mcp.project import Actor, Key, Project
from lifecycle.mcp.results import Brief, Epics, EpicSummary, EpicWritten, Handoff

Input = Annotated[dict[str, Any] | None, Field(description="`epic_next` gives its schema.")]


class EpicTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    async def epic_list(self) -> Epics:
        """List the epics in order, each with its state and whose turn it is."""
        return Epics.model_validate({"epics": await self._project.epics().list_epics()})

    async def epic_show(self, id: str) -> EpicSummary:
        """Read one epic in full: options, evaluations, notes, feedback and history."""
        return EpicSummary.model_validate(await self._project.epics().show(id))

    async def epic_next(
        self, id: Annotated[str | None, Field(description="Default: the epic that is due.")] = None
    ) -> Brief:
        """Learn what an epic needs now: the task, who does it, and the calls that would succeed.

        Start here before any other epic tool.
        """
        return Brief.model_validate(await self._project.epics().next(id))

    async def epic_input(
        self,
        id: str,
        op: Literal["add", "edit", "options", "evaluate", "note", "triage"],
        input: Input,
        actor: Actor = None,
        key: Key = None,
    ) -> EpicWritten:
        """Add an epic, or add to one without changing its state.

        add, edit: {title, intent, acceptance_criteria?, definition_of_done?, lane?, order?}
        options: {options: [{id, title, approach, assumptions?}]}
        evaluate: {option, viable, scores: {constraints, farley, adzic, debt, learnings}, notes?};
          scores are 0 to 1, and each call is one more pass, so retry with a key
        note: {text, assumption?}
        triage: {item, as: fix_now | defer | learning, epic?}
        """
        options = self._project.writing_as(actor, key)
        operation = getattr(self._project.epics(), op)
        return EpicWritten.model_validate(await operation(id, input, **options))

    async def epic_signal(
        self,
        id: str,
        signal: Annotated[str, Field(description=f"One of: {', '.join(SENDERS)}.")],
        input: Input = None,
        actor: Actor = None,
        key: Key = None,
    ) -> EpicWritten:
        """Move an epic, and its ADR with it. Each signal belongs to one role's actors.

        An implementer who cannot go on sends ralph_blocked: {evidence, constraint}.
        A refusal changes nothing, and says what to do next.
        """
        options = self._project.writing_as(actor, key)
        moved = await self._project.epics().signal(id, signal, input, **options)
        return EpicWritten.model_validate(moved)

    async def epic_handoff(self, id: str, actor: Actor = None) -> Handoff:
        """Write a decided epic's handoff file again, restoring its fixed layers, and return it."""
        options = self._project.writing_as(actor, None)
        return Handoff.model_validate(await self._project.epics().handoff(id, **options))
