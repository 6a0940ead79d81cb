"""opencode has plugins in place of hook commands, so ours passes its events to `adrl hook`."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from lifecycle.integrations.claude.other_hosts import TOOLS
from lifecycle.integrations.install.edits import template, unparsable
from lifecycle.integrations.install.launcher import as_arguments

_MARK: Final = "// Written by `adrl install opencode`"
_LAUNCHER: Final = re.compile(r"^const LAUNCHER = (\[.*\]);?$", re.MULTILINE)


def with_plugin(text: str, name: str, launcher: Sequence[str] = (), *, remove: bool) -> str:
    if text and not text.startswith(_MARK):
        raise unparsable(name, "adrl did not write it")
    if remove:
        return ""
    words = as_arguments(launcher or plugin_launcher(text) or ["adrl"])
    plugin = template("opencode-plugin.js").replace("%TOOLS%", json.dumps([*TOOLS["opencode"]]))
    return plugin.replace("%LAUNCHER%", json.dumps(words))


def plugin_launcher(text: str) -> list[str]:
    """How the plugin starts adrl. Empty if there is no plugin."""
    if found := _LAUNCHER.search(text):
        with suppress(ValueError):
            return [str(word) for word in json.loads(found[1])]
    return []
