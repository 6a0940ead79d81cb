"""The table of well-known technologies: their names, roles, packages and rivals."""

import csv
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Final, NamedTuple

#: Too broad to name one package: vendors, languages, platforms and plain ideas.
_BROAD: Final = """
    amazon aws apache azure gcp google microsoft oracle github gitlab facebook meta hashicorp cloud
    python java javascript js typescript ts node go golang rust ruby php c net dotnet kotlin scala
    haskell swift linux windows macos unix android ios docker kubernetes terraform helm git npm pip
    json xml html css http https rest api sql url uri id cli ui sdk tcp udp dns tls ssl ci os io db
    orm csv adr pr none nothing manual custom default other others both hybrid status test tests
    core common base util utils config configuration data type types model models app server client
    service services library framework file files code time string text log error errors context
    option options alternative version package module plugin system user users todo tbd na yes no
    new all one two local native standard simple single pros cons spring web
"""

_VENDORS: Final = "amazon aws apache azure google microsoft hashicorp eclipse"
#: Words around a package's name that do not change which thing it is.
_TRIMMINGS: Final = """js ts py python node nodejs go golang rs rust rb ruby php java jvm net dotnet
    cpp lib core client clients driver sdk cli api es binary all runtime"""
TRIMMINGS: Final = frozenset(_TRIMMINGS.split())
VENDORS: Final = frozenset(_VENDORS.split())
BROAD: Final = frozenset(_BROAD.split())
_COMMON: Final = """
    api app base build cache cli client code common config core crypto data db debug dev docs error
    errors events file files go http image io json lib log logger mail make net next node parser
    path plugin process proxy request requests sdk server service store stream task test testing
    tests text time tools types ui url util utils version web
    bolt chef click dep echo express fiber flow got helm hyper invoke just less lit play pest realm
    relay room sled solid stack tracing warp wire
"""
_STANDARD_NAMES: Final = """yaml toml jwt websockets jsonrpc cbor openidconnect importmaps
    conventionalcommits"""
_STANDARDS: Final = frozenset(_STANDARD_NAMES.split())
#: In a row's patterns: a file, or a cloud's resource.
_NO_LIBRARY: Final = r" (?:/|aws_|google_|azurerm_)"
_PLATFORM_ROLES: Final = (
    "for hosting",
    "to run services",
    "for DNS",
    "as the CDN",
    "for certificates",
)
COMMON_WORDS: Final = frozenset(_COMMON.split())


class Technology(NamedTuple):
    """One row of `data/technologies.csv`."""

    #: What `key_of` gives for its name, and for each of its spellings.
    key: str
    name: str
    #: Other ways to write the name, with `;` between them.
    spellings: str
    #: A broad group, such as `datastore`. Naming one of these makes a text weighty.
    family: str
    #: As a title says it: "for tests". Within a role, one can replace another.
    role: str
    #: From 0, a small helper, to 5, on which all else rests. Empty if `discover` ignores it.
    weight: str
    #: Each `ecosystem:job` is a group of which a project takes one. The ecosystem `service` holds
    #: datastores and brokers, of which projects run several on purpose.
    jobs: str
    #: Packages that use it. `*` stands for any package with the key in its name.
    clients: str
    #: Set if the name is also an everyday word, and so needs other signs of being a name.
    everyday: str
    #: How `discover` finds it, if not by its name: packages, images, actions, Terraform resources
    #: and, after `/`, the ends of paths. `eco=name` holds in one ecosystem. The first match wins.
    patterns: str

    @property
    def names(self) -> list[str]:
        return [self.name, *filter(None, self.spellings.split(";"))]

    @property
    def groups(self) -> set[str]:
        """Two technologies that share one of these can take each other's place."""
        return {self.family, self.role, *self.jobs.split()} - {""}


@cache
def technologies() -> list[Technology]:
    with (Path(__file__).parent / "data/technologies.csv").open(encoding="utf-8") as table:
        return [Technology(*row) for row in csv.reader(table)][1:]


def words_in(name: str) -> list[str]:
    """In lower case, without versions."""
    found = re.findall(r"[^\W_]+", name.lower())
    return [word for word in found if not re.fullmatch(r"v?\d+x?", word)]


@lru_cache(maxsize=65_536)
def key_of(name: str) -> str:
    """The same for `Fuse.js`, `FuseJS` and `fuse`, and for `Apache Kafka` and `kafka-python`."""
    words = words_in(name)
    while len(words) > 1 and words[-1] in TRIMMINGS:
        words.pop()
    while len(words) > 1 and (words[0] in TRIMMINGS or words[0] in VENDORS):
        del words[0]
    key = "".join(words)
    # Nothing is left of a package such as `rest-client` without its trimmings.
    if key in BROAD and re.fullmatch(r"[a-z]+-client", name):
        return name.replace("-", "")
    key = key[:-2] if key.endswith("js") and len(key) > 4 else key
    return _keys_by_spelling().get(key, key)


@cache
def clients() -> dict[str, frozenset[str]]:
    """Each technology's key, with the names of its clients."""
    served = (each for each in technologies() if each.clients)
    return {each.key: frozenset(each.clients.split()) - {"*"} for each in served}


@cache
def served_by() -> dict[str, str]:
    """For a client's name without its punctuation: the technology."""
    return {each.replace("-", ""): name for name, names in clients().items() for each in names}


def are_rivals(key: str, other: str) -> bool:
    """Whether two products do the same job."""
    first, second = products().get(key), products().get(other)
    if not first or not second or key == other:
        return False
    # Protocols are more often laid on top of each other than chosen between.
    return bool(first.groups & second.groups - {"protocol"})


@cache
def products() -> dict[str, Technology]:
    """By key, those that code depends on: no standard, host, or tool known by its files."""
    return {
        each.key: each
        for each in technologies()
        if each.clients
        or each.jobs
        or (each.role and not re.search(_NO_LIBRARY, f" {each.patterns}"))
        if each.key not in _STANDARDS and each.role not in _PLATFORM_ROLES
    }


@cache
def known_keys() -> frozenset[str]:
    """The technologies that code can depend on by name."""
    return frozenset(each.key for each in technologies() if each.clients or each.jobs)


@cache
def is_everyday(key: str) -> bool:
    """Whether a product's name may also be a word. Only `known_keys` were sorted for that."""
    if not (product := products().get(key)):
        return False
    is_plain = product.name.isalpha() and product.name[1:].islower()
    return bool(product.everyday) if key in known_keys() else is_plain


@cache
def _keys_by_spelling() -> dict[str, str]:
    spelled = (each for each in technologies() if each.spellings and (each.clients or each.jobs))
    return {"".join(words_in(name)): each.key for each in spelled for name in each.names}


@cache
def tool_names() -> frozenset[str]:
    """The names of the technologies with a role, in lower case, less the everyday words."""
    return frozenset(each.name.lower() for each in technologies() if each.role) - COMMON_WORDS
