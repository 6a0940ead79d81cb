"""One thing that `check` has to say."""

from typing import Any, Final, Literal, NamedTuple

#: Warnings that a project may turn off. Errors cannot be.
OPTIONAL_WARNINGS: Final = (
    "ambiguous_link",
    "broken_link",
    "decision_rewritten",
    "empty_scope",
    "hook_errors",
    "no_successor",
    "number_mismatch",
    "stale_proposal",
    "status_differs_from_history",
    "unknown_setting",
    "unused_folder",
)


class Finding(NamedTuple):
    #: Relative to the ADR folder, as in `list`.
    file: str
    line: int
    code: str
    severity: Literal["error", "warning"]
    message: str
    remedy: str
    #: The other files concerned, or the names of those that are missing.
    others: tuple[str, ...] = ()
    #: `--fix` has an answer for it.
    fixable: bool = False
    #: An error that the base has too, and so only a warning.
    inherited: bool = False

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"others": list(self.others)}
