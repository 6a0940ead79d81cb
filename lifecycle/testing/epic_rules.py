"""A state machine that drives real epics, their ADRs and handoffs, beside the model."""

import itertools
import json
import os
import shutil
import tomllib
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Final
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from lifecycle.api import SyncADRService
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.enforce.written import Rule
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace
from lifecycle.testing import strategies
from lifecycle.testing.epic_model import Epic, EpicModel, Pass, Signal
from lifecycle.testing.harness import LEGAL_SIGNALS, Harness, check_epics, check_records, pick

_SCORES: Final = dict.fromkeys(("constraints", "farley", "adzic", "debt", "learnings"), 1)

_MOST_EPICS: Final = 3
_MOST_STEPS_TO_DONE: Final = 40
#: Ways in which the passes on an option can break one rule.
_FLAWS: Final = ("few", "unviable", "unstable", "low")
_PLANNING: Final = ("planned", "blocked", "deferred")
_FINAL: Final = ("done", "cancelled")


def signals_for(model: EpicModel, name: str, text: str) -> Iterator[Signal]:
    """Every signal with each of its well-formed inputs, from the right actor."""
    epic = model.epics[name]
    options = [*epic.options, *sorted(epic.failed), "missing"]
    for signal in LEGAL_SIGNALS:
        for given in strategies.signal_inputs(signal, text, options):
            yield Signal(name, signal, model.sender(signal), given)


