"""What both state machines stand on: a throw-away project, and the rules for any call."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import ClassVar, Final, TypeVar

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from lifecycle.core.errors import AdrlError
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.workspace import Workspace
from lifecycle.service.sync_service import SyncADRService

Result = TypeVar("Result")

#: Examples, and steps in each.
_PROFILES: Final = {"quick": (12, 20), "long": (200, 40)}


def run(machine: type["Harness"], profile: str | None = None, *, shrink: bool = True) -> None:
    """Raises AssertionError with the steps that broke a rule.

    `quick` is seeded. `long`, also chosen by HYPOTHESIS_PROFILE=long, differs on each run.
    """
    name = profile or ("long" if os.environ.get("HYPOTHESIS_PROFILE") == "long" else "quick")
    if name not in _PROFILES:
        raise ValueError(f"The profile must be one of {', '.join(_PROFILES)}, not {name!r}.")
    examples, steps = _PROFILES[name]
    guided = machine()
    try:
        guided.tour()
    finally:
        guided.teardown()
    chosen = settings(
        max_examples=examples // machine.cost,
        stateful_step_count=steps,
        derandomize=name == "quick",
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=chosen)


class Harness(RuleBasedStateMachine):
    #: The text of the `.adrl.toml` to run under.
    config: ClassVar[str] = ""
    #: A machine whose steps are this many times dearer gets as many times fewer examples.
    cost: ClassVar[int] = 1

    def __init__(self) -> None:
        super().__init__()
        self._scratch = Path(tempfile.mkdtemp(prefix="adrl-harness-")).resolve()
        self.root = self._scratch / "project"
        self.root.mkdir()
        (self.root / CONFIG_NAME).write_text(self.config, "utf-8")
        self.service = SyncADRService(workspace=self.open_workspace("cache"))

    def open_workspace(self, cache: str) -> Workspace:
        workspace = Workspace.open(self.root)
        # The temporary folder may itself lie inside someone's repository.
        workspace.git, workspace.cache_dir = None, self._scratch / cache
        return workspace

    def tour(self) -> None:
        """A fixed walk, taken before the random ones, past what they would seldom meet."""

    def teardown(self) -> None:
        shutil.rmtree(self._scratch)

    def snapshot(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.root.rglob("*") if file.is_file()}

    def expect_refusal(
        self, call: Callable[[], object], codes: Collection[str], what: object
    ) -> None:
        before = self.snapshot()
        try:
            call()
        except AdrlError as refusal:
            assert refusal.code in codes, f"{what}: refused as {refusal.code}, expected {codes}"
            assert refusal.hint, f"{what}: the refusal names no next step"
        else:
            raise AssertionError(f"{what} went through, but should be refused: {codes}")
        assert self.snapshot() == before, f"{what} was refused, but changed a file"

    def expect_once(self, call: Callable[[], Result], what: object) -> Result:
        """The call succeeds, and repeating it changes nothing."""
        try:
            result = call()
            after = self.snapshot()
            call()
        except AdrlError as error:
            raise AssertionError(f"{what} should go through: {error.code}: {error}") from error
        assert self.snapshot() == after, f"{what} changed a file when it was repeated"
        return result
