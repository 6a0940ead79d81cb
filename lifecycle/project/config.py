"""`.adrl.toml` and the user's own config. Their keys are in `config_schema`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from lifecycle.core.errors import BadInput
from lifecycle.project.config_schema import PROJECT, Schema, Unknown, unknown_settings
from lifecycle.project.files import read_text
from lifecycle.project.user_folders import cache_folder, config_folder

if TYPE_CHECKING:
    from lifecycle.core.validation import Model

CONFIG_NAME: Final = ".adrl.toml"
CONFIG_VERSION: Final = 1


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
            return cls({}, str(path))
        import tomllib

        try:
            config = cls(tomllib.loads(read_text(path)), str(path))
        except BadInput:
            raise
        except (ValueError, RecursionError) as error:
            raise BadInput(
                "bad_config", f"{path} is not valid TOML: {error}.", "Correct it and retry."
            ) from None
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
                self.warn(f"{self.source}: `{each.name[:100]}` is not a setting. {each.advice}")

    def section(self, name: str) -> Config:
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
