"""The `distill` request: a record becomes a summary, a scope, checks and rules."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, Final, NamedTuple

from pydantic import Field

from detectors.llm.client import load_prompt
from detectors.redaction import redact
from detectors.results import Draft
from detectors.text import keywords, one_line, shorten
from lifecycle.assist.protocol import (
    HOW_TO_QUOTE,
    Applied,
    Kind,
    Material,
    Problem,
    Shape,
    Task,
    is_quoted,
    size_of,
)
from lifecycle.capture.inbox import Inbox, proposal_id
from lifecycle.codebase.files import (
    is_prose,
    is_test,
    language_of,
    list_files,
    read_source,
    skipped_by_name,
)
from lifecycle.codebase.globs import PathSet
from lifecycle.context.mentions import mentioned_globs
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.enforce.index import RuleIndex
from lifecycle.enforce.run import current_hits, example_hits
from lifecycle.enforce.uses import CodeFile
from lifecycle.enforce.written import Rule, RuleKind, checked
from lifecycle.project.repository import run_git

_TEXT_CHARS: Final = 20_000
_SO_FAR_CHARS: Final = 2_000
_MOST_FILES: Final = 16
_MOST_NAMES: Final = 40
#: Written as code, or in camel case or with underscores.
_NAME: Final = r"(?<=`)[@\w][\w./-]{3,60}(?=[`(])|\b[A-Za-z]{1,30}(?:[a-z][A-Z]|_)\w{2,40}"
_HITS_SHOWN: Final = 5

Line = Annotated[str, Field(min_length=1, max_length=300)]


class Example(Shape):
    file: Line
    text: str = Field(max_length=4000)


class ProposedRule(Shape):
    kind: RuleKind
    target: str
    language: str | None = Field(None, description="Only for a pattern.")
    paths: list[Line] = Field([], max_length=20)
    exceptions: list[Line] = Field([], max_length=20)
    quote: str = Field(max_length=600)
    violates: Example
    complies: Example

    def rule(self) -> Rule:
        """Raises `BadInput`."""
        language = self.language if self.kind == "pattern" else ""
        paths, exceptions = tuple(self.paths), tuple(self.exceptions)
        return checked(Rule(self.kind, self.target, paths, language or "", exceptions))


class Distillation(Shape):
    summary: str = Field("", max_length=240)
    scope: list[Line] = Field([], max_length=20)
    project_wide: bool = False
    checks: list[Line] = Field([], max_length=8)
    rules: list[ProposedRule] = Field([], max_length=30)


class Part(NamedTuple):
    """A record, or one part of a long one."""

    path: str
    id: str
    title: str
    checksum: str
    #: The keys of all the record's tasks, and this one's place among them.
    keys: Sequence[str]
    at: int


class Distill(Kind[Distillation]):
    """Distil the records in force into summaries, scopes, checks and rules."""

    name = "distill"
    prompt = "assist/distill.v1"
    answer_model = Distillation

    def tasks(self) -> Iterator[Task]:
        named = self.selection.record
        wanted = None if named is None else self.catalog.resolve(named)
        entries = Inbox(self.workspace).entries()
        for path, record_id, title, checksum in self.catalog.undistilled():
            if wanted not in (None, path):
                continue
            count = len(_parts(self.catalog.text(path)))
            keys = [f"{path} {checksum} {at + 1}/{count}" for at in range(count)]
            # What was kept may have been reverted, and `--record` brings back what was dropped.
            state = entry.state if (entry := entries.get(proposal_id(path))) else ""
            is_lost = state == "kept" and all(key in self.answered for key in keys)
            is_due = is_lost or (bool(wanted) and state != "waiting")
            for at, key in enumerate(keys):
                subject = f"{record_id} {title}" + f" (part {at + 1} of {count})" * (count > 1)
                part = Part(path, record_id, title, checksum, keys, at)
                yield Task(key, subject, part, is_asked_again=is_due and not at)

    def material(self, task: Task) -> Material:
        part: Part = task.data
        fields = self.catalog.stored_fields(part.path)
        record = {
            "id": part.id,
            "title": shorten(part.title, 200),
            "status": fields["status"],
            "text": redact(_parts(self.catalog.text(part.path))[part.at]),
        }
        material: Material = {"record": record}
        rules = [each.text for each in RuleIndex(self.catalog).rules() if each.record == part.path]
        earlier = [self.answered.get(key) for key in part.keys[: part.at]]
        files = self._likely_files(part, record["text"], fields["scope"])
        lists: dict[str, tuple[list[Any], int]] = {
            "declared_scope": (fields["scope"], 600),
            "written_rules": (rules, 1_000),
            "so_far": (_so_far(list(filter(None, earlier))), _SO_FAR_CHARS),
            "recipes": (self._recipes(list(files)), 900),
            "folders": (self._folders(), 2_500),
            "files": ([self._described(*each) for each in files.items()], 4_000),
        }
        for name, (entries, most) in lists.items():
            room = min(most, self.room() - size_of(material) - 30)
            while entries and size_of(entries) > room:
                entries = entries[:-1]
            if entries or name in ("files", "recipes"):
                material[name] = entries
        return material

    def problems(self, task: Task, answer: Distillation) -> Iterator[Problem]:
        yield from self._unmatched("scope", answer.scope)
        if answer.project_wide and any(glob[0] != "!" and glob != "**" for glob in answer.scope):
            yield Problem(where="project_wide", message="Give a scope or `project_wide`, not both.")
        text = redact(self.catalog.text(task.data.path))
        for at, proposed in enumerate(answer.rules):
            where = f"rules.{at}"
            if not is_quoted(proposed.quote, text):
                message = f"Quote the record. {HOW_TO_QUOTE}"
                yield Problem(where=f"{where}.quote", message=message)
            yield from self._unmatched(f"{where}.paths", proposed.paths)
            try:
                yield from _untested(where, proposed)
            except BadInput as error:
                yield Problem(where=where, message=f"{error.message} {error.hint}")

    def apply(self, task: Task, answer: Distillation) -> Applied:
        part: Part = task.data
        rules = [self._with_hits(each) for each in answer.rules]
        note: dict[str, Any] = {
            "summary": redact(one_line(answer.summary)),
            "scope": list(dict.fromkeys([*["**"] * answer.project_wide, *answer.scope])),
            "checks": [redact(one_line(check)) for check in answer.checks],
            "rules": rules,
        }
        known = [note if key == task.key else self.answered.get(key) for key in part.keys]
        notes = [each for each in known if each]
        proposal = {
            "adr": part.id,
            "file": part.path,
            "checksum": part.checksum,
            "is_complete": all(known),
            "old_scope": self.catalog.stored_fields(part.path)["scope"],
            "checks": list(dict.fromkeys(check for each in notes for check in each["checks"])),
            "rules": list({r["text"]: r for each in notes for r in each["rules"]}.values()),
        }
        item = Draft(
            f"Distil {part.id}: {part.title}",
            decision=next((each["summary"] for each in reversed(notes) if each["summary"]), ""),
            scope=next((each["scope"] for each in reversed(notes) if each["scope"]), []),
            source=self.name,
            proposal=proposal,
        )
        hits = [{"rule": r["text"], "count": r["hit_count"], "first": r["hits"]} for r in rules]
        # The inbox has the answer, so the note is needed only to join the parts of a long record.
        kept = note if len(part.keys) > 1 else None
        return Applied([Inbox(self.workspace).propose(item).id], note=kept, hits=hits)

    @cached_property
    def _paths(self) -> list[str]:
        return list_files(self.workspace)

    @cached_property
    def _path_set(self) -> PathSet:
        return PathSet(self._paths)

    def _unmatched(self, where: str, globs: Sequence[str]) -> Iterator[Problem]:
        for at, glob in enumerate(globs):
            if not glob.isprintable() or ".." in glob.split("/"):
                yield Problem(where=f"{where}.{at}", message="Give a glob inside the project.")
            elif glob[0] != "!" and not any(self._path_set.matching(glob)):
                message = f"`{glob}` matches no file. Correct it, or leave it out."
                yield Problem(where=f"{where}.{at}", message=message)

    def _with_hits(self, proposed: ProposedRule) -> dict[str, Any]:
        rule = proposed.rule()
        hits = current_hits(self.workspace, rule)
        # From as many files as possible, which says more than one file's first lines.
        spread = [*{hit["file"]: hit for hit in reversed(hits)}.values()][::-1]
        shown = hits if len(hits) <= _HITS_SHOWN or len(spread) < 2 else spread
        lines = (f"{hit['file']}:{hit['line']}: {hit['text']}" for hit in shown[:_HITS_SHOWN])
        return rule._asdict() | {
            "text": rule.as_text(),
            "quote": redact(one_line(proposed.quote)),
            "hit_count": len(hits),
            "hits": [shorten(redact(line), 220) for line in lines],
        }

    def _likely_files(self, part: Part, text: str, scope: Sequence[str]) -> dict[str, list[str]]:
        """Those in its scope or that it mentions, and those that hold its rarest names."""
        names = [name for name, _ in Counter(re.findall(_NAME, text)).most_common(_MOST_NAMES)]
        # Ordinary words lead to many files, so they stand in only for a record with few names.
        names += keywords(part.title)[:6] if len(names) < 6 else []
        names += [part.id, part.id.replace("-0", "-")]
        holders = self._holders(names)
        found: dict[str, list[str]] = defaultdict(list)
        scores: dict[str, float] = defaultdict(float)
        for name, paths in sorted(holders.items(), key=lambda each: len(each[1])):
            for path in paths:
                found[path].append(name)
                scores[path] += len(paths) ** -0.5 * (1 if language_of(path) else 0.1)
        for glob in scope or mentioned_globs(text):
            for path in (paths := set(self._path_set.matching(glob))):
                scores[path] += 1 if scope else len(paths) ** -0.5
        code = (path for path in scores if not is_prose(path) and not skipped_by_name(path))
        best = sorted(code, key=lambda path: (-scores[path] / (1 + is_test(path)), path))
        return {path: found[path] for path in best[:_MOST_FILES]}

    def _holders(self, names: Sequence[str]) -> dict[str, set[str]]:
        holders = defaultdict(set)
        options = ("-IowEz", "--no-color", "--no-line-number", "--no-column", "--no-full-name")
        # One pattern, since git is ten times slower with many. A dot stands for any sign.
        pattern = "|".join(re.sub(r"[^\w/-]", ".", name) for name in names)
        # It fails where nothing matches, and outside a repository.
        with suppress(AdrlError):
            output = run_git(self.workspace.root, "grep", *options, f"-e{pattern}")
            for row in set(os.fsdecode(output).split("\n")):
                path, _, name = row.partition("\0")
                holders[name].add(path)
        return {name: holders[name] for name in names if name in holders}

    def _described(self, path: str, names: list[str]) -> dict[str, Any]:
        root = self.workspace.root
        # Imports stand at the top, and parsing whole files would be slow.
        uses = CodeFile(root, path, read_source(root, path).text[:6_000]).uses
        imports = list(dict.fromkeys(use.name[:80] for use in uses))
        return {"file": path, "has": names[:4], "imports": imports[:8]}

    def _folders(self) -> list[str]:
        """The largest folders, each with its number of files."""
        counts = Counter(
            "/".join(parts[:depth])
            for parts in (path.split("/") for path in self._paths if not skipped_by_name(path))
            for depth in range(1, min(len(parts), 5))
        )
        return sorted(f"{folder}/ ({count})" for folder, count in counts.most_common(70))

    def _recipes(self, files: Sequence[str]) -> list[dict[str, str]]:
        """For the languages of the record's files, and then of the project."""
        counts = Counter(filter(None, map(language_of, self._paths)))
        common = (name for name, count in counts.most_common() if count * 20 > counts.total())
        languages = dict.fromkeys([*filter(None, map(language_of, files)), *common])
        return [each for name in languages for each in recipes() if each["language"] == name]


