"""What a record says of a technology, and whether an import or a dependency is that thing."""

import re
from itertools import accumulate, dropwhile
from typing import Final, Literal, NamedTuple

from detectors.technologies import (
    BROAD,
    clients,
    is_everyday,
    key_of,
    known_keys,
    served_by,
    words_in,
)
from lifecycle.codebase.packages import PACKAGE_WORDS, is_standard, packages_providing, parts_of
from lifecycle.enforce.uses import Use

Role = Literal["picked", "kept", "replaced", "banned", "passed_over"]

_ADAPTER_WORDS: Final = frozenset(PACKAGE_WORDS["adapter words"])
_TOOLING_WORDS: Final = frozenset(PACKAGE_WORDS["tooling words"])


class Claim(NamedTuple):
    key: str
    role: Role
    name: str
    #: The record's sentence, as written.
    quote: str
    #: It may be an ordinary word, so only a package of exactly this name is meant.
    is_weak: bool = False
    #: It is turned down for one job or place only.
    is_limited: bool = False
    #: For a name that is only part of an option: all the words of the option's label.
    words: str = ""
    #: For a ban: stems of the words that say where it holds, after `!` if where it does not.
    places: str = ""

    @property
    def is_refusal(self) -> bool:
        return self.role not in ("picked", "kept")

    @property
    def is_a_stop(self) -> bool:
        """Whether the record says no more and no less than "Stop using" it."""
        is_plain = self.role == "replaced" and not self.is_limited
        return is_plain and self.quote.lower().startswith("stop using ")


class Package:
    """A dependency or an import, with the names that a record might call it by."""

    def __init__(self, use: Use) -> None:
        self._use = use
        names = _package_names(use) if use.kind == "dependency" else _module_names(use)
        self._is_standard = use.kind == "import" and is_standard(use.name, use.ecosystem)
        self._words = [words for words in map(words_in, names) if words]
        #: The keys of its own names.
        self.exact = {key_of(name) for name in names} - {""}
        self.exact |= {key[:-1] for key in self.exact if key[-1].isdigit() and key[4:]}
        self._served = self._technologies() if not self._is_standard else set()

    @property
    def keys(self) -> set[str]:
        """Every key that a claim about it could have."""
        runs = (
            " ".join(words[start:end])
            for words in self._words
            for start in range(len(words))
            for end in range(start + 1, min(start + 4, len(words)) + 1)
        )
        return self.exact | self._served | set(map(key_of, runs))

    def is_meant_by(self, claim: Claim) -> bool:
        use = self._use
        if claim.name.lower().endswith("js") and use.ecosystem not in ("npm", ""):
            return False
        if claim.words:
            # "ESLint with Google style" is `eslint-config-google`, and nothing else of Google's.
            named = (set(words) - _ADAPTER_WORDS for words in self._words)
            return any(len(each) > 1 and each <= set(claim.words.split()) for each in named)
        if claim.key in BROAD and (self._is_standard or not claim.is_a_stop):
            # `pkg/errors` and `encoding/json` are broad words only when they stand alone.
            return bool(re.search(r"\w[./]\w", claim.name)) and claim.name in use.name
        if claim.key in self.exact:
            return not (self._is_standard and claim.name.isupper())
        is_adapted = claim.key in self._served or self._extends(claim)
        is_a_word = claim.is_weak and is_everyday(claim.key)
        return is_adapted and not is_a_word and not self._is_standard

    def closeness(self, claim: Claim) -> int:
        """`jedis` is closer to a claim about Jedis than to one about Redis."""
        return len(claim.key) if claim.key in self.exact else 0

    def _extends(self, claim: Claim) -> bool:
        """Whether it is named after a product, as `koin-android` and `factory_bot_rails` are."""
        if claim.key not in known_keys() or is_everyday(claim.key):
            return False
        bare = (dropwhile(_ADAPTER_WORDS.__contains__, words) for words in self._words)
        named = [*self._words, *map(list, bare)]
        return any(_TOOLING_WORDS.isdisjoint(w) and claim.key in accumulate(w) for w in named)

    def _technologies(self) -> set[str]:
        found = {served_by().get("".join(words), "") for words in self._words}
        found |= {served_by().get(key, "") for key in self.exact}
        every = [word for words in self._words for word in words]
        if _TOOLING_WORDS.isdisjoint(every):
            keys = (key_of(word) for word in every)
            first = key_of(every[0]) if every else ""
            found |= {k for k in keys if k in clients() and (k == first or not is_everyday(k))}
            found |= {served_by()[w] for w in every if w in served_by() and len(w) > 6}
        return found - {""}


