"""The tools for epics."""

from typing import Annotated, Any, Literal

from pydantic import Field

from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.mcp.project import Actor, Key, Result, Tools, returns
from lifecycle.planning.results import EpicSummary

Input = Annotated[dict[str, Any] | None, Field(description="`epic_next` gives its schema.")]


class EpicTools(Tools):
    @returns(epics=list)
    def epic_list(self) -> Result:
        """List the epics in order, each with its state and whose turn it is."""
        return {"epics": self._project.epics().list_epics()}

    @returns(EpicSummary)
    def epic_show(self, id: str) -> Result:
        """Read one epic in full: options, evaluations, notes, feedback and history."""
        return self._project.epics().show(id)

    @returns(id=str | None, task=str, allowed=list, blocked=list, inputs=list, context=dict)
    def epic_next(
        self, id: Annotated[str | None, Field(description="Default: the epic that is due.")] = None
    ) -> Result:
        """Learn what an epic needs now: the task, who does it, and the calls that would succeed.

        Start here before any other epic tool.
        """
        return self._project.epics().next(id)

    @returns(EpicSummary, allowed=list, changed=bool, warnings=list)
    def epic_input(
        self,
        id: str,
        op: Literal["add", "edit", "options", "evaluate", "note", "triage"],
        input: Input,
        actor: Actor = None,
        key: Key = None,
    ) -> Result:
        """Add an epic, or add to one without changing its state. The first brings more tools.

        add, edit: {title, intent, acceptance_criteria?, definition_of_done?, lane?, order?}
        options: {options: [{id, title, approach, assumptions?}]}
        evaluate: {option, viable, scores: {constraints, farley, adzic, debt, learnings}, notes?};
          scores are 0 to 1, and each call is one more pass, so retry with a key
        note: {text, assumption?}
        triage: {item, as: fix_now | defer | learning, epic?}
        """
        options = self._project.writing_as(actor, key)
        result: Result = getattr(self._project.epics(), op)(id, input, **options)
        return result

    @returns(EpicSummary, allowed=list, changed=bool, warnings=list)
    def epic_signal(
        self,
        id: str,
        signal: Annotated[str, Field(description=f"One of: {', '.join(SENDERS)}.")],
        input: Input = None,
        actor: Actor = None,
        key: Key = None,
    ) -> Result:
        """Move an epic, and its ADR with it. Each signal belongs to one role's actors.

        An implementer who cannot go on sends ralph_blocked: {evidence, constraint}.
        A refusal changes nothing, and says what to do next.
        """
        options = self._project.writing_as(actor, key)
        return self._project.epics().signal(id, signal, input, **options)

    @returns(id=str, path=str, text=str, changed=bool)
    def epic_handoff(self, id: str, actor: Actor = None) -> Result:
        """Write a decided epic's handoff file again, restoring its fixed layers, and return it."""
        options = self._project.writing_as(actor, None)
        return self._project.epics().handoff(id, **options)
