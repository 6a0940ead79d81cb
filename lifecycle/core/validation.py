"""Turns pydantic's reports into one line that names the field."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lifecycle.core.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: object, source: str, code: str = "bad_input") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, so it is told first.
        found = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        problems = "; ".join(_described(model, problem) for problem in found[:3])
        hint = f"Its fields are: {', '.join(_fields(model))}."
        raise BadInput(code, f"{source}: {problems}.", hint) from None


def _described(model: type[BaseModel], problem: ErrorDetails) -> str:
    message = problem["msg"]
    if problem["type"] == "model_type":
        # pydantic would name our class, which means nothing to someone writing JSON.
        message = "Input should be an object"
    elif problem["type"] == "extra_forbidden":
        fields = _fields(model)
        for key in problem["loc"][:-1]:
            fields = _fields(fields[key]) if key in fields else fields
        message = f"no such key (the valid ones are: {', '.join(fields) or 'none'})"
    return f"`{'.'.join(map(str, problem['loc']))}`: {message}" if problem["loc"] else message


def _fields(kind: Any) -> dict[Any, Any]:
    """The type of each key of a model, or of the model inside a list, table or union."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return next(filter(None, map(_fields, get_args(kind))), {})