def _package_names(use: Use) -> list[str]:
    name, ecosystem = use.name, use.ecosystem
    if ecosystem == "maven":
        group, _, artifact = name.rpartition(":")
        last = group.rpartition(".")[2]
        is_flagship = artifact.startswith(last.rstrip("0123456789")) and last not in _ADAPTER_WORDS
        if is_flagship:
            return [artifact, last]
        # A Gradle plugin's id starts with its maker's domain.
        return [artifact if group else artifact.rpartition(".")[2]]
    if ecosystem == "go":
        return _go_names(name)
    if ecosystem == "npm":
        scope = name[1:].partition("/")[0] if name.startswith("@") else ""
        is_vendor = scope in BROAD or scope in ("tanstack", "nestjs", "angular")
        inner = [name.partition("/")[2]] if scope and scope != "types" and is_vendor else []
        return [name, scope, *inner]
    if ecosystem == "nuget":
        return _dotted(name.split("."))
    if ecosystem == "terraform" and name.count("/") == 2:
        return [name.split("/")[1]]
    unprefixed = name.removeprefix("lib") if ecosystem == "native" else ""
    return [name, name.rpartition("/")[2], unprefixed]


def _module_names(use: Use) -> list[str]:
    ecosystem = use.ecosystem
    parts = parts_of(use.name, ecosystem) or [""]
    if ecosystem == "go":
        return _go_names(use.name)
    if ecosystem == "terraform":
        return [use.name, "".join(use.name.split("_")[1:2])]
    if ecosystem == "npm":
        package = "/".join(parts[: 2 if parts[0].startswith("@") else 1])
        return [*_package_names(use._replace(name=package)), use.name]
    if ecosystem == "nuget":
        return _dotted(parts)
    parts += [use.member] if use.member else []
    # Longer beginnings are joined, so that only `os.path`, and no lone `path`, can name them.
    joined = ["".join(parts[:end]) for end in range(2, min(len(parts), 5) + 1)]
    known = packages_providing(use.name, ecosystem)
    if ecosystem == "maven":
        packages = [part for part in parts[:4] if part.islower()]
        own = packages[: 3 if len(packages[0]) <= 3 else 1] if packages else []
        named = [part.removesuffix("framework") for part in own]
        served = [part for part in packages if part in clients()]
        return joined if is_standard(use.name, ecosystem) else [*named, *served, *joined, *known]
    if ecosystem == "hackage":
        return [*parts[:2], "".join(parts[1:3]), *joined, *known]
    if ecosystem == "composer":
        return [parts[0].removesuffix("http"), parts[0], *joined, *known]
    return [parts[0], *joined, *known]


def _go_names(path: str) -> list[str]:
    parts = [part for part in parts_of(path, "go") if not re.fullmatch(r"v\d+", part)]
    if "." not in parts[0]:
        return ["".join(parts), parts[-1] if len(parts) == 2 and parts[-1] == "slog" else ""]
    is_forge = parts[0] in ("github.com", "gitlab.com", "bitbucket.org", "golang.org")
    module = parts[1 : 3 if is_forge else 2]
    served = [part for part in parts[3:] if part in clients()]
    return [*module[-1:], "/".join(module), "".join(parts[: len(module) + 1]), *served]


def _dotted(parts: list[str]) -> list[str]:
    """`Serilog.Sinks.File` is Serilog, and `Microsoft.Orleans` is Orleans."""
    beginnings = ["".join(parts[:end]) for end in range(1, min(len(parts), 4) + 1)]
    inner = parts[1:2] if parts[0] in ("Microsoft", "Azure", "Google", "AWSSDK", "Amazon") else []
    served = [p for p in parts[1:] if key_of(p) in clients() or p.lower() in served_by()]
    return [*beginnings, *inner, *served]
