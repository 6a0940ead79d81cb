import shutil

import pytest

from lifecycle.context.mentions import mentioned_globs
from lifecycle.context.profiling import subject_of
from lifecycle.context.summary import context_for
from lifecycle.records.catalog import Catalog
from tests.support import Project


def test_a_file_gets_the_record_that_shares_its_rare_words(shop, given):
    before = shop.snapshot()
    (record,) = shop.json("context", "shop/billing/invoice.py")["records"]
    assert (record["number"], record["basis"]) == (2, "inferred")
    assert 0.5 <= record["confidence"] < 1
    assert '[inferred: shares "' in shop.run("context", "shop/billing/invoice.py").out
    assert given("shop/billing/invoice.py", "--no-infer") == {}
    assert shop.snapshot() == before


def test_silence_says_that_nothing_was_found(shop):
    run = shop.run("context", "shop/web/menu.py")
    assert (run.out, run.err[:21]) == ("", "No decision was found")


def test_a_chosen_package_counts_where_it_is_imported_or_declared(shop, given):
    shop.write("shop/web/app.py", "import flask\n")
    shop.write("shop/web/note.py", '"""\nimport pika\n"""\n')
    assert given("shop/events/publisher.py")[1][1].startswith("imports pika")
    assert given("requirements.txt")[1][1].startswith("depends on pika")
    assert given("shop/web/app.py") == given("shop/web/note.py") == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a/Bus.java", "import org.apache.kafka.clients.Producer;\nclass Bus {}\n"),
        ("a/bus.rs", "use kafka::producer::Producer;\n"),
        ("a/bus.rb", "require 'kafka'\n"),
        ("a/bus.go", 'package a\n\nimport (\n\t"github.com/segmentio/kafka-go"\n)\n'),
    ],
)
def test_imports_count_in_other_languages(project, given, path, text):
    project.add("Use Kafka", "accepted")
    project.write("go.mod", "module x\n\nrequire github.com/segmentio/kafka-go v0.4.0\n")
    project.write(path, text)
    assert given(path)[1][1].startswith("imports ")


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Expire idle sessions after an hour", "(defn expire-idle-sessions [hour] nil)"),
        ("订单缓存过期策略", "-- 订单缓存过期\nx = 1"),
    ],
)
def test_words_count_in_any_language(shop, given, title, text):
    shop.add(title, "accepted")
    shop.write("other/thing.xyz", text)
    assert list(given("other/thing.xyz")) == [4]


def test_an_import_that_only_shares_a_word_with_the_title_is_no_reason(shop, given):
    shop.add("Use logging for Audit Trails", "accepted", decision="We use logging, in Python.")
    shop.write("shop/web/menu.py", "import logging\nfrom .audit import x\nimport trails\n")
    assert "imports" not in given("shop/web/menu.py").get(4, ("", ""))[1]


def test_an_edit_counts_at_once_and_a_citation_gives_its_line(shop, given):
    assert given("shop/web/menu.py") == {}
    shop.write("shop/web/menu.py", "x = 1\n# See ADR-0002.\n".encode("utf-16"))
    assert given("shop/web/menu.py") == {2: ("cited", "cited on line 2")}


def test_a_cited_record_gives_way_to_its_successor(shop, given):
    shop.write("shop/web/menu.py", "# ADR 1\n")
    shop.add("Use NATS", "accepted", supersedes="ADR-0001")
    assert given("shop/web/menu.py") == {4: ("cited", "supersedes ADR-0001")}


def test_a_record_with_a_scope_is_linked_elsewhere_only_by_a_citation(shop, given):
    shop.service.edit_adr(2, {"scope": ["shop/web/**"]})
    shop.write("shop/billing/refund.py", "# ADR-0002\n")
    assert given("shop/billing/invoice.py") == {}
    assert given("shop/billing/refund.py") == {2: ("cited", "cited on line 1")}


def test_records_with_one_scope_are_ranked_by_their_bearing_on_the_file(shop, given):
    shop.service.edit_adr(2, {"scope": ["shop/**"]})
    for title in ("Type everything", "Wrap lines at 100", "Sort menu entries"):
        shop.add(title, "accepted", scope=["shop/**"])
    assert next(iter(given("shop/billing/invoice.py"))) == 2
    assert next(iter(given("shop/web/menu.py"))) == 6


