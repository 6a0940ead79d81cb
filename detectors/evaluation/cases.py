"""Reads labelled cases from JSON Lines."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from detectors.errors import DetectorError
from detectors.language.text import words


class Case(NamedTuple):
    """A labelled exchange. `chosen` is set only where its extraction is labelled too."""

    id: str
    question: str
    answer: str
    significant: bool
    options: tuple[str, ...] = ()
    kind: str = ""
    chosen: str = ""
    rationale: str = ""
    alternatives: tuple[str, ...] = ()


def case_files(paths: list[Path]) -> list[Path]:
    """The paths, with each folder replaced by the .jsonl files in it."""
    files = [
        f for path in paths for f in (sorted(path.glob("*.jsonl")) if path.is_dir() else [path])
    ]
    if not files:
        raise DetectorError(f"There are no .jsonl files in {', '.join(map(str, paths))}.")
    return files


def read_cases(path: Path) -> list[Case]:
    cases = [_case(row, f"{path}, line {number}") for number, row in _rows(path)]
    if not cases:
        raise DetectorError(f"{path} has no cases.")
    return cases


def _rows(path: Path) -> Iterator[tuple[int, Any]]:
    # Not splitlines(): JSON text may hold a raw U+2028.
    lines = _text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                raise DetectorError(
                    f"{path}, line {number}: not JSON. Each line must hold one object."
                ) from error


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DetectorError(f"Cannot read {path}: {error.strerror}.") from error
    encoding = "utf-16" if data.startswith(codecs.BOM_UTF16_BE) else json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _case(row: Any, place: str) -> Case:
    if not isinstance(row, dict):
        raise DetectorError(f"{place}: each line must hold one JSON object.")
    if not isinstance(row.get("significant"), bool):
        raise DetectorError(f"{place}: `significant` must be true or false.")
    answer = row.get("answer", row.get("text"))
    if not isinstance(answer, str):
        raise DetectorError(f"{place}: `answer` (or `text`) must be text.")
    return Case(
        id=str(row.get("id") or place),
        question=_optional_text(row, "question", place),
        answer=answer,
        significant=row["significant"],
        options=_optional_list(row, "options", place),
        kind=" ".join(words(normalize("NFKC", _optional_text(row, "kind", place)))),
        chosen=_optional_text(row, "chosen", place),
        rationale=_optional_text(row, "rationale", place),
        alternatives=_optional_list(row, "alternatives", place),
    )


def _optional_text(row: dict[str, Any], key: str, place: str) -> str:
    if not isinstance(value := row.get(key) or "", str):
        raise DetectorError(f"{place}: `{key}` must be text.")
    return value


def _optional_list(row: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    value = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise DetectorError(f"{place}: `{key}` must be a list of texts.")
    return tuple(value)
