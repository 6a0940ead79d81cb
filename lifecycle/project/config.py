"""`.adrl.toml` and the user's own config: every key that they may hold, and reading them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.project.files import read_code
from lifecycle.project.repository import require_checked_out
from lifecycle.project.user_folders import cache_folder, config_folder

if TYPE_CHECKING:
    from lifecycle.core.validation import Model


#: For each table, its keys. The empty name is the top of the file.
Schema = Mapping[str, str]

_COUNTING: Final = "count_tests test_command test_timeout"

#: `.adrl.toml`
PROJECT: Final[Schema] = {
    "": "version dir dirs lock_timeout",
    "capture": "status threshold",
    "changelog": "branch github_limit path",
    "check": "ignore proposal_days",
    "claude": """answers briefing budget dead_ends digest edits enforce file plan prompts remarks
        review write_up""",
    "detector": "call_budget cues llm_extraction options stages token_budget topics unsure_margin",
    "enforce": "deny_edits",
    "epics": """budget commit_rules definition_of_done folder handoff max_iterations max_spread
        min_passes min_score quality roles tree""",
    "graph": "group_prefix project",
    "loop": "max_cost max_steps max_tokens max_turns retries roles timeout",
    "permissions": """accept confirmed deprecate discard invalidated partially_confirmed reject
        supersede undo verdict""",
    "records": "exclude include log",
    "site": "code feature_url remote_images source_url task_url title",
    "state": f"context_files format max_age_hours path {_COUNTING}",
}

#: The user's own `config.toml`
USER: Final[Schema] = {
    "": "version shared_dirs",
    "assist": "capture_in_background",
    "graph": "embedding_dimensions embedding_model embedding_url url",
    "llm": "agent api_key base_url command deadline model timeout",
    "search": "model",
    "state": f"count_tests_in_hooks {_COUNTING}",
}

CONFIG_NAME: Final = ".adrl.toml"
CONFIG_VERSION: Final = 1


class Unknown(NamedTuple):
    """A table or key that the schema lacks."""

    #: With its table, as in `capture.staus`.
    name: str
    #: The likeliest known name, if any is close.
    nearest: str
    #: The tables whose readers should tell of it. The empty name stands for every command.
    bears_on: set[str]
    #: Whether it is a setting of the other config file.
    is_misplaced: bool

    @property
    def problem(self) -> str:
        return f"`{self.name[:100]}` is not a setting."

    @property
    def advice(self) -> str:
        if self.is_misplaced:
            return "It belongs in the other config file: see docs/configuration.md."
        return f"Did you mean `{self.nearest}`?" if self.nearest else "Remove it."


def unknown_settings(values: Mapping[str, Any], schema: Schema) -> Iterator[Unknown]:
    for name, value in values.items():
        if name and name in schema:
            keys = value if isinstance(value, dict) else ()
            known = schema[name].split()
            yield from (_unknown(name, key, schema) for key in keys if key not in known)
        elif name not in schema[""].split():
            unknown = _unknown("", name, schema)
            # A table under any name is known by its keys, as `[access]` is by `accept`.
            held = set(value) if isinstance(value, dict) else set()
            unknown.bears_on.update(t for t, keys in schema.items() if held & {*keys.split()})
            yield unknown


def _unknown(table: str, key: str, schema: Schema) -> Unknown:
    from difflib import get_close_matches

    beside = [*schema[table].split(), *(() if table else filter(None, schema))]
    close = [_joined(table, each) for each in get_close_matches(key.lower(), beside, 1, 0.6)]
    # The right key under the wrong table, as when it is added at the end of the file.
    exact = [_joined(other, key) for other, keys in schema.items() if key in keys.split()]
    nearest = next(iter(exact + close), "")
    meant = nearest.partition(".")[0]
    other = USER if schema is PROJECT else PROJECT
    is_misplaced = key in other.get(table, "").split() or bool(key and not table and key in other)
    bears_on = {meant if meant in schema else "", *filter(None, [table])} if nearest else {table}
    return Unknown(_joined(table, key), nearest, bears_on, is_misplaced)


def _joined(table: str, key: str) -> str:
    return f"{table}.{key}" if table else key


class Config:
    """One table. The getters check types without pydantic, so hooks can afford them."""

    def __init__(self, values: dict[str, Any], source: str = CONFIG_NAME, prefix: str = "") -> None:
        self.values = values
        self.source = source
        self._prefix = prefix
        #: What the file holds that the schema lacks.
        self.unknown: list[Unknown] = []
        #: Told once of each of those, when a table that it bears on is read.
        self.warn: Callable[[str], None] = lambda message: None
        self._told: set[str] = set()

    @classmethod
    def load(cls, path: Path, schema: Schema = PROJECT) -> Config:
        if not path.is_file():
            require_checked_out(path)
            return cls({}, str(path))
        import tomllib

        try:
            config = cls(tomllib.loads(read_code(path)), str(path))
        except BadInput:
            raise
        except (ValueError, RecursionError) as error:
            raise BadInput(
                "bad_config", f"{path} is not valid TOML: {error}.", "Correct it and retry."
            ) from None
        if "\ufffd" in repr(config.values):
            raise BadInput("bad_config", f"{path} is not UTF-8, as TOML must be.", "Save it so.")
        if (version := config.number("version", CONFIG_VERSION)) > CONFIG_VERSION:
            raise BadInput(
                "newer_format",
                f"{path} has version {version:g}; this adrl reads up to {CONFIG_VERSION}.",
                "Upgrade adr-lifecycle.",
            )
        config.unknown = list(unknown_settings(config.values, schema))
        return config

    def warn_of_unknown(self, table: str = "") -> None:
        for each in self.unknown:
            if table in each.bears_on and each.name not in self._told:
                self._told.add(each.name)
                self.warn(f"{self.source}: {each.problem} {each.advice}")

    def section(self, name: str, *, strict: bool = False) -> Config:
        """`strict` is for a table that protects something, which a slip must not turn off."""
        for each in self.unknown if strict else ():
            if name in each.bears_on:
                raise BadInput("bad_config", f"{self.source}: {each.problem}", each.advice)
        self.warn_of_unknown(name)
        values = self._typed(name, {}, (dict,), "a table")
        return Config(values, self.source, f"{self._prefix}{name}.")

    def text(self, key: str, default: str = "") -> str:
        return str(self._typed(key, default, (str,), "text"))

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self._typed(key, default, (bool,), "true or false"))

    def number(self, key: str, default: float) -> float:
        value = self._typed(key, default, (int, float), "a number")
        if not 0 <= value <= 10**15:
            raise self.invalid(key, "a number that is not negative, of at most 15 digits")
        return float(value)

    def texts(self, key: str, default: tuple[str, ...] = ()) -> list[str]:
        value = self._typed(key, list(default), (list, str), "a list of text")
        items = [value] if isinstance(value, str) else value
        if not all(isinstance(item, str) for item in items):
            raise self.invalid(key, "a list of text")
        return list(items)

    def model(self, model: type[Model]) -> Model:
        from lifecycle.core.validation import validated

        source = f"{self.source} [{self._prefix.rstrip('.')}]"
        return validated(model, self.values, source, "bad_config")

    def invalid(self, key: str, wanted: str) -> BadInput:
        message = f"{self.source}: `{self._prefix}{key}` must be {wanted}."
        return BadInput("bad_config", message, "Correct it and retry.")

    def _typed(self, key: str, default: object, kinds: tuple[type, ...], wanted: str) -> Any:
        value = self.values.get(key, default)
        if type(value) not in kinds:
            raise self.invalid(key, wanted)
        return value


def user_cache_folder() -> Path:
    return Path(cache_folder())


def user_config_file() -> Path:
    return Path(config_folder(), "config.toml")