def test_no_citation_is_dropped_uncounted(shop):
    for number in range(4, 16):
        shop.add(f"Rule {number}", "accepted" if number < 9 else "proposed")
    shop.write("shop/web/menu.py", "".join(f"# ADR-{number:04}\n" for number in range(4, 16)))
    found = shop.json("context", "shop/web/menu.py")
    assert (len(found["records"]), len(found["related"]), found["omitted"]) == (5, 5, 2)
    assert "May be related:\n- ADR-0009 Rule 9 (proposed)\n" in found["text"]


def test_a_record_about_another_language_only_may_be_related(shop):
    decision = "A component is a record of functions:\n\n```haskell\ndata Component m\n```"
    shop.add("The component pattern", "accepted", decision=decision)
    shop.write("site/components/Icon.jsx", "export const Icon = () => null\n")
    shop.write("node/Component.hs", "data Component m = Component\n")
    found = shop.json("context", "site/components/Icon.jsx")
    assert (found["records"], found["text"]) == (
        [],
        "May be related:\n- ADR-0004 The component pattern",
    )
    assert shop.json("context", "node/Component.hs")["records"][0]["number"] == 4


@pytest.mark.parametrize(
    ("title", "is_a_policy"),
    [
        ("Testing strategy", True),
        ("Prefer real parts in tests", True),
        ("Use pytest for unit tests", True),
        ("Test payments against the sandbox", False),
    ],
)
def test_a_testing_policy_reaches_every_test(shop, given, title, is_a_policy):
    shop.add(title, "accepted")
    shop.write("shop/web/menu_test.py", "assert sorted([2, 1]) == [1, 2]\n" * 40)
    assert (4 in given("shop/web/menu_test.py")) == is_a_policy
    assert given("shop/web/menu.py") == {}


def test_at_most_five_are_inferred_and_none_that_is_only_proposed(shop):
    for status in ("proposed", *["accepted"] * 5):
        shop.add("Round the invoice total half even, in cents", status)
    found = shop.json("context", "shop/billing/invoice.py")
    assert len(found["records"]) == 5
    assert "proposed" not in {record["status"] for record in found["records"]}
    assert len(found["related"]) == 2


def test_a_record_that_is_cited_often_or_titled_for_a_name_in_the_file_ranks_higher(shop, given):
    for title in ("Keep tables in PROGMEM", *(f"Rule {letter}" for letter in "abcde")):
        shop.add(title, "accepted", decision="See `fw/main.h`.")
    shop.write("fw/main.c", "const int x[] PROGMEM;\n")
    shop.write("fw/other.c", "// ADR-5 ADR-6 ADR-7 ADR-8\n" + "// ADR-9\n" * 5)
    assert (next(iter(given("fw/main.c"))), next(iter(given("fw/other.c")))) == (4, 9)


def test_a_new_file_takes_after_its_neighbours(shop, given):
    assert given("shop/billing/tax.py") == {2: ("inferred", "governs the files beside it")}
    assert given("shop/web/footer.py") == {}


def test_a_folder_or_a_glob_gets_the_records_of_its_files(shop, given):
    assert list(given("shop/billing")) == list(given("shop/billing/**")) == [2]
    with Catalog(shop.service.workspace) as catalog:
        found = context_for(catalog, ["shop/**", "!shop/billing"]).records
    assert [record["number"] for record in found] == [1]


def test_a_components_records_stay_in_it(shop, given):
    text = "# 1. Sort menu entries\n\n## Status\n\nAccepted\n\n## Decision\n\nSort menu entries.\n"
    shop.write("admin/docs/adr/0001-sort.md", text)
    shop.write("admin/menu.py", (shop.root / "shop/web/menu.py").read_text())
    shop.commit()
    assert [r["id"] for r in shop.json("context", "admin/menu.py")["records"]] == ["admin:ADR-0001"]
    assert given("shop/web/menu.py") == {}


def test_a_project_wide_record_is_shown_only_where_it_is_set_up(shop, given):
    shop.add("Code style: ruff formats with double quotes", "accepted")
    for path in ("ruff.toml", "shop/style.py"):
        shop.write(path, "# ruff style\nformat_quotes = 'double'\n")
    assert (list(given("ruff.toml")), given("shop/style.py")) == ([4], {})


