"""Seeded folders of made-up records, as long and as linked as real ones."""

import datetime as dt
import random
from pathlib import Path
from typing import Final, NamedTuple

_AREAS: Final = (
    "orders",
    "billing",
    "search",
    "identity",
    "catalog",
    "shipping",
    "reporting",
    "gateway",
    "mobile",
    "ledger",
    "support",
)
_TOOLS: Final = (
    "PostgreSQL",
    "Kafka",
    "Redis",
    "gRPC",
    "GraphQL",
    "Terraform",
    "Kubernetes",
    "SQLite",
    "NATS",
    "Envoy",
    "Parquet",
    "Vault",
    "ClickHouse",
    "Protobuf",
)
_CONCERNS: Final = (
    "caching",
    "storage",
    "messaging",
    "deployment",
    "authentication",
    "tracing",
    "migrations",
    "retries",
    "backups",
    "encryption",
)
_COMMON: Final = """the we to of and a in is for that it this with be on as not will are by each
    service data team because when need request cost latency change must can"""


class Made(NamedTuple):
    number: int
    title: str
    status: str
    context: str
    decision: str
    rejected: str
    file: Path


def build(folder: Path, count: int) -> list[Made]:
    """MADR files of about 3 KB. A tenth are superseded, a tenth proposed, a twentieth rejected."""
    chance = random.Random(count)
    rare = [
        "".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(4, 10))) for _ in range(8000)
    ]
    vocabulary = [*_COMMON.split(), *_CONCERNS, *_AREAS, *_TOOLS, *rare]
    # Word frequencies fall off with rank, as they do in real text.
    pool = chance.choices(
        vocabulary, [1 / rank for rank in range(1, len(vocabulary) + 1)], k=200_000
    )

    def prose(sentences: int) -> str:
        made = (" ".join(chance.choices(pool, k=chance.randint(9, 20))) for _ in range(sentences))
        return " ".join(f"{sentence.capitalize()}." for sentence in made)

    folder.mkdir(parents=True)
    records = []
    for number in range(1, count + 1):
        area, concern = _AREAS[number % len(_AREAS)], chance.choice(_CONCERNS)
        tool, other = chance.sample(_TOOLS, 2)
        title = f"Use {tool} for {area} {concern}"
        status = {9: "superseded", 5: "proposed"}.get(number % 10, "accepted")
        status = "rejected" if number % 20 == 3 else status
        stated = f"superseded by ADR-{number + 1:04d}" if status == "superseded" else status
        scope = f'scope: ["src/{area}/m{number % (count // 20 + 1)}/**"]\n' if number % 3 else ""
        links = f"\n## Links\n\n* Supersedes ADR-{number - 1:04d}\n" if number % 10 == 0 else ""
        context = f"{prose(7)}\n\nIt concerns `src/{area}/file{number}.py`. {prose(6)}"
        decision = f'Chosen option: "{tool}", because {prose(6)}'
        date = dt.date(2016, 1, 1) + dt.timedelta(number // 3)
        file = folder / f"{number:04d}-{title.lower().replace(' ', '-')}.md"
        file.write_text(
            f"---\nstatus: {stated}\ndate: {date}\n{scope}---\n\n"
            f"# {title}\n\n## Context and Problem Statement\n\n{context}\n\n"
            f"## Considered Options\n\n* {tool}\n* {other}\n\n## Decision Outcome\n\n{decision}\n\n"
            "### Consequences\n\n" + "".join(f"* {prose(3)}\n" for _ in range(4)) + links
        )
        records.append(Made(number, title, status, context, decision, other, file))
    return records
