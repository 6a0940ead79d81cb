import pytest

from lifecycle.formats.write.links import Target, renumber_record, retarget_links

OLD = Target("ADR-0009", 9, "Queue", "0009-queue.md")
NEW = Target("ADR-0012", 12, "Queue", "0012-queue.md")


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        ("md", "# 9. Use 9 nodes\n\n9 of them.\n", "# 12. Use 9 nodes\n\n9 of them.\n"),
        ("md", "# Use 9 nodes\r\n", "# Use 9 nodes\r\n"),
        (
            "md",
            "---\nid: adr009\ntitle: 'ADR-009: Use 9'\nnav_order: 9\n---\n",
            "---\nid: adr012\ntitle: 'ADR-012: Use 9'\nnav_order: 12\n---\n",
        ),
        ("rst", ".. _ADR-9:\n\n9. Queue\n========\n", ".. _ADR-12:\n\n12. Queue\n=========\n"),
    ],
)
def test_a_record_takes_its_new_number_where_it_states_one(suffix, before, after):
    assert renumber_record(before.encode(), f"0009-queue.{suffix}", 12).decode() == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[9. Use 9 nodes](./0009-queue.md#a)", "[12. Use 9 nodes](./0012-queue.md#a)"),
        ("[ADR-0009](0009-queue.md), ADR 9", "[ADR-0012](0012-queue.md), ADR 12"),
        ("[queue]: 0009-queue.md", "[queue]: 0012-queue.md"),
        ("Supersedes: 9\n\nWe run 9 nodes.", "Supersedes: 12\n\nWe run 9 nodes."),
        ("```\nADR-9\n```\nADR-90", "```\nADR-9\n```\nADR-90"),
        ("[x](https://a.example/0009-queue.md)", "[x](https://a.example/0009-queue.md)"),
    ],
)
def test_links_follow_a_renumbered_record(before, after):
    assert (
        retarget_links(f"# A\n\n{before}".encode(), "0001-a.md", OLD, NEW).decode()
        == f"# A\n\n{after}"
    )


def test_of_two_records_with_one_number_only_links_to_the_moved_file_change():
    text = (
        "# A\n\n[ADR-9](0009-queue.md) [ADR-9](0009-cache.md) ADR-9\n\n"
        "<!-- adrl: format 1 -->\n\n## Record history\n\n* Amends: [ADR-0009](0009-queue.md)\n"
        "* 2031-03-04 10:30:00+00:00 **link** by ada (accepted to accepted); "
        "record: 0009-queue.md\n"
    )
    written = retarget_links(text.encode(), "0001-a.md", OLD._replace(id=OLD.path), NEW).decode()
    assert "[ADR-12](0012-queue.md) [ADR-9](0009-cache.md) ADR-9\n" in written
    assert "* Amends: [ADR-0012](0012-queue.md)\n" in written
    assert written.endswith("record: ADR-0012\n")


def test_other_files_with_the_same_number_are_left_even_on_the_same_line():
    others = "[G](09_Glossary.md) [ADR-9](../web/0009-x.md) [ADR-9](/web/0009-x.md) adr-9-flow.png"
    text = f"# A\n\n{others} ADR-9 [x](0009-old-name.md)"
    written = retarget_links(text.encode(), "0001-a.md", OLD, NEW, {"0009-old-name.md"})
    assert written.decode() == f"# A\n\n{others} ADR-12 [x](0012-old-name.md)"
