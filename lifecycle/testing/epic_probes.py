"""Calls that break exactly one rule. Chance seldom finds them, so each is tried once it can be."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Final
from unittest.mock import patch

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.git.run import run_git
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.workspace import Workspace
from lifecycle.rules.written import Rule
from lifecycle.service.rules import add_rules
from lifecycle.service.sync_service import SyncADRService
from lifecycle.testing import strategies
from lifecycle.testing.epic_model import Epic, EpicModel, Signal
from lifecycle.testing.harness import Harness
from lifecycle.testing.invariants import LEGAL_SIGNALS

_SCORES: Final = dict.fromkeys(("constraints", "farley", "adzic", "debt", "learnings"), 1)


def signals_for(model: EpicModel, name: str, text: str) -> Iterator[Signal]:
    """Every signal with each of its well-formed inputs, from the right actor."""
    epic = model.epics[name]
    options = [*epic.options, *sorted(epic.failed), "missing"]
    for signal in LEGAL_SIGNALS:
        for given in strategies.signal_inputs(signal, text, options):
            yield Signal(name, signal, model.sender(signal), given)


class GuardProbes:
    def __init__(self, harness: Harness, epics: SyncEpicService, model: EpicModel) -> None:
        self._harness = harness
        self._epics = epics
        self._model = model
        self._tried: set[tuple[str, ...]] = set()

    def run(self) -> None:
        for name, epic in self._model.epics.items():
            for signal in signals_for(self._model, name, "probe"):
                for variant in (signal, signal._replace(actor="a stranger")):
                    codes = self._model.objections(variant)
                    # Once the ADR is accepted, its own guards no longer stand behind the review's.
                    stage = epic.adrs[-1:] if signal.name == "bart_ok" else []
                    stage += ["rivals"] * ("rivals" in variant.input)
                    if len(codes) == 1 and self._is_untried(variant.name, *codes, *stage):
                        self._expect(variant, min(codes))
                if not self._model.objections(signal) and not self._model.is_repeat(signal):
                    self._with_a_damaged_file(signal)
                    self._with_a_broken_rule(signal)
                    self._as_an_agent_of_the_loop(signal, epic)
            self._past_the_epic(name, epic)
            self._triage_by_other_roles(name, epic)

    def _is_untried(self, *trial: str) -> bool:
        is_new = trial not in self._tried
        self._tried.add(trial)
        return is_new

    def _expect(self, signal: Signal, code: str, epics: SyncEpicService | None = None) -> None:
        send = partial((epics or self._epics).signal, signal.epic, signal.name, signal.input)
        self._harness.expect_refusal(partial(send, actor=signal.actor), {code}, signal)

    def _with_a_damaged_file(self, signal: Signal) -> None:
        if signal.name not in ("ralph_done", "bart_ok") or not self._is_untried(signal.name):
            return
        epic, is_handoff = self._epics.show(signal.epic), signal.name == "ralph_done"
        record = self._harness.service.get_adr(str(epic["adr"]))
        assert record
        file = self._harness.root / str(epic["handoff"] if is_handoff else record.location)
        saved = file.read_bytes()
        if is_handoff:
            file.write_bytes(saved.replace(b"## Approach", b"Do less.\n\n## Approach", 1))
        else:
            file.unlink()
        self._expect(signal, "handoff_changed" if is_handoff else "hypothesis_undecided")
        file.write_bytes(saved)

    def _with_a_broken_rule(self, signal: Signal) -> None:
        """In a copy, since it needs git and a record that the model does not know."""
        if signal.name != "bart_ok" or not shutil.which("git") or not self._is_untried("rule"):
            return
        copy = Path(shutil.copytree(self._harness.root, self._harness.root.with_name("with-git")))
        run_git(copy, "init", "-q")
        (copy / "work.py").write_text("import pickle\n")
        workspace = Workspace.open(copy)
        workspace.cache_dir = copy.with_name("with-git-cache")
        records, actor = SyncADRService(workspace=workspace), self._model.signer or "ann"
        draft = ADREntity(title="No pickle", decision="Use JSON.", status=ADRStatus.ACCEPTED)
        add_rules(
            records, records.create_adr(draft, actor=actor), [Rule("import", "pickle")], actor=actor
        )
        self._expect(signal, "rule_broken", SyncEpicService(workspace=workspace))

    def _as_an_agent_of_the_loop(self, signal: Signal, epic: Epic) -> None:
        least = self._model.min_passes
        is_lacking = any(len(self._model.passes(epic, option)) < least for option in epic.options)
        if "option" not in signal.input or not is_lacking or not self._is_untried("loop"):
            return
        workspace = self._epics.workspace
        call = {"ADRL_CALL": "probe", "ADRL_EPIC": signal.epic, "ADRL_OPTION": ""}
        with patch.dict(os.environ, call, ADRL_ROOT=str(workspace.root)):
            agent = SyncEpicService(workspace=workspace)
        self._expect(signal, "too_few_passes", agent)
        unasked: dict[str, Any] = {"option": signal.input["option"], "viable": True}
        evaluate = partial(agent.evaluate, signal.epic, unasked | {"scores": _SCORES}, actor="lisa")
        self._harness.expect_refusal(evaluate, {"pass_not_independent"}, "An unasked pass")

    def _past_the_epic(self, name: str, epic: Epic) -> None:
        for status in epic.adrs[-1:]:
            # A signer's acceptance is their own, and so can be undone.
            is_signed = self._model.signer and status == "accepted"
            if not is_signed and self._is_untried("undo", status):
                adr = str(self._epics.show(name)["adr"])
                code = "open_hypothesis" if status == "proposed" else "done_by_epic"
                undo = partial(self._harness.service.undo, adr, "why", actor="ann")
                self._harness.expect_refusal(undo, {code}, adr)

    def _triage_by_other_roles(self, name: str, epic: Epic) -> None:
        for position, status in enumerate(epic.feedback):
            if status in ("untriaged", "fix_now") and self._is_untried("triage", status):
                given = {"item": f"F{position + 1}", "as": "learning"}
                for actor in sorted(self._model.may_not_triage()):
                    triage = partial(self._epics.triage, name, given, actor=actor)
                    self._harness.expect_refusal(triage, {"wrong_role"}, f"Triage by {actor}")
