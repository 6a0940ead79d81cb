"""How a settings file that cannot be merged into is refused."""

from lifecycle.core.errors import BadInput


def unparsable(name: str, problem: object) -> BadInput:
    return BadInput(
        "bad_settings",
        f"{name} cannot be merged into: {problem}.",
        "Nothing was changed. Correct the file and retry.",
    )
