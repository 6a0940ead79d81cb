"""A written rule, and the line that holds it in a record:

* Forbid import: `shop.db` in `src/**`, `!src/legacy/**` except `shop.db.types`
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final, Literal, NamedTuple

from lifecycle.codebase.files import LANGUAGES, language_named
from lifecycle.codebase.patterns import check_pattern, check_regex
from lifecycle.core.errors import BadInput

RuleKind = Literal[
    "dependency", "import", "pattern", "technology", "text", "required_text", "path", "companion"
]

#: How each kind starts its line. Its option is the same words: `--forbid-text`.
LABELS: Final[dict[RuleKind, str]] = {
    "dependency": "Forbid dependency",
    "import": "Forbid import",
    "pattern": "Forbid pattern",
    "technology": "Forbid technology",
    "text": "Forbid text",
    "required_text": "Require text",
    "path": "Forbid path",
    "companion": "Require change",
}
#: The kinds that name a package or a module.
BY_NAME: Final = ("dependency", "import", "technology")
#: The kinds that are about a file as a whole, and not about a line in it.
FILE_KINDS: Final = ("required_text", "path", "companion")

_MOST_CHARS: Final = 1000
_ITEM: Final = (
    r"(?i) {0,3}[-*+] +\**(forbid|require)(?:s|d|den)? +(?:([\w#+]+) +)?(\w+)\**:\** *(.*)"
)
_VALUE: Final = r"`\+.+?\+`|``.+?``|`[^`]+`|[^\s,`]+"
_FORM: Final = (
    f"Start with one of: {', '.join(LABELS.values())}. Then write a colon, the value as code, "
    "any paths after `in`, and what stays allowed after `except`."
)


class Rule(NamedTuple):
    kind: RuleKind
    #: A package, a module, an ast-grep pattern, a product's name, a regular expression or a glob.
    target: str
    #: Globs, as in a scope. None at all means anywhere.
    paths: tuple[str, ...] = ()
    #: For a pattern.
    language: str = ""
    #: What stays allowed: modules or packages, text within a match, or globs for `FILE_KINDS`.
    exceptions: tuple[str, ...] = ()

    def as_text(self, code: Callable[[str], str] = "`{}`".format) -> str:
        label = LABELS[self.kind].replace(" ", f" {self.language} " if self.language else " ")
        places = f" in {', '.join(map(code, self.paths))}" if self.paths else ""
        allowed = f" except {', '.join(map(code, self.exceptions))}" if self.exceptions else ""
        return f"{label}: {code(self.target)}{places}{allowed}"


class RuleLine(NamedTuple):
    #: Indexes into the lines that were read.
    lines: range
    text: str
    #: None, with a `problem`, where the line is not a usable rule.
    rule: Rule | None
    problem: str = ""


def checked(rule: Rule) -> Rule:
    """The rule in its usual spelling. Raises `BadInput` if it could never be applied."""
    if rule.kind not in LABELS:
        raise _bad(f"`{rule.kind}` is not a kind of rule.")
    if rule.language and rule.kind != "pattern":
        raise _bad("Only a pattern has a language.", "To limit it to some files, give their glob.")
    paths, exceptions = ((v,) if isinstance(v, str) else v for v in (rule.paths, rule.exceptions))
    if not paths and rule.kind in ("required_text", "companion"):
        raise _bad("This rule must say which files it is about.", "Give them with `--in GLOB`.")
    if not all(0 < len(value.strip()) <= _MOST_CHARS for value in (rule.target, *exceptions)):
        raise _bad(f"The {rule.kind} must have from 1 to {_MOST_CHARS:,} characters.")
    check_exception = _checked_glob if rule.kind in FILE_KINDS else str.strip
    rule = rule._replace(
        paths=tuple(dict.fromkeys(map(_checked_glob, paths))),
        exceptions=tuple(dict.fromkeys(map(check_exception, exceptions))),
    )
    if rule.kind in ("text", "required_text"):
        check_regex(rule.target, within_a_line=rule.kind == "text")
        return rule
    rule = rule._replace(target=rule.target.strip())
    if rule.kind in ("path", "companion"):
        return rule._replace(target=_checked_glob(rule.target))
    if rule.kind == "pattern":
        if not (language := language_named(rule.language)):
            problem = f"`{rule.language}` is unknown." if rule.language else "None was given."
            raise _bad(f"A pattern needs its language. {problem}", f"Use: {', '.join(LANGUAGES)}.")
        check_pattern(rule.target, language)
        return rule._replace(language=language)
    for written in (rule.target, *rule.exceptions):
        name = written.replace(" ", "-") if rule.kind == "technology" else written
        if not re.fullmatch(r"[\w@~\\][\w.@/:+*\\-]*", name) or not re.search(r"[^\W_]", name):
            what = "module" if rule.kind == "import" else "package"
            hint = f"Give one {what}'s name, with no version; or a folder, from the project's root."
            raise _bad(f"`{written}` is not the name of a {what}.", hint)
    return rule


def _checked_glob(glob: str) -> str:
    glob = glob.strip()
    bare = glob.removeprefix("!")
    is_closed = all(glob.count(pair[0]) == glob.count(pair[1]) for pair in ("{}", "[]"))
    if not bare or not glob.isprintable() or not is_closed or ".." in re.split(r"[/\\]", bare):
        hint = "Give a glob from the project's root, such as `src/**`."
        raise _bad(f"`{glob}` is not a glob inside the project.", hint)
    return glob


def may_hold_rules(text: str) -> bool:
    return bool(re.search(r"(?i)forbid|require\w? +(?:text|change)", text))


def rule_lines(lines: Sequence[str], path: str) -> Iterator[RuleLine]:
    """Each list item that is meant as a rule, outside code blocks and comments."""
    starts = [at for at, line in enumerate(lines) if ":" in line and _looks_like_a_rule(line)]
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
        try:
            yield RuleLine(range(start, end), text[1:].strip(), _rule(text))
        except BadInput as error:
            problem = f"{error.message} {error.hint}"
            yield RuleLine(range(start, end), text[1:].strip(), None, problem)


def _looks_like_a_rule(line: str) -> bool:
    """A misspelt rule is still a rule, but "Required changes: …" is ordinary prose."""
    if not (item := re.match(_ITEM, line)):
        return False
    noun, is_code = item[3].lower(), item[4].startswith("`")
    if item[1].lower() == "require":
        has_its_form = is_code or not item[4] or (" in " in item[4] and "*" in item[4])
        return noun in ("text", "change") and has_its_form and "required " not in line.lower()[:16]
    return is_code or noun.startswith(("dep", "imp", "pat", "tech", "text"))


def _rule(text: str) -> Rule:
    item = re.match(_ITEM, text)
    verb, language, noun, written = item.groups("") if item else ("",) * 4
    label = f"{verb} {noun}".capitalize()
    if not (kinds := [kind for kind in LABELS if LABELS[kind] == label]):
        raise _bad(f"`{noun.lower()}` is not a kind of rule.")
    value = f"(?>{_VALUE})"
    values = f"({value}(?:, *{value})*)"
    found = re.fullmatch(rf"({value})(?: +in +{values})?(?: +except +{values})?\.?", written)
    if not found:
        raise _bad("This cannot be read as a rule.")
    paths, allowed = (tuple(map(_value, re.findall(_VALUE, found[n] or ""))) for n in (2, 3))
    return checked(Rule(kinds[0], _value(found[1]), paths, language.lower(), allowed))


def _value(written: str) -> str:
    """As the trailing section writes values: code, or a JSON string in code."""
    text = written[2:-2] if written.startswith(("``", "`+")) else written.strip("`")
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text


def _bad(message: str, hint: str = _FORM) -> BadInput:
    return BadInput("bad_rule", message, hint)