@pytest.mark.parametrize(
    ("title", "is_wide"),
    [
        ("Use Markdown Architectural Decision Records", True),
        ("Use Rust", True),
        ("Adopt trunk-based development", True),
        ("Use Rust for the parser", False),
        ("Check the driver's licence at sign-up", False),
    ],
)
def test_which_titles_are_project_wide(title, is_wide):
    assert (subject_of(title) == "project") is is_wide


def test_what_no_one_edits_gets_nothing_inferred(shop, given):
    code = "# ADR-0002\n" + (shop.root / "shop/billing/invoice.py").read_text()
    shop.write(".gitattributes", "api/* linguist-generated\n")
    files = {
        "vendor/invoice.py": code,
        "api/invoice.py": code,
        "made.py": f"# @generated\n{code}",
        "big.py": code * 20_000,
        "blob": b"\0\1\2" + code.encode(),
    }
    for path, content in files.items():
        shop.write(path, content)
    assert given(*files) == {}
    assert not {each["file"] for each in shop.json("code", 2)["files"]} & files.keys()


def test_a_shallow_clone_and_a_copy_without_git_give_the_same(shop):
    shop.commit("Second")
    shallow, bare = shop.root.with_name("shallow"), shop.root.with_name("copy")
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), str(shallow))
    shutil.copytree(shop.root, bare, ignore=shutil.ignore_patterns(".git"))
    answers = [Project(root).json("code", 2) for root in (shop.root, shallow, bare)]
    assert answers[0]["files"]
    assert answers[0] == answers[1] == answers[2]


def test_an_amendment_comes_with_what_it_amends(shop, given):
    shop.add("Yen have no fraction", "accepted", scope=["shop/web/menu.py"])
    shop.add("Show two digits", "accepted")
    shop.json("link", 4, 1, "--kind", "amends")
    shop.json("link", 5, 2, "--kind", "amends")
    assert given("shop/web/menu.py")[1] == ("scope", "amended by ADR-0004")
    assert given("shop/billing/invoice.py")[5] == ("inferred", "amends ADR-0002")
    assert list(given("shop/events/publisher.py")) == [1]


def test_of_a_long_decision_the_part_that_bears_on_the_file_is_shown(project):
    filler = " ".join(f"Clause {n} is about something else altogether." for n in range(30))
    decision = f"We split the work. {filler} Thumbnails are resized lazily by a worker. {filler}"
    project.add("Images", "accepted", decision=decision, scope=["src/**"])
    context = "Thumbnails are resized on upload, which is slow."
    project.add("Uploads", "accepted", decision="Option 1", context=context, scope=["src/**"])
    project.write("src/a.py", "def resize_thumbnail(worker): ...\n")
    long, empty = project.json("context", "src/a.py")["records"]
    assert long["excerpt"].startswith("We split the work.")
    assert "Thumbnails are resized lazily" in long["excerpt"]
    assert (long["decision"], context in empty["excerpt"]) == (decision, True)


def test_a_path_that_many_files_match_binds_none_of_them_alone(project, given):
    project.add("Tidy up", "accepted", decision="See `lib/parts/` and `tools/few/`.")
    for number in range(40):
        project.write(f"lib/parts/p{number}.c", "int x;\n")
    project.write("tools/few/a.c", "int x;\n")
    assert (given("lib/parts/p1.c"), given("tools/few/a.c")[1][0]) == ({}, "mentioned")


def test_words_with_a_slash_are_no_path():
    assert mentioned_globs("Read and/or write over TCP/IP, e.g. in src/db.") == ["**/src/db"]


def test_a_reason_gives_a_name_with_an_acronym_as_the_record_spells_it(shop, given):
    shop.write(
        "shop/sync/tail.py", "class WALer:\n    def replay(self, segment, checkpoint): ...\n"
    )
    shop.add("Replay with one WALer", "accepted", decision="It replays a segment to a checkpoint.")
    reason = given("shop/sync/tail.py")[4][1]
    assert '"WALer"' in reason
    assert "ler" not in reason.replace("WALer", "")
