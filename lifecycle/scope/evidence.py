"""The kinds of evidence that a record governs a file, and what each is worth."""

from math import exp
from typing import Final, Literal, NamedTuple

Basis = Literal["scope", "cited", "mentioned", "inferred"]


class Evidence(NamedTuple):
    """Each is 0 where there is none, and about 1 where it is strong."""

    #: Rare words in common, as a share of what the record's closest files have.
    words: float = 0.0
    #: Names and phrases in common, such as `ProblemMatcher` and "problem matcher".
    names: float = 0.0
    #: The file is one of few that import or declare a package that the record chose.
    chosen: float = 0.0
    #: The same for a package that the record only names, or that many files import.
    package: float = 0.0
    #: The file cites the record.
    cited: float = 0.0
    #: The record names the file or a folder above it. Less, the more files that path matches.
    mentioned: float = 0.0
    #: A commit that changed the file cites the record. Less, the larger the commit.
    commit_cites: float = 0.0
    #: A commit changed both the file and the record. Likewise.
    changed_with: float = 0.0
    #: The record is in the ADR folder of the file's own component.
    component: float = 0.0


#: `python -m benchmarks.governs --fit` gives these.
WEIGHTS: Final = Evidence(
    words=6.4,
    names=5.1,
    chosen=6.0,
    package=1.8,
    cited=6.8,
    mentioned=5.2,
    commit_cites=4.9,
    changed_with=3.7,
    component=3.1,
)
BIAS: Final = -3.1
#: The fit only decides what is shown. Taken as it is, it is surer than the labels bear out.
_CAUTION: Final = 1.7
#: A link is shown from this confidence on.
LEAST_CONFIDENCE: Final = 0.5
MOST_PER_FILE: Final = 3


def confidence(evidence: Evidence) -> float:
    """Below 1, which only a declared scope has."""
    odds = BIAS + sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    return min(1 / (1 + exp(-odds / _CAUTION)), 0.99)


class Governing(NamedTuple):
    """A record that is in force for a file, or that was rejected for it."""

    #: The record's `file`, as `Queries.record_at` takes it.
    record: str
    status: str
    #: Only `scope` was declared by a person.
    basis: Basis
    #: From 0 to 1. A declared scope has 1.
    confidence: float
    #: Why it applies, as in "scope src/**" or "imports pika".
    evidence: str
