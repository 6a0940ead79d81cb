"""Takes two epics to done with scripted agents, real worktrees and squash merges, and no LLM.

Usage: python examples/planning_loop/run.py [NEW_FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lifecycle import SyncEpicService

AGENT = [sys.executable, str(Path(__file__).resolve().with_name("agents.py"))]
CONFIG = f"""\
[loop.roles.planner]
command = {json.dumps(AGENT, ensure_ascii=False)}

[loop.roles.implementer]
command = {json.dumps(AGENT, ensure_ascii=False)}
cwd = "worktrees/epic-{{epic}}"
setup = ["git", "worktree", "add", "-b", "feat/epic-{{epic}}", "worktrees/epic-{{epic}}"]

[loop.roles.reviewer]
command = {json.dumps(AGENT, ensure_ascii=False)}
cwd = "worktrees/epic-{{epic}}"

[loop.roles.releaser]
command = {json.dumps(AGENT, ensure_ascii=False)}
"""
EPICS: dict[str, dict[str, object]] = {
    "orders": {
        "title": "Store orders",
        "intent": "The shop never loses an order.",
        "acceptance_criteria": ["An order survives a restart.", "Two tills can sell at once."],
    },
    "totals": {"title": "Report totals", "intent": "Show what each customer has spent."},
}


def make_project(root: Path) -> None:
    root.mkdir(parents=True)
    (root / ".adrl.toml").write_text(CONFIG, encoding="utf-8")
    (root / ".gitignore").write_text("worktrees/\n")
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["config", "user.name", "Example"],
        ["config", "user.email", "example@example.com"],
        ["add", "."],
        ["commit", "-q", "-m", "Start the shop"],
    ):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    for epic_id, outline in EPICS.items():
        SyncEpicService(root).add(epic_id, outline, actor="lisa")


def main() -> int:
    root = Path(sys.argv[1] if sys.argv[1:] else Path(tempfile.mkdtemp(), "shop")).absolute()
    if root.exists():
        sys.exit(f"{root} already exists. Name a new folder.")
    make_project(root)
    adrl = [sys.executable, "-m", "lifecycle"]
    status = subprocess.run([*adrl, "loop", "run", "--trust", "--commit"], cwd=root).returncode
    subprocess.run([*adrl, "list"], cwd=root)
    print(f"The project is in {root}. Read TODO-totals.md there, and `git log`.")
    return status


if __name__ == "__main__":
    sys.exit(main())
