"""How often `adrl context FILE` gives the records that govern the file, with no scope declared.

    python -m benchmarks.governs CLONES governs.jsonl [--fit] [--show] [--violations FILE]

CLONES holds each repository as `OWNER__NAME`. A label is `{"repo", "file", "must", "may"}`, with
records as paths from the repository's root. `--fit` chooses the weights again. It scores each
repository with weights that were fitted to the others, and says what each kind of evidence adds.
`--violations` also counts the real violations whose broken record is among a file's first five.
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.review import Case, stage
from lifecycle.context.governing import Links
from lifecycle.context.profiles import MOST_PER_FILE, Evidence
from lifecycle.context.summary import context_for
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import is_in_force

#: The labels hold few citations, mentions and imports, so the fit starts from what each
#: should be worth by its nature, and the labels move it from there. The last is the bias.
PRIOR: Final = np.array([*Evidence(4, 4, 6, 7, 6, 1, 4), -4.0])
PULL: Final = 1.0
#: For a record that is unwanted, allowed, or required: its target and its weight in the fit.
TARGETS: Final = np.array([0, 0.6, 1])
IMPORTANCE: Final = np.array([1, 0.7, 2.5])
#: The bias is as generous as this precision allows, on the repositories that it is fitted to.
LEAST_PRECISION: Final = 0.82


class Label(NamedTuple):
    repo: str
    file: str
    must: tuple[str, ...]
    may: tuple[str, ...]

    def grade(self, record: str) -> int:
        return 2 if record in self.must else int(record in self.may)


Shown = dict[Label, list[str]]
#: For each label, the evidence for each record in force.
Weighed = dict[Label, dict[str, Evidence]]


def figures(shown: Shown) -> tuple[float, float, float]:
    """Files with a required record that got one; required links found; precision."""
    hits = [len(set(label.must) & set(records)) for label, records in shown.items() if label.must]
    grades = [label.grade(record) for label, records in shown.items() for record in records]
    return (
        sum(map(bool, hits)) / max(len(hits), 1),
        sum(hits) / max(sum(len(label.must) for label in shown), 1),
        sum(map(bool, grades)) / max(len(grades), 1),
    )


def report(name: str, shown: Shown) -> None:
    print(f"{name:34}", *(f"{figure:9.2f}" for figure in figures(shown)))


def ask(clones: Path, labels: Iterable[Label], *, show: bool) -> tuple[Shown, Weighed]:
    shown, weighed = {}, {}
    for label in labels:
        workspace = Workspace.open(clones / label.repo.replace("/", "__"))
        with Catalog(workspace) as catalog, Links(catalog) as links:
            records = context_for(catalog, [label.file]).records[:5]
            weighed[label] = {
                workspace.location(record): candidate.evidence
                for record, candidate in links.candidates(label.file).items()
                if is_in_force(catalog.summary(record)) and not candidate.is_doubted
            }
        shown[label] = [record["location"] for record in records]
        if show:
            print(label.file, *(f"\n  missed {r}" for r in label.must if r not in shown[label]))
            for record in records:
                grade = ("wrong", "may", "must")[label.grade(record["location"])]
                print(f"  {grade:5} {record['confidence']} {record['title']}: {record['matched']}")
    return shown, weighed


def first_five(clones: Path, cases: list[Case]) -> int:
    found = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "repo")
            stage(case, clones.resolve() / case["repo"].replace("/", "__"), root)
            with Catalog(Workspace.open(root)) as catalog:
                given = [context_for(catalog, [file]).records[:5] for file in case["files"]]
        found += any(record["location"] == case["adr"] for each in given for record in each)
    return found


def fit(weighed: Weighed, without: Sequence[str] = ()) -> NDArray[np.float64]:
    """Logistic regression by Newton's method. The bias is then set by LEAST_PRECISION."""
    used = np.array([*(kind not in without for kind in Evidence._fields), True])
    rows = np.array([(*each, 1) for found in weighed.values() for each in found.values()]) * used
    grades = [label.grade(record) for label, found in weighed.items() for record in found]
    targets, importance, weights = TARGETS[grades], IMPORTANCE[grades], PRIOR * used
    for _ in range(40):
        chances = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (importance * (chances - targets)) + PULL * (weights - PRIOR * used)
        curve = (rows.T * importance * chances * (1 - chances)) @ rows + PULL * np.eye(len(used))
        weights = weights - np.linalg.solve(curve, slope) / 2
    moved = [weights + np.eye(len(used))[-1] * step for step in np.arange(-1, 1.5, 0.1)]
    precise = [each for each in moved if figures(predict(weighed, each))[2] >= LEAST_PRECISION]
    return np.array(precise[-1] if precise else moved[0])


def predict(weighed: Weighed, weights: NDArray[np.float64]) -> Shown:
    shown = {}
    for label, found in weighed.items():
        odds = sorted((-np.dot((*each, 1), weights), record) for record, each in found.items())
        shown[label] = [record for against, record in odds[:MOST_PER_FILE] if against <= 0]
    return shown


def left_out(weighed: Weighed, without: Sequence[str] = ()) -> Shown:
    shown: Shown = {}
    for repo in {label.repo for label in weighed}:
        weights = fit({k: found for k, found in weighed.items() if k.repo != repo}, without)
        shown |= predict({k: found for k, found in weighed.items() if k.repo == repo}, weights)
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--show", action="store_true", help="print every answer")
    parser.add_argument("--violations", type=Path)
    arguments = parser.parse_args()
    lines = map(json.loads, arguments.labels.read_text().splitlines())
    labels = [Label(x["repo"], x["file"], tuple(x["must"]), tuple(x["may"])) for x in lines]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ADRL_CACHE_DIR"] = cache
        shown, weighed = ask(arguments.clones, labels, show=arguments.show)
        if arguments.violations:
            cases = list(map(json.loads, arguments.violations.read_text().splitlines()))
            print(f"in the first five: {first_five(arguments.clones, cases)} of {len(cases)}")
    print(f"{'':34}   reached     links precision")
    by_repo: dict[str, Shown] = defaultdict(dict)
    for label, records in shown.items():
        by_repo[label.repo][label] = records
    for repo, part in by_repo.items():
        report(repo, part)
    report("all", shown)
    if arguments.fit:
        report("each repository left out", left_out(weighed))
        for kind in Evidence._fields:
            report(f"  and without {kind}", left_out(weighed, [kind]))
        report("  and with words alone", left_out(weighed, Evidence._fields[1:]))
        # As where the records are in another language than the code.
        blind = ["words", "names"]
        report("with no words or names", left_out(weighed, blind))
        *weights, bias = fit(weighed).round(1).tolist()
        print(Evidence(*weights), f"bias={bias}")


if __name__ == "__main__":
    main()
