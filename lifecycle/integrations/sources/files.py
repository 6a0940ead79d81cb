"""What `adrl capture --from` reads. A file's kind is told from what it holds."""

from pathlib import Path

from lifecycle.core.errors import BadInput
from lifecycle.integrations.guardkit import tasks
from lifecycle.integrations.sources import speckit
from lifecycle.integrations.sources.outline import outline
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate


def candidates_in(path: Path, workspace: Workspace) -> list[Candidate]:
    """The answers and decisions in a GuardKit or spec-kit file, or in a folder of them."""
    if not path.is_dir():
        return _in_file(path, workspace, is_named=True)
    found: list[Candidate] = []
    for file in sorted(path.rglob("*.md")):
        if file.is_file() and not workspace.folder_holding(file.resolve()):
            try:
                found += _in_file(file, workspace, is_named=False)
            except BadInput as error:
                workspace.warn(f"Skipped: {error.message}")
    return found


def _in_file(file: Path, workspace: Workspace, *, is_named: bool) -> list[Candidate]:
    front_matter, body = tasks.split_front_matter(read_text(file))
    if tasks.is_task(front_matter):
        return tasks.Task.read(front_matter, file, workspace).candidates()
    blocks = outline(body)
    # A feature that is about reviews has a title that looks like a report's.
    if file.stem.lower() not in ("spec", "research") and tasks.is_report(blocks, file):
        return tasks.report_candidates(blocks, file, workspace)
    answers = speckit.clarifications(blocks, file)
    # A feature's plan and task list repeat its research, in other words.
    is_research = is_named or file.stem.lower().startswith("research")
    return answers + (speckit.research(blocks, file) if is_research else [])
