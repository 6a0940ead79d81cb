"""What `adrl capture --from` reads. A file's kind is told from what it holds."""

from pathlib import Path

from lifecycle.core.errors import BadInput
from lifecycle.integrations.guardkit import decisions, tasks
from lifecycle.integrations.sources import speckit
from lifecycle.integrations.sources.outline import outline
from lifecycle.integrations.sources.repeats import distinct
from lifecycle.integrations.sources.untitled import only_titled
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate


def candidates_in(path: Path, workspace: Workspace) -> list[Candidate]:
    """The answers and decisions in a GuardKit or spec-kit file, or in a folder of them."""
    index = tasks.TaskIndex(workspace)
    if not path.is_dir():
        return only_titled(_in_file(path, workspace, index, is_named=True), path, workspace)
    found: list[Candidate] = []
    for file in sorted(path.rglob("*.md")):
        if file.is_file() and not workspace.folder_holding(file.resolve()):
            try:
                found += _in_file(file, workspace, index, is_named=False)
            except BadInput as error:
                workspace.warn(f"Skipped: {error.message}")
    return only_titled(distinct(found), path, workspace)


def _in_file(
    file: Path, workspace: Workspace, index: tasks.TaskIndex, *, is_named: bool
) -> list[Candidate]:
    content = read_text(file)
    front_matter, body = tasks.split_front_matter(content)
    if tasks.is_task(front_matter):
        task = tasks.Task.read(content, file, workspace)
        return decisions.task_decisions(task, task.report())
    blocks = outline(body)
    # A feature that is about reviews has a title that looks like a report's.
    is_speckit = file.stem.lower() in ("spec", "research")
    if not is_speckit and tasks.is_report(blocks, file):
        reviewed = index.task_of(file, blocks) or index.stand_in(file, blocks)
        return decisions.report_decisions(reviewed, blocks)
    if not is_speckit and tasks.is_note(file, body):
        return decisions.note_decisions(index.stand_in(file, blocks, body))
    answers = speckit.clarifications(blocks, file)
    # A feature's plan and task list repeat its research, in other words.
    is_research = is_named or file.stem.lower().startswith("research")
    return answers + (speckit.research(blocks, file) if is_research else [])
