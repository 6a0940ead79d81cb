"""The error for anything that the caller can put right."""


class DetectorError(ValueError):
    """A setting or an input is not usable. The message names which, and why."""
