"""Turns pydantic's reports into one line that names the field."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lifecycle.core.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: object, source: str, code: str = "bad_input") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_described(problem) for problem in error.errors()[:3]]
        fields = ", ".join(field.alias or name for name, field in model.model_fields.items())
        raise BadInput(
            code, f"{source}: {'; '.join(problems)}.", f"Its fields are: {fields}."
        ) from None


def _described(problem: ErrorDetails) -> str:
    # pydantic would name our class, which means nothing to someone writing JSON.
    is_model = problem["type"] == "model_type"
    message = "Input should be an object" if is_model else problem["msg"]
    return f"`{'.'.join(map(str, problem['loc']))}`: {message}" if problem["loc"] else message
