"""The `discover` request: the decisions in the history's candidates, or in a maintainers' page."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple

from pydantic import Field

from detectors.redaction import redact
from detectors.results import Draft
from detectors.text import counted, without_code
from lifecycle.assist.capture import Decision, Drafting
from lifecycle.assist.protocol import Applied, Material, Problem, Shape, Task, is_quoted, size_of
from lifecycle.capture.digest import ends_of
from lifecycle.codebase.files import read_source
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.discover.candidate import Discovery
from lifecycle.discover.commits import Commit
from lifecycle.discover.run import candidates, surveying
from lifecycle.discover.stream import HistoryStream
from lifecycle.discover.traces import is_passed_over
from lifecycle.project.files import digest

_MOST_CANDIDATES: Final = 60
_MOST_PAGES: Final = 12
_MESSAGE_CHARS: Final = 1_500
_MOST_PARTS: Final = 3
#: Up to the end of a paragraph, if there is one.
_PAGE_PART: Final = re.compile(r"(?s).{1,12000}(?:\n\n|$)|.{12000}")
_PAGE: Final = re.compile(r"(?i)(?:(?:[^/]+/){0,2}|.*\bdocs?/.*)[^/]+\.(?:mdx?|rst|adoc)")
#: In a page's path or a heading: it states what the project is, or how it is to be built.
_STATES_POLICY: Final = re.compile(
    r"(?i)\b(?:architect\w*|design|scope|polic(?:y|ies)|principles?|philosophy|rationale|goals?"
    r"|vision|conventions?|internals?|invariants?|guarantees?|stability|how\W\S+\Wworks)\b"
)
_GUIDE: Final = re.compile(r"(?i)\b(?:contributing|hacking|agents|claude|gemini|copilot-\w+)\.\w+$")
_LOG: Final = re.compile(r"(?i)\b(?:change(?:log|s)|history|news|releases?|blog|\w*templates?)\b")


class Found(Decision):
    candidates: tuple[str, ...] = ()


class Findings(Shape):
    decisions: list[Found] = Field(max_length=40)


class Page(NamedTuple):
    """A page, or a part of a long one."""

    file: str
    text: str

    @property
    def id(self) -> str:
        return digest(f"{self.file} {self.text}".encode(errors="replace"), 8)


class Discover(Drafting[Findings]):
    """Write up the decisions that the git history and the maintainers' pages hold."""

    name = "discover"
    prompt = "assist/discover.v1"
    answer_model = Findings

    def tasks(self) -> Iterator[Task]:
        """The pages first, since they say what holds today."""
        if not self.workspace.git:
            return
        read = {name for names in self.answered.values() for name in names}
        pages = [page for page in self._pages() if page.id not in read]
        for part in self.batches(pages, [size_of(page) + 30 for page in pages]):
            subject = ", ".join(dict.fromkeys(page.file for page in part))
            yield Task(" ".join(page.id for page in part), subject, part)
        with surveying(self.workspace) as survey:
            found = candidates(self.catalog, survey, None, _MOST_CANDIDATES, for_model=True)
        new = [each for each in found if not each.recorded_in and each.id not in read]
        # By date, so that the steps of one story come in one request.
        new.sort(key=lambda each: each.date or "", reverse=True)
        for batch in self.batches(new, [size_of(_shown(each)) for each in new]):
            key = " ".join(c.sha for each in batch for c in each.story)
            yield Task(key, f"{counted(len(batch), 'candidate')}, from {batch[0].title}", batch)

    def material(self, task: Task) -> Material:
        items = [item for item in self.inbox.items() if item.edited and not item.proposal]
        if isinstance(task.data[0], Page):
            nearby = self.nearby([page.text for page in task.data], items)
            return {"pages": [page._asdict() for page in task.data], "nearby": nearby}
        nearby = self.nearby([each.title for each in task.data], items)
        return {"candidates": list(map(_shown, task.data)), "nearby": nearby}

    def problems(self, task: Task, answer: Findings) -> Iterator[Problem]:
        for at, given in enumerate(answer.decisions):
            if set(given.candidates) - {each.id for each in task.data}:
                message = "Give only ids from this request's `candidates`."
                yield Problem(where=f"decisions.{at}.candidates", message=message)
            elif not _quoted(given, task.data):
                message = "Copy words from one of its commits' messages, or from the page."
                yield Problem(where=f"decisions.{at}.quote", message=message)
            yield from self.faults(f"decisions.{at}", given)

    def apply(self, task: Task, answer: Findings) -> Applied:
        """A saved candidate is written up where the answer bears it out, and else goes."""
        drafts: list[Draft] = []
        for rank, given in enumerate(answer.decisions):
            if given.repeats and given.repeats not in self.inbox.entries():
                continue
            quoted = _quoted(given, task.data)
            assert quoted
            draft = (
                self._from_page(given, quoted)
                if isinstance(quoted, Page)
                else self._from_history(given, quoted, task.data)
            )
            if any(draft.key == earlier.key for earlier in drafts):
                # A second decision from one candidate is an item of its own.
                draft = draft._replace(id="", key="")
            drafts.append(
                draft._replace(
                    id=given.repeats or draft.id,
                    confidence=(0.9 if draft.rationale else 0.6) - rank / 200,
                    source="discover",
                    exchange=given.quote,
                    trigger=ADRTrigger.DISCOVERED,
                )
            )
        names = [each.id for each in task.data]
        guesses = {item.id for item in self.inbox.items() if not item.edited}
        withdrawn = guesses.intersection(names) - {draft.id for draft in drafts}
        return Applied(self.inbox.write_up(drafts, sorted(withdrawn)), note=names)

    def _from_history(self, given: Found, quoted: Commit, batch: Sequence[Discovery]) -> Draft:
        named = [each for each in batch if each.id in given.candidates]
        covered = named or [each for each in batch if quoted in each.story][:1]
        shas = [quoted.sha, *(each.commit for found in covered for each in found.evidence)]
        draft = self.drafted(given, " ".join(_message(c) for each in covered for c in each.story))
        return draft._replace(
            id=covered[0].id,
            key=f"discover:{covered[0].key}",
            date=quoted.date,
            evidence=[sha[:10] for sha in shas],
            forbids=[name for each in covered for name in each.forbids],
        )

    def _from_page(self, given: Found, page: Page) -> Draft:
        """Dated by the commit that first brought the quoted words to any page."""
        pieces = (" ".join(given.quote.split()[at : at + 6]) for at in range(8))
        piece = next((each for each in pieces if each and each in page.text), "")
        places = ("*.md", "*.mdx", "*.rst", "*.adoc") if piece else (f":(literal){page.file}",)
        log = (
            "log",
            "--format=%h %as",
            f"-S{piece}" if piece else "-1",
            "--ignore-missing",
            "HEAD",
        )
        with HistoryStream(self.workspace.root) as stream:
            written = [] if stream.missing else stream.lines(*log, "--", *places)
        sha, _, date = "".join(written[-1:]).partition(" ")
        draft = self.drafted(given, page.text)
        since = f"This was written down on {date}; the decision may be older." if date else ""
        context, evidence = f"{draft.context} {since}", [f"{sha} {page.file}".strip()]
        return draft._replace(context=context, date=date, evidence=evidence)

    def _pages(self) -> Iterator[Page]:
        """Those named for policy or design, then the guides, then those with such a heading."""
        root = self.workspace.root
        paths = [
            path
            for path in self.files
            if _PAGE.fullmatch(path)
            and not (_LOG.search(path) or is_passed_over(path[: path.rfind("/") + 1]))
            and not self.workspace.folder_holding(root / path)
        ]
        paths.sort(key=lambda p: (not _STATES_POLICY.search(p), not _GUIDE.search(p), p.count("/")))
        found = 0
        for path in paths[: 20 * _MOST_PAGES]:
            text = read_source(root, path).text
            headings = " ".join(re.findall(r"(?m)^[#=]+ .*|^.+(?=\n[-=*~]{3,}$)", text))
            if text.strip() and (
                _GUIDE.search(path) or _STATES_POLICY.search(f"{path} {headings}")
            ):
                parts = _PAGE_PART.findall(redact(without_code(text)))
                yield from (Page(path, part) for part in parts[:_MOST_PARTS])
                if (found := found + 1) == _MOST_PAGES:
                    return


