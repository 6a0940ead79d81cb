import pytest

from lifecycle.context.summary import context_for
from lifecycle.enforce.objections import rejected_like
from lifecycle.records.catalog import Catalog


@pytest.fixture
def bound(project):
    return lambda *args: [r["number"] for r in project.json("context", *args)["records"]]


def test_records_in_force_come_first_most_precise_first_then_the_rejected(project, bound):
    project.add("Use an ORM", scope=["src/db/store.py"])
    project.service.reject_adr(1, "Too slow")
    project.add("Type everything", "accepted", scope=["**/*.py"], caveats=["Not in tests"])
    project.add("Use plain SQL", "accepted", scope=["src/db/**"])
    project.add("Use React", "accepted", scope=["web/**"])
    project.add("Not yet decided", scope=["src/**"])
    project.add("No longer", "deprecated", scope=["src/**"])
    before = project.snapshot()
    assert bound("src/db/store.py") == [3, 2, 1]
    assert project.run("context", "src/db/store.py").out.endswith(
        "  Caveat: Not in tests\nAlready rejected:\n- ADR-0001 Use an ORM\n  Why not: Too slow\n"
        "May be related:\n- ADR-0005 Not yet decided (proposed)\n"
    )
    assert project.snapshot() == before


def test_paths_may_be_absolute_relative_folders_or_outside(project, bound, monkeypatch):
    project.add("Use plain SQL", "accepted", scope=["src/db/**", "!src/db/legacy/**"])
    project.write("src/db/a.py", "")
    assert bound(project.root / "src/db/new.py") == bound("src") == bound("x/../src/db/a.py") == [1]
    assert bound("../src/db/a.py") == bound("src/db/legacy/a.py") == bound("docs") == []
    assert type(project)(project.root / "src").json("context", "db/a.py")["records"]
    elsewhere = type(project)(project.root.parent / "elsewhere")
    assert elsewhere.json("context", "src/db/a.py", "--dir", project.folder)["records"]


def test_older_records_bind_the_paths_that_they_mention(record, bound):
    record(1, "A", "See `src/db/store.py:12`, and README.md.")
    record(2, "B", "Everything in **services/billing/** and/or the Dockerfile.")
    record(3, "C", "[Here](https://github.com/a/b/blob/main/web/app.ts#L3), https://x.io/src/y.py")
    record(4, "D", "Settings are in `tsconfig.json`, and the rest under `infra/`.")
    wanted = {
        "src/db/store.py": [1],
        "src/db/other.py": [],
        "README.md": [],
        "services/billing/tax/vat.go": [2],
        "api/Dockerfile": [2],
        "web/app.ts": [3],
        "src/y.py": [],
        "web/tsconfig.json": [4],
        "infra/main.tf": [4],
    }
    assert {path: bound(path) for path in wanted} == wanted


def test_a_successor_binds_what_its_predecessor_did_unless_it_has_its_own_scope(project, bound):
    project.add("Use MongoDB", "accepted", scope=["src/**"])
    project.add("Use PostgreSQL", "accepted", supersedes="ADR-0001")
    assert bound("src/a.py") == bound("--topic", "tune mongodb") == [2]
    project.service.edit_adr(2, {"scope": ["db/**"]})
    assert (bound("src/a.py"), bound("db/a.py")) == ([], [2])


def test_the_text_keeps_to_every_budget_and_counts_what_it_leaves_out(project):
    for number in range(4):
        project.add(
            f"Rule {number} of the four that hold here",
            "accepted",
            decision="Long words. " * 99,
            scope=["src/**"],
        )
    with Catalog(project.service.workspace) as catalog:
        results = {n: context_for(catalog, ["src/a"], budget=n) for n in range(0, 3000, 37)}
        rest = context_for(catalog, "src/a", exclude=["ADR-0004", "ADR-0002"])
    for budget, (records, text, omitted, _) in results.items():
        assert len(text) <= budget
        assert len(records) + omitted == 4
        assert text.count("- ADR-") == len(records)
    assert {len(result.records) for result in results.values()} == {0, 1, 2, 3, 4}
    assert [record["number"] for record in rest.records] == [3, 1]
    assert "none fits" in project.run("context", "src/a", "--budget", 5).err


