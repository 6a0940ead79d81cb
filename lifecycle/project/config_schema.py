"""Every table and key that the config files may hold."""

from collections.abc import Iterator, Mapping
from typing import Any, Final, NamedTuple

#: For each table, its keys. The empty name is the top of the file.
Schema = Mapping[str, str]

_COUNTING: Final = "count_tests test_command test_timeout"

#: `.adrl.toml`
PROJECT: Final[Schema] = {
    "": "version dir dirs lock_timeout",
    "capture": "status threshold",
    "changelog": "branch github_limit path",
    "check": "ignore proposal_days",
    "claude": "answers briefing budget dead_ends edits enforce file plan prompts remarks write_up",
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
    "graph": "embedding_dimensions embedding_model embedding_url url",
    "llm": "api_key base_url deadline model timeout",
    "search": "model",
    "state": f"count_tests_in_hooks {_COUNTING}",
}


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
            yield _unknown("", name, schema)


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