def recipes() -> list[dict[str, str]]:
    rows = (line.split(" | ") for line in load_prompt("assist/recipes.v1").split("\n"))
    return [dict(zip(("language", "target", "flags"), row, strict=True)) for row in rows]


def _parts(text: str) -> list[str]:
    """The text in parts that fit a request, cut before a heading or a line where that can be."""
    # A formatter pads tables with more spaces and dashes than they have words.
    parts, text = [], re.sub(r"([ -])\1{3,}(?= ?\|)", r"\1", text)
    while len(text) > _TEXT_CHARS // 6 and size_of(text) > _TEXT_CHARS:
        most = _TEXT_CHARS
        while (size := size_of(text[:most])) > _TEXT_CHARS:
            most = most * _TEXT_CHARS // size
        cuts = (text.rfind(mark, most * 3 // 4, most) for mark in ("\n#", "\n\n", "\n"))
        cut = next((at for at in cuts if at > 0), most)
        parts.append(text[:cut])
        text = text[cut:]
    return [*parts, text]


def _so_far(notes: Sequence[dict[str, Any]]) -> list[str]:
    lines = [f"{name}: {notes[-1][name]}" for name in ("summary", "scope") if notes]
    lines += [rule["text"] for note in notes for rule in note["rules"]]
    return [*lines, *(check for note in notes for check in note["checks"])]


def _untested(where: str, proposed: ProposedRule) -> Iterator[Problem]:
    rule, bad, good = proposed.rule(), proposed.violates, proposed.complies
    if any(redact(each) != each for each in (rule.target, *rule.paths, *rule.exceptions)):
        message = "This looks like a secret, and rules are committed. Match only its form."
        yield Problem(where=where, message=message)
    if not example_hits(rule, bad.file, bad.text):
        message = (
            "The rule does not flag this example. Its file must be within `paths` and of the"
            " right language, and its text must be whole, valid code that `target` matches."
        )
        yield Problem(where=f"{where}.violates", message=message)
    if hits := example_hits(rule, good.file, good.text):
        message = f"The rule flags line {hits[0]['line']} of this example. Narrow the rule."
        yield Problem(where=f"{where}.complies", message=message)