def test_context_needs_a_path_or_a_topic(project):
    assert project.run("context").status == 2
    assert project.run("context", "a.py")[:2] == (0, "")


def test_a_proposal_is_warned_of_a_dead_end_but_not_of_its_neighbours(project):
    project.add("Use MongoDB for order storage", decision="Orders are kept in MongoDB.")
    project.service.reject_adr(1, "No transactions")
    project.add("Poll the gateway every second")
    project.service.reject_adr(2, "Rate limits")
    project.add("用消息队列处理订单", "rejected")
    wanted = {
        "Store orders in MongoDB": [1],
        "Switch to MongoDB": [1],
        "Use Mongodb For Order Storage": [1],
        "Polling the gateway": [2],
        "订单用消息队列处理": [3],
        "Use PostgreSQL for order storage": [],
        "Use PostgreSQL instead of MongoDB": [],
        "Put the gateway behind Envoy": [],
        "Use Redis for sessions": [],
        "": [],
    }
    with Catalog(project.service.workspace) as catalog:
        assert {t: [r["number"] for r in rejected_like(catalog, t, t)] for t in wanted} == wanted
    assert "No transactions" in project.run("new", "Store orders in MongoDB").err


@pytest.mark.parametrize("folder", ["engine", "engine/"])
def test_a_folder_that_is_not_there_yet_gets_what_is_scoped_or_mentioned_in_it(
    project, record, folder
):
    record(1, "Pool connections", "The pool is in engine/pool.py.")
    record(2, "Elsewhere", "See web/page.ts and setup.cfg.")
    project.add("Parse by hand", "accepted", scope=["engine/parser/**"])
    assert [each["number"] for each in project.json("context", folder)["records"]] == [3, 1]


def test_a_path_outside_the_project_is_named(project, record):
    record(1, "Use Kafka")
    assert "../other.py is outside the project" in project.run("context", "../other.py").err


@pytest.mark.parametrize(
    ("rejected", "proposed", "warns"),
    [
        ("Use GraphQL for the public API", "Use REST for the public API", False),
        ("Use GraphQL for the public API", "Rate limit the public API", False),
        ("Use GraphQL for the public API", "Adopt GraphQL", True),
        ("Keep customer order history in DynamoDB", "Keep customer order history in MySQL", False),
        ("Keep customer order history in DynamoDB", "Keep order history in AWS DynamoDB", True),
    ],
)
def test_another_choice_for_the_same_purpose_is_no_dead_end(
    project, record, rejected, proposed, warns
):
    record(1, rejected, status="Rejected")
    assert ("resembles ADR-0001" in project.run("new", proposed).err) is warns


def test_a_mention_may_be_emphasised_or_hold_a_route(project, record):
    record(1, "Routes", "See _lib/pool.py_, pkg/__init__.py and web/app/[id]/page.tsx.")
    mentioned = ["lib/pool.py", "pkg/__init__.py", "web/app/[id]/page.tsx"]
    paths = [*mentioned, "web/app/other.tsx"]
    assert [path for path in paths if project.json("context", path)["records"]] == mentioned


def test_a_status_that_is_not_understood_binds_nothing_and_keeps_its_words(project, record):
    decision = "We will replace PostgreSQL with MongoDB in `src/db.py`."
    record(1, "Move to MongoDB", decision, status="On hold")
    project.write("docs/decisions/0002-pool.md", "# Pool\n\n## Decision\n\nIn `src/db.py`.\n")
    project.write("src/db.py", "import psycopg2\n")
    text = project.run("context", "src/db.py").out
    assert "ADR-0002 Pool (no stated status)" in text
    assert text.endswith("May be related:\n- ADR-0001 Move to MongoDB (On hold)\n")
    assert "On hold" in project.run("list").out
    assert project.json("enforce")["findings"] == project.json("rule", "suggest") == []
