"""The rule that makes GuardKit's commands call adrl. They are prompts, so it is one too."""

import re
from typing import Final

from lifecycle.integrations.install.edits import Edit, text_edit
from lifecycle.integrations.install.refusal import unparsable
from lifecycle.project.workspace import Workspace

# The commands themselves are shared by all of a user's projects and replaced on each upgrade.
_NAME: Final = ".claude/rules/adrl.md"
_BEGIN: Final = "<!-- adrl:guardkit begin. `adrl install guardkit` rewrites this block. -->"
_END: Final = "<!-- adrl:guardkit end -->"
_BLOCK: Final = re.compile(r"<!-- adrl:guardkit begin\b.*?<!-- adrl:guardkit end -->\n?", re.DOTALL)
_RULE: Final = """\
# Architecture decisions in GuardKit commands

This project keeps its architecture decisions as ADRs, with `adrl`. It passes over answers that
are not decisions, and a repeated call adds nothing, so there is no need to judge first.

| Command | When | Run |
| --- | --- | --- |
| `/feature-plan`, `/task-review` | Before weighing options | `adrl search "TOPIC"` |
| `/task-work` | Before planning | `adrl context PATH...` for the files that will change |
| `/feature-plan`, `/task-work` | Once clarifications are saved | `adrl capture --from TASK_FILE` |
| `/task-review` | Once the checkpoint's decision is saved | `adrl capture --from TASK_FILE` |

For an answer that is not saved in a task file, or to keep a reason that the file leaves out, give
the user's own words on standard input, so that the shell does not read them:

```sh
adrl capture --input - <<'END'
{"question": "...", "answer": "...", "task": "TASK-ID", "feature": "FEAT-ID"}
END
```

Add `--proposed` for a default that the user did not choose, and for a choice of your own.
Tell the user the id of each new record. If `adrl` fails, say so and carry on with the command.
"""


def rule_change(workspace: Workspace, *, remove: bool = False) -> Edit:
    block = "" if remove else f"{_BEGIN}\n{_RULE}{_END}\n"

    def edit(text: str) -> str:
        found = _BLOCK.search(text)
        if text.count("<!-- adrl:guardkit ") != (2 if found else 0):
            raise unparsable(_NAME, "adrl's begin and end markers do not pair up")
        if found:
            above, below = text[: found.start()], text[found.end() :]
            return (above.removesuffix("\n") if remove and not below else above) + block + below
        return f"{text}\n{block}" if text and block else text + block

    return text_edit(workspace.root, _NAME, edit)
