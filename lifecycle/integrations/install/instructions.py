"""Marked sections of Markdown that tell an agent to call adrl, where no hook can."""

import re
from typing import Final, NamedTuple

from lifecycle.integrations.install.edits import Edit, text_edit, unparsable
from lifecycle.project.workspace import Workspace

_GUARDKIT_RULE: Final = """\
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
_AGENTS_SECTION: Final = """\
## Architecture decisions

This project keeps its decisions as ADRs, with `adrl`. Accepted records bind your work.

- Before changing files, run `adrl context PATH...`.
- Before choosing a design, run `adrl search "TOPIC"`.
- After changing files, run `adrl enforce`, and fix what it reports.
- Propose a decision with `adrl new "TITLE" --decision "WHAT" --rationale "WHY" --actor agent`.
  Leave accepting and retiring records to the user.
"""


class Section(NamedTuple):
    #: The `adrl install` command that writes it.
    target: str
    file: str
    text: str

    def is_in(self, text: str) -> bool:
        return f"<!-- adrl:{self.target} " in text


# GuardKit's commands are shared by all of a user's projects, and replaced on each upgrade.
GUARDKIT: Final = Section("guardkit", ".claude/rules/adrl.md", _GUARDKIT_RULE)
AGENTS: Final = Section("agents", "AGENTS.md", _AGENTS_SECTION)


def section_edit(workspace: Workspace, section: Section, *, remove: bool = False) -> Edit:
    mark = f"<!-- adrl:{section.target} "
    begin = f"{mark}begin. `adrl install {section.target}` rewrites this block. -->"
    block = "" if remove else f"{begin}\n{section.text}{mark}end -->\n"

    def edit(text: str) -> str:
        found = re.search(rf"{mark}begin\b.*?{mark}end -->\n?", text, re.DOTALL)
        if text.count(mark) != (2 if found else 0):
            raise unparsable(section.file, "adrl's begin and end markers do not pair up")
        if found:
            above, below = text[: found.start()], text[found.end() :]
            return (above.removesuffix("\n") if remove and not below else above) + block + below
        return f"{text}\n{block}" if text and block else text + block

    return text_edit(workspace.root, section.file, edit)
