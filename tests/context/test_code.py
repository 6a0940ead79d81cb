import pytest

from lifecycle.context import code
from lifecycle.context.code import records_without_code, suggested_scope
from lifecycle.records.catalog import Catalog

BILLING = ["shop/billing/invoice.py", "shop/billing/refund.py"]


@pytest.mark.parametrize("weighed", [0, 300], ids=["from the index", "every file"])
def test_code_lists_the_files_that_context_gives_the_record_for(shop, monkeypatch, weighed):
    monkeypatch.setattr(code, "_ALL_WEIGHED", weighed)
    shop.write("shop/web/menu.py", "# ADR-0001\n")
    found = shop.json("code", 2)
    assert (found["id"], found["suggested_scope"]) == ("ADR-0002", ["shop/billing/**"])
    assert sorted(each["file"] for each in found["files"]) == BILLING
    for each in found["files"]:
        (record,) = shop.json("context", each["file"])["records"]
        assert [record[key] for key in ("basis", "confidence", "matched")] == [*each.values()][1:]
    files = [each["file"] for each in shop.json("code", 1)["files"]]
    assert files[0] == "shop/web/menu.py"
    assert sorted(files[1:]) == ["requirements.txt", "shop/events/publisher.py"]


def test_saving_makes_the_suggestion_the_scope(shop, given):
    assert "--save" in shop.run("code", 2).err
    before = shop.snapshot()
    assert "would be: shop/billing/**" in shop.run("code", 2, "--save", "--dry-run").out
    assert shop.snapshot() == before
    assert [shop.json("code", 2, "--save")["changed"] for _ in range(2)] == [True, False]
    assert given(BILLING[0]) == {2: ("scope", "scope shop/billing/**")}
    assert [each["file"] for each in shop.json("code", 2)["files"]] == BILLING


def test_there_is_nothing_to_save_for_a_record_with_no_code_or_with_all(shop):
    shop.add("Host in Frankfurt", "accepted")
    assert "No code was found" in shop.run("code", 4).err
    assert "whole project" in shop.run("code", 3).err
    for number in (3, 4):
        assert "no_scope_found" in shop.run("code", number, "--save", "--json").out


def test_a_proposal_can_be_placed_before_it_is_accepted(shop):
    shop.add("Sort the menu entries")
    assert shop.json("code", 4)["suggested_scope"] == ["shop/web/menu.py"]


def test_which_records_reach_no_code(shop):
    shop.add("Host in Frankfurt", "accepted")
    shop.add("Old", "accepted", scope=["shop/web/**", "!*.py"])
    with Catalog(shop.service.workspace) as catalog:
        assert [record["number"] for record in records_without_code(catalog)] == [4, 5]


def test_the_library_gives_the_same(shop):
    assert shop.service.code(2).as_json() == shop.json("code", 2)


def test_a_folder_stands_for_its_files_only_if_most_are_governed():
    ours = ["a/b/1.py", "a/b/2.py", "c/1.py", "c/2.py", "tests/test_a.py", "setup.py"]
    others = ["a/b/README.md", "c/3.py", "c/4.py"]
    assert suggested_scope(ours, ours + others) == ["a/b/**", "c/1.py", "c/2.py", "/setup.py"]
