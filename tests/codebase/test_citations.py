import pytest

from lifecycle.codebase.citations import Citations


def record(file, number, id=None, folder="docs/adr"):
    location = f"{folder}/{file.rpartition('/')[2]}"
    return {"id": id or f"ADR-{number}", "file": file, "number": number, "location": location}


QUEUES, SQL, DATED = "0007-use-queues.md", "0012-plain-sql.md", "20200927-no-default-exports.md"
WEB, SERIES = "../../packages/web/docs/adr/0007-hooks.md", "SEC-001-rotate-keys.md"
CITATIONS = Citations(
    [
        record(QUEUES, 7),
        record(SQL, 12),
        record(DATED, None),
        record(SERIES, 1),
        record(WEB, 7, "web:ADR-0007", "packages/web/docs/adr"),
    ]
)


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("(See ADR 7.)", [QUEUES]),
        ("see:ADR-0007, adr_012", [QUEUES, SQL]),
        ("ADRs 0007 and 0012", [QUEUES, SQL]),
        ("docs/adr/0007-use-queues.md", [QUEUES]),
        ("https://example.com/blob/main/docs/adr/0012-plain-sql.md#why", [SQL]),
        ("@adr 20200927-no-default-exports", [DATED]),
        ("web:ADR-0007", [WEB]),
        ("per SEC-001", [SERIES]),
        ("ADR-0099", [None]),
        ("https://example.com/other/adr-007-else.md", []),
        ("quadr 7, adr 7.5, adr7x, 0007, SEC-0012", []),
    ],
)
def test_what_a_text_cites(text, cited):
    assert [citation.record for citation in CITATIONS.find(text, "packages/api/a.ts")] == cited


def test_a_bare_number_means_the_nearest_folders_record():
    assert CITATIONS.find("a\n\n// ADR-7", "packages/web/a.ts") == [(3, "adr-7", WEB)]
