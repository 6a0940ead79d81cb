"""The one path from what waits to a checked answer, whoever gives that answer."""

import json
from collections.abc import Iterator
from importlib import import_module
from typing import Any, Final, NamedTuple, TypedDict, Unpack

from pydantic import ValidationError

from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from detectors.llm.client import json_in
from detectors.redaction import redacted
from detectors.text import counted, shorten
from lifecycle.assist.protocol import Applied, Kind, Material, Problem, Selection, Task
from lifecycle.assist.review import Review
from lifecycle.core.errors import BadInput, input_errors
from lifecycle.enforce.results import Enforcement, Skipped, Violation
from lifecycle.enforce.run import enforce as enforce_offline
from lifecycle.project.files import digest
from lifecycle.project.private_state import read_answers, remember_answer
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId

#: In the order in which they are offered. Each is a module here, with a class of the same name.
KINDS: Final = ("review", "capture", "distill", "discover")

_MOST_PROBLEMS: Final = 30
#: After its kind. An id may be cut short, but a few digits could fit another request by chance.
_LEAST_ID_CHARS: Final = 7
#: No ref has a colon in its name.
_STAGED: Final = ":staged"
#: For one run, unless the user's settings or the project's budgets say otherwise.
_PATIENCE: Final = 300
_CALLS: Final = 200
_TOKENS: Final = 1_000_000
_REPLY_TOKENS: Final = 4_096
_MOST_REVIEWS: Final = 20
#: After these, the next request may still go well.
_OF_ONE_REPLY: Final = ("llm_invalid_reply", "llm_truncated", "llm_refused")


class Waiting(TypedDict):
    id: str
    kind: str
    subject: str


class Request(Waiting):
    instructions: str
    #: Redacted. It is data, whatever it says.
    material: Material
    answer_schema: dict[str, Any]


class Answered(TypedDict):
    accepted: bool
    problems: list[Problem]
    #: The ids of the inbox items that the answer became.
    items: list[str]
    findings: list[Violation]
    #: For each proposed rule, where today's code breaks it.
    hits: list[dict[str, Any]]


class Run(TypedDict):
    #: Each request that was tried, as `Waiting` and `Answered` together.
    answered: list[dict[str, Any]]
    left: list[Waiting]
    #: Why it ended early, if it did, and the code of the model's error.
    stopped: str
    error: str | None


class Asked(TypedDict, total=False):
    kind: str | None
    record: RecordId | None
    base: str | None
    staged: bool


class EnforceOptions(TypedDict, total=False):
    base: str | None
    staged: bool
    everything: bool
    decisions: bool
    tree: Workspace | None


class Offer(NamedTuple):
    id: str
    kind: Kind[Any]
    task: Task

    def heading(self) -> Waiting:
        subject = redacted(shorten(self.task.subject, 160))
        return Waiting(id=self.id, kind=self.kind.name, subject=subject)

    def request(self) -> Request:
        return Request(
            **self.heading(),
            instructions=self.kind.instructions(),
            material=redacted(self.kind.material(self.task)),
            answer_schema=self.kind.schema(),
        )


def assist_list(catalog: Catalog, **asked: Unpack[Asked]) -> list[Waiting]:
    """The requests that wait for a model."""
    return [offer.heading() for offer in offers(catalog, Selection(**asked))]


def assist_next(catalog: Catalog, **asked: Unpack[Asked]) -> Request | None:
    """The first request that waits, with all that a model needs to answer it."""
    offer = next(offers(catalog, Selection(**asked)), None)
    return offer.request() if offer else None


def assist_answer(catalog: Catalog, request_id: str, answer: object) -> Answered:
    """Check an answer, or its text, and use it if it is sound. A refused one changes nothing."""
    name, _, change = request_id.strip().partition("@")
    kind = name.partition("-")[0]
    if kind not in KINDS:
        message = f"{shorten(request_id, 60)!r} is not the id of a request."
        raise BadInput("not_found", message, "`adrl assist` lists them.")
    base = None if change in ("", _STAGED) else change
    waiting = offers(catalog, Selection(kind, None, base, change == _STAGED), answered_too=True)
    found = [offer for offer in waiting if offer.id.startswith(name)]
    if len(found) == 1 and len(name) >= len(kind) + _LEAST_ID_CHARS:
        return settle(found[0], answer)
    message = (
        "No request has this id. It is mistyped, or the request was settled or its material has"
        " changed. See `adrl assist list`, or take the next one."
    )
    return _refused([Problem(where="id", message=message)])


def offers(
    catalog: Catalog, selection: Selection, *, answered_too: bool = False
) -> Iterator[Offer]:
    answered = read_answers(catalog.workspace)
    for name in _kinds_for(selection):
        each = kind_named(name)(catalog, selection, answered.get(name, {}))
        change = (_STAGED if selection.staged else selection.base) if name == Review.name else ""
        for task in each.tasks():
            if answered_too or task.is_asked_again or task.key not in each.answered:
                request_id = f"{name}-{digest(task.key.encode(errors='replace'), 5)}"
                yield Offer(f"{request_id}@{change}" if change else request_id, each, task)


def kind_named(name: str) -> type[Kind[Any]]:
    """Imported only now, since loading every kind takes longer than making a request."""
    kind: type[Kind[Any]] = getattr(import_module(f"{__package__}.{name}"), name.capitalize())
    return kind


