"""The arguments that several tools share."""

from typing import Annotated

from pydantic import Field

RecordId = Annotated[str | int, Field(description="Such as ADR-0007, 7 or a file name.")]
Actor = Annotated[
    str | None,
    Field(description="One of the actors in the server's instructions. Default: the first."),
]
Key = Annotated[
    str | None, Field(description="Makes a retry safe: a key seen before changes nothing.")
]
