"""The `distill` request: a record becomes a summary, a scope, checks and rules."""

from collections.abc import Iterator

from pydantic import Field

from detectors.results import Draft
from lifecycle.assist.protocol import Applied, Kind, Material, Problem, Shape, Task
from lifecycle.capture.inbox import Inbox


class Distillation(Shape):
    summary: str = Field(min_length=1, max_length=240)


class Distill(Kind[Distillation]):
    name = "distill"
    prompt = "assist/distill.v1"
    answer_model = Distillation

    def tasks(self) -> Iterator[Task]:
        for path, record_id, title, checksum in self.catalog.undistilled():
            yield Task(f"{path} {checksum}", f"{record_id} {title}", path)

    def material(self, task: Task) -> Material:
        return {"record": self.catalog.text(task.data)[: self.room() // 2]}

    def problems(self, task: Task, answer: Distillation) -> Iterator[Problem]:
        if "\n" in answer.summary:
            yield Problem(where="summary", message="Give one line.")

    def apply(self, task: Task, answer: Distillation) -> Applied:
        item = Draft(task.subject, answer.summary, source="distill", key=task.key)
        return Applied([Inbox(self.workspace).add(item).item.id])