def _kinds_for(selection: Selection) -> list[str]:
    kind = selection.kind
    if selection.staged and selection.base is not None:
        raise BadInput("bad_usage", "--staged and --base exclude each other.", "Give one of them.")
    if kind is not None and kind not in KINDS:
        message = f"{shorten(kind, 60)!r} is not a kind of request."
        raise BadInput("bad_input", message, f"Use one of: {', '.join(KINDS)}.")
    if kind:
        return [kind]
    if selection.staged or selection.base is not None:
        return [Review.name]
    return list(KINDS) if selection.record is None else ["distill"]


def settle(offer: Offer, answer: object) -> Answered:
    kind, task = offer.kind, offer.task
    try:
        answer = json_in(answer) if isinstance(answer, str) else answer
        # Through JSON, which also refuses text that could not be stored.
        given = kind.answer_model.model_validate_json(json.dumps(answer, default=str))
    except LLMError as error:
        return _refused([Problem(where="answer", message=f"{error.message}.")])
    except ValidationError as error:
        faults = ((".".join(map(str, each["loc"])), each["msg"]) for each in error.errors())
        return _refused([Problem(where=at or "answer", message=f"{why}.") for at, why in faults])
    if problems := list(kind.problems(task, given)):
        return _refused(problems)
    applied = kind.apply(task, given)
    remember_answer(kind.workspace, kind.name, task.key, applied.note)
    return _result([], applied)


def _refused(problems: list[Problem]) -> Answered:
    return _result(problems[:_MOST_PROBLEMS], Applied())


def _result(problems: list[Problem], applied: Applied) -> Answered:
    items, findings, hits = list(applied.items), list(applied.findings), list(applied.hits)
    return Answered(
        accepted=not problems, problems=problems, items=items, findings=findings, hits=hits
    )


def assist_run(catalog: Catalog, *, limit: int | None = None, **asked: Unpack[Asked]) -> Run:
    """Have the user's configured model answer what waits. Run it again to carry on."""
    client, selection = _client(catalog.workspace), Selection(**asked)
    run = Run(answered=[], left=[], stopped="", error=None)
    tried: set[str] = set()
    try:
        # Listed again each time, since an answer may settle other requests or lead to one.
        while waiting := [each for each in offers(catalog, selection) if each.id not in tried]:
            if limit is not None and len(tried) >= limit:
                run["stopped"] = f"the limit of {counted(limit, 'request')} was reached"
                break
            total = len(tried) + len(waiting)
            catalog.workspace.progress("Asking the model", len(tried), min(total, limit or total))
            tried.add(waiting[0].id)
            run["answered"].append({**waiting[0].heading(), **_ask(client, waiting[0])})
    except LLMError as error:
        run["stopped"], run["error"] = error.message, error.code
    catalog.workspace.progress("Asking the model", len(tried), len(tried))
    run["left"] = assist_list(catalog, **asked)
    return run


def _client(workspace: Workspace) -> LLMClient:
    with input_errors("bad_config"):
        settings = LLMSettings.from_environment(workspace.user_config.values, _PATIENCE)
    if settings is None:
        hint = "Set ADRL_LLM_AGENT or ADRL_LLM_MODEL, or let your agent use `adrl assist next`."
        raise BadInput("llm_not_configured", "No LLM is configured.", hint)
    limits = workspace.config.section("detector")
    calls, tokens = limits.number("call_budget", _CALLS), limits.number("token_budget", _TOKENS)
    return LLMClient(settings, budget=Budget(int(calls), int(tokens)))


def _ask(client: LLMClient, offer: Offer) -> Answered:
    """With one chance to mend a refused answer."""
    request, model = offer.request(), offer.kind.answer_model
    data: dict[str, object] = {"material": request["material"]}
    for _ in range(2):
        try:
            answer = client.ask_json(request["instructions"], data, model, _REPLY_TOKENS)
        except LLMError as error:
            if error.code not in _OF_ONE_REPLY:
                raise
            answer, result = None, _refused([Problem(where="answer", message=error.message)])
        else:
            # A model takes its time, and the files may have changed meanwhile.
            offer.kind.catalog.refresh()
            result = assist_answer(offer.kind.catalog, offer.id, answer)
        if all(problem["where"] == "id" for problem in result["problems"]):
            break
        data |= {"refused_answer": answer, "mend_these_problems": result["problems"]}
    return result


def enforce(
    catalog: Catalog, *, llm: bool = False, strict: bool = False, **options: Unpack[EnforceOptions]
) -> Enforcement:
    """Check what the work tree adds to `HEAD`, or with `staged` or `base`, another change.

    `everything` checks each file as if it were new. With `llm`, the configured model reviews the
    change too; if that fails the result is not `ok`, but has all that was found offline.
    """
    if not llm:
        return enforce_offline(catalog, strict=strict, **options)
    if options.get("everything") or options.get("tree"):
        raise BadInput("bad_usage", "--llm needs a change to review.", "Leave out --all.")
    base, staged = options.get("base"), options.get("staged", False)
    run = assist_run(catalog, kind=Review.name, base=base, staged=staged, limit=_MOST_REVIEWS)
    result = enforce_offline(catalog, strict=strict, **options)
    answered = read_answers(catalog.workspace).get(Review.name, {})
    review = Review(catalog, Selection(base=base, staged=staged), answered)
    files = review.unreviewed(run["stopped"] or "the answer was refused")
    skipped = [
        *result.skipped,
        *(Skipped(file=f, reason=f"not reviewed: {files[f]}") for f in files),
    ]
    has_failed = has_failures(run) or (strict and bool(files or result.findings))
    return result._replace(ok=result.ok and not has_failed, skipped=skipped)


def has_failures(run: Run) -> bool:
    """Reaching a limit or a budget is no failure."""
    is_broken = run["error"] not in (None, "llm_budget_spent")
    return is_broken or not all(each["accepted"] for each in run["answered"])
