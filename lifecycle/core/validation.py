"""Turns pydantic's reports into one line that names the field."""

from enum import StrEnum
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lifecycle.core.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)
Member = TypeVar("Member", bound=StrEnum)


def validated(model: type[Model], values: object, source: str, code: str = "bad_input") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"`{'.'.join(map(str, problem['loc']))}`: {problem['msg']}"
            if problem["loc"]
            else problem["msg"]
            for problem in error.errors()[:3]
        ]
        fields = ", ".join(field.alias or name for name, field in model.model_fields.items())
        raise BadInput(
            code, f"{source}: {'; '.join(problems)}.", f"Its fields are: {fields}."
        ) from None


def member(choices: type[Member], value: object, name: str) -> Member:
    try:
        return choices(str(value).lower())
    except ValueError:
        raise BadInput(
            "bad_input", f"`{name}` cannot be {value!r}.", f"Use one of: {', '.join(choices)}."
        ) from None
