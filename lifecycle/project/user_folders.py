"""The user's cache, config and state folders, as strings: an idle hook cannot afford pathlib."""

import os


def cache_folder() -> str:
    return _folder("ADRL_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA", "~/.cache")


def config_folder() -> str:
    return _folder("ADRL_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA", "~/.config")


def user_state_folder() -> str:
    """Beside a config that was moved, as in a test, so that nothing is left in the user's home."""
    own = "ADRL_CONFIG_DIR"
    return os.path.join(_folder(own, "XDG_STATE_HOME", "LOCALAPPDATA", "~/.local/state"), "state")


# platformdirs gives the same answers, but importing it would be paid for on every hook call.
def _folder(own: str, xdg: str, windows: str, fallback: str) -> str:
    base = os.environ.get(xdg) or (os.environ.get(windows) if os.name == "nt" else None)
    usual = os.path.join(base or os.path.expanduser(fallback), "adrl")
    return os.path.abspath(os.environ.get(own) or usual)
