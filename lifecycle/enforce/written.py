"""A written rule, and the line that holds it in a record:

* Forbid import: `requests` in `src/**`, `!src/legacy/**`
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final, Literal, NamedTuple

from lifecycle.codebase.files import LANGUAGES, language_named
from lifecycle.core.errors import BadInput

RuleKind = Literal["dependency", "import", "pattern", "technology"]

_KINDS: Final[dict[str, RuleKind]] = {
    "dependency": "dependency",
    "import": "import",
    "pattern": "pattern",
    "technology": "technology",
}
_MOST_CHARS: Final = 1000
_ITEM: Final = r"(?i) {0,3}[-*+] +\**forbid(?:s|den)? +((?:[\w#+]+ +)?\w+)\**:\** *(.*)"
_VALUE: Final = r"`\+.+?\+`|``.+?``|`[^`]+`|[^\s,`]+"
_FORM: Final = (
    "Write `Forbid dependency: NAME`, `Forbid import: MODULE` or `Forbid LANGUAGE pattern: CODE`, "
    "with the value as code, and then any paths after `in`."
)


class Rule(NamedTuple):
    kind: RuleKind
    #: A package, a module, an ast-grep pattern, or a product's name as prose would give it.
    target: str
    #: Globs, as in a scope. None at all means anywhere.
    paths: tuple[str, ...] = ()
    #: For a pattern.
    language: str = ""

    def as_text(self, code: Callable[[str], str] = "`{}`".format) -> str:
        kind = f"{self.language} {self.kind}".lstrip()
        places = f" in {', '.join(map(code, self.paths))}" if self.paths else ""
        return f"Forbid {kind}: {code(self.target)}{places}"


class RuleLine(NamedTuple):
    #: Indexes into the lines that were read.
    lines: range
    text: str
    #: None, with a `problem`, where the line is not a usable rule.
    rule: Rule | None
    problem: str = ""


def checked(rule: Rule) -> Rule:
    """The rule in its usual spelling. Raises `BadInput` if it could never be applied."""
    if rule.kind not in _KINDS:
        raise _bad(f"`{rule.kind}` is not a kind of rule.")
    target = rule.target.strip()
    if not target or len(target) > _MOST_CHARS:
        raise _bad(f"The {rule.kind} must have from 1 to {_MOST_CHARS:,} characters.")
    paths = (rule.paths,) if isinstance(rule.paths, str) else rule.paths
    rule = rule._replace(target=target, paths=tuple(dict.fromkeys(map(_checked_glob, paths))))
    if rule.kind == "pattern":
        from lifecycle.codebase.patterns import check_pattern

        if not (language := language_named(rule.language)):
            problem = f"`{rule.language}` is unknown." if rule.language else "None was given."
            raise _bad(f"A pattern needs its language. {problem}", f"Use: {', '.join(LANGUAGES)}.")
        check_pattern(target, language)
        return rule._replace(language=language)
    if rule.language:
        raise _bad("Only a pattern has a language.", "To limit it to some files, give their glob.")
    name = target.replace(" ", "-") if rule.kind == "technology" else target
    if not re.fullmatch(r"[\w@~\\][\w.@/:+*\\-]*", name) or not re.search(r"[^\W_]", name):
        what = "module" if rule.kind == "import" else "package"
        hint = f"Give one {what}'s name, with no version; or a folder, from the project's root."
        raise _bad(f"`{target}` is not the name of a {what}.", hint)
    return rule


def _checked_glob(glob: str) -> str:
    glob = glob.strip()
    bare = glob.removeprefix("!")
    is_closed = all(glob.count(pair[0]) == glob.count(pair[1]) for pair in ("{}", "[]"))
    if not bare or not glob.isprintable() or not is_closed or ".." in re.split(r"[/\\]", bare):
        hint = "Give a glob from the project's root, such as `src/**`."
        raise _bad(f"`{glob}` is not a glob inside the project.", hint)
    return glob


def rule_lines(lines: Sequence[str], path: str) -> Iterator[RuleLine]:
    """Each list item that is meant as a rule, outside code blocks and comments."""
    starts = [at for at, line in enumerate(lines) if "orbid" in line and re.match(_ITEM, line)]
    if not starts:
        return
    from lifecycle.formats.read.document import markup_of

    prose = markup_of(path).scan(lines).prose
    for start in (at for at in starts if prose[at].strip()):
        end = start + 1
        # A formatter may have wrapped it.
        while end < len(lines) and re.match(r"\s+[^\s*+-]", lines[end]):
            end += 1
        text = " ".join(line.strip() for line in lines[start:end])
        item = re.match(_ITEM, text)
        if item and (_is_near_a_kind(item[1]) or item[2].startswith("`")):
            try:
                yield RuleLine(range(start, end), text[1:].strip(), _rule(item[1], item[2]))
            except BadInput as error:
                problem = f"{error.message} {error.hint}"
                yield RuleLine(range(start, end), text[1:].strip(), None, problem)


def _is_near_a_kind(label: str) -> bool:
    return label.lower().split()[-1].startswith(("dep", "imp", "pat", "tech"))


def _rule(label: str, written: str) -> Rule:
    language, _, kind = label.lower().rpartition(" ")
    if kind not in _KINDS:
        raise _bad(f"`{kind}` is not a kind of rule.")
    value = f"(?>{_VALUE})"
    found = re.fullmatch(rf"({value})(?: +in +({value}(?:, *{value})*))?\.?", written)
    if not found:
        raise _bad("This cannot be read as a rule.")
    paths = tuple(map(_value, re.findall(_VALUE, found[2] or "")))
    return checked(Rule(_KINDS[kind], _value(found[1]), paths, language.strip()))


def _value(written: str) -> str:
    """As the trailing section writes values: code, or a JSON string in code."""
    text = written[2:-2] if written.startswith(("``", "`+")) else written.strip("`")
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text


def _bad(message: str, hint: str = _FORM) -> BadInput:
    return BadInput("bad_rule", message, hint)