def _message(commit: Commit) -> str:
    return ends_of(f"{commit.subject}\n\n{commit.body}".strip(), _MESSAGE_CHARS, 0)


def _shown(found: Discovery) -> dict[str, Any]:
    own = {trace.name for usage in found.usages for trace in usage.traces}

    def commit(each: Commit) -> dict[str, Any]:
        changes = {
            "added": {t.name for change in each.changes for t in change.added if t.name in own},
            "removed": {t.name for change in each.changes for t in change.removed if t.name in own},
        }
        shown = {name: sorted(names)[:8] for name, names in changes.items() if names}
        return {"date": each.date, "message": _message(each), **shown}

    return {
        "id": found.id,
        "guess": found.title,
        **({"in_use_today": found.in_use} if found.in_use else {}),
        "commits": list(map(commit, found.story)),
    }


def _quoted(given: Found, batch: Sequence[Page | Discovery]) -> Page | Commit | None:
    """The page or the latest commit that holds the quote. A whole subject may be short."""
    for each in batch:
        if isinstance(each, Page):
            if is_quoted(given.quote, each.text):
                return each
        elif each.id in given.candidates or not given.candidates:
            for commit in reversed(each.story):
                if given.quote == commit.subject or is_quoted(given.quote, _message(commit)):
                    return commit
    return None