class GuardProbes:
    """Tries each call that breaks exactly one guard, once it is possible."""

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
        records.add_rules(
            records.create_adr(draft, actor=actor), [Rule("import", "pickle")], actor=actor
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


class EpicStateMachine(Harness):
    """Subclass it to set `config`, then `run` it. The model follows `[epics]` and `accept`."""

    cost = 3

    def __init__(self) -> None:
        super().__init__()
        self.epics = SyncEpicService(workspace=self.service.workspace)
        config = tomllib.loads(self.config)
        self.model = EpicModel(config.get("epics", {}), config.get("permissions"))
        self._probes = GuardProbes(self, self.epics, self.model)
        self._counter = itertools.count(1)
        self._words = ""
        self._sent: list[partial[Any]] = []

    def tour(self) -> None:
        self.add("default", has_criteria=True)
        self.add("default", has_criteria=False)
        first, second = self.model.epics
        self._weigh(second, 2)
        for count in (1, 4):
            self._weigh(first, count)
        for flaw in (*_FLAWS, ""):
            self._weigh(first, 2, flaw)
        self._send_first(first, "block")
        self._drive(first, "in_progress")
        for ruling in ("resume", "lisa_redecide"):
            self._send_first(first, "ralph_blocked")
            self._weigh(first, 2)
            self._send_first(first, ruling)
        self._drive(first, "implemented")
        self._send_first(first, "bart_fail_adr")
        self._drive(first, "verified")
        self._triage(first, "fix_now")
        self._send_first(first, "block")
        self._send_first(first, "rework")
        self._drive(first, "implemented")
        self._drive(second, "done")
        self._drive(first, "done")
        self.store_agrees_with_the_model()

    @initialize(words=strategies.statements())
    def start(self, words: str) -> None:
        self._words = words.replace("\0", "")
        self.add("default", has_criteria=True)

    @precondition(lambda self: len(self.model.epics) < _MOST_EPICS)
    @rule(lane=st.sampled_from(["default", "default", "other"]), has_criteria=st.booleans())
    def add(self, lane: str, has_criteria: bool) -> None:
        name = f"E{next(self._counter)}"
        outline = {"title": self._text(), "intent": self._text(), "lane": lane}
        criteria = {"acceptance_criteria": [self._text()] * has_criteria}
        self.expect_once(partial(self.epics.add, name, outline | criteria, actor="lisa"), "add")
        self.model.epics[name] = Epic(lane, has_criteria)

    @precondition(lambda self: self._in(_PLANNING))
    @rule(count=st.integers(1, 4), flaw=st.sampled_from(["", *_FLAWS]), data=st.data())
    def weigh_options(self, count: int, flaw: str, data: st.DataObject) -> None:
        self._weigh(pick(data, "epic", self._in(_PLANNING)), count, flaw)

    @precondition(lambda self: self._open())
    @rule(data=st.data())
    def send_an_allowed_signal(self, data: st.DataObject) -> None:
        self._send(pick(data, "signal", self._allowed(pick(data, "epic", self._open()))))

    @precondition(lambda self: self._open())
    @rule(until=st.sampled_from(["implemented", "verified", "done"]), data=st.data())
    def drive_on(self, until: str, data: st.DataObject) -> None:
        """Shows that every open epic has a way to reach done, and gets to the later states."""
        self._drive(pick(data, "epic", self._open()), until)

    @precondition(lambda self: self._in(["implemented"]))
    @rule(data=st.data())
    def review(self, data: st.DataObject) -> None:
        allowed = self._allowed(pick(data, "epic", self._in(["implemented"])))
        self._send(pick(data, "signal", (s for s in allowed if s.name.startswith("bart"))))

    @precondition(lambda self: self._untriaged())
    @rule(how=st.sampled_from(["fix_now", "learning", "defer"]), data=st.data())
    def triage(self, how: str, data: st.DataObject) -> None:
        self._triage(pick(data, "epic", self._untriaged()), how)

    @precondition(lambda self: self._sent)
    @rule(data=st.data())
    def retry_an_old_signal(self, data: st.DataObject) -> None:
        before = self.snapshot()
        assert not self._sent[data.draw(st.integers(0, len(self._sent) - 1))]()["changed"]
        assert self.snapshot() == before

    @invariant()
    def store_agrees_with_the_model(self) -> None:
        statuses = {record.id: record.status for record in check_records(self.service)}
        stored = {epic["id"]: epic for epic in check_epics(self.epics)}
        assert stored.keys() == self.model.epics.keys()
        for name, expected in self.model.epics.items():
            epic = stored[name]
            signals = [step["event"] for step in epic["history"] if step["event"] in LEGAL_SIGNALS]
            assert (epic["state"], signals) == (expected.state, [s.name for s in expected.signals])
            assert [statuses[decision["adr"]] for decision in epic["decisions"]] == expected.adrs
            assert [item["status"] for item in epic["feedback"]] == expected.feedback
            for option in (option for option in epic["options"] if not option["failure"]):
                counting, earlier = option["passes"], option["earlier_passes"]
                assert len(counting) == len(self.model.passes(expected, option["id"]))
                assert len(counting + earlier) == len(expected.options[option["id"]])
            for learning in expected.learnings:
                assert learning.split()[0] in json.dumps(epic), f"{name} lost a learning"

    def _text(self) -> str:
        return f"text{next(self._counter)}. {self._words}"

    def _in(self, states: Collection[str]) -> list[str]:
        return [name for name, epic in self.model.epics.items() if epic.state in states]

    def _open(self) -> list[str]:
        return [name for name, epic in self.model.epics.items() if epic.state not in _FINAL]

    def _untriaged(self) -> list[str]:
        return [name for name in self._open() if "untriaged" in self.model.epics[name].feedback]

    def _allowed(self, name: str) -> list[Signal]:
        signals = signals_for(self.model, name, self._text())
        return [signal for signal in signals if not self.model.objections(signal)]

    def _send(self, signal: Signal) -> None:
        key = f"key-{next(self._counter)}"
        send = partial(self.epics.signal, signal.epic, signal.name, signal.input)
        call = partial(send, actor=signal.actor, key=key)
        if self.expect_once(call, signal)["changed"]:
            self._sent.append(call)
        self.model.apply(signal)
        self._probes.run()

    def _weigh(self, name: str, count: int, flaw: str = "") -> None:
        ids = [f"o{next(self._counter)}" for _ in range(count)]
        proposals = [{"id": id, "title": self._text(), "approach": self._text()} for id in ids]
        propose = partial(self.epics.options, name, {"options": proposals}, actor="lisa")
        self.expect_once(propose, name)
        # No score is outside the floor and 1, so that each flaw breaks one rule.
        fair = 0.0 if flaw == "low" else self.model.min_score + (1 - self.model.min_score) / 16
        passes = [(True, fair)] * (self.model.min_passes - (flaw == "few"))
        passes += {"unviable": [(False, fair)], "unstable": [(True, 1.0)]}.get(flaw, [])
        for viable, score in passes:
            given = {"option": ids[0], "viable": viable, "scores": dict.fromkeys(_SCORES, score)}
            self.epics.evaluate(name, given, actor="lisa")
        made = [Pass(*each, next(self.model.clock)) for each in passes]
        self.model.epics[name].options = {id: made if id == ids[0] else [] for id in ids}
        self._probes.run()

    def _triage(self, name: str, how: str) -> None:
        epic = self.model.epics[name]
        position = epic.feedback.index("untriaged")
        given = {"item": self.epics.show(name)["feedback"][position]["id"], "as": how}
        if how == "defer":
            given["epic"] = f"E{next(self._counter)}"
            self.model.epics[given["epic"]] = Epic(epic.lane, has_criteria=False)
        self.expect_once(partial(self.epics.triage, name, given, actor="lisa"), given)
        epic.feedback[position] = "deferred" if how == "defer" else how
        self._probes.run()

    def _drive(self, name: str, until: str) -> None:
        for _ in range(_MOST_STEPS_TO_DONE):
            self._step_towards_done(name)
            if self.model.epics[name].state in (until, "done"):
                return
        raise AssertionError(f"{name} finds no way to {until}")

    def _step_towards_done(self, name: str) -> None:
        epic, model = self.model.epics[name], self.model
        must_decide = epic.state == "planned" or (
            epic.state == "blocked" and epic.chosen in epic.failed
        )
        blockers = model.holding_up(name) if epic.state in _PLANNING else []
        if untriaged := [n for n in (*blockers, name) if "untriaged" in model.epics[n].feedback]:
            self._triage(untriaged[0], "learning")
        elif epic.awaits_sign_off and epic.state == "verified":
            adr = str(self.epics.show(name)["adr"])
            self.expect_once(partial(self.service.accept_adr, adr, actor=model.signer), adr)
            model.sign_off(epic)
        elif blockers:
            self._send_first(blockers[0], "defer")
        elif must_decide and not (model.stable_options(name) and len(epic.options) in (2, 3)):
            self._weigh(name, 2)
        elif must_decide and not epic.has_criteria:
            self.epics.edit(name, {"acceptance_criteria": [self._text()]}, actor="lisa")
            epic.has_criteria = True
        elif must_decide:
            self._send_first(name, "lisa_ready", "lisa_redecide")
        else:
            self._send_first(
                name, "resume", "tick", "ralph_done", "bart_ok", "lovejoy_merge", "rework"
            )

    def _send_first(self, name: str, *wanted: str) -> None:
        signals = (signal for signal in self._allowed(name) if signal.name in wanted)
        allowed = [signal for signal in signals if not self.model.is_repeat(signal)]
        assert allowed, f"{name} is stuck: none of {wanted} is allowed"
        self._send(min(allowed, key=lambda signal: wanted.index(signal.name)))
