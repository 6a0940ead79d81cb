import re
import sys

import pytest

from benchmarks import site_example
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.site import articles, pages
from tests.planning.team import Team
from tests.site.sites import Site, record


def heirs(page):
    return [address.split("/")[-1] for address in page.values("a", "href", css="heir")]


def test_banner_leads_past_retired_successors_to_the_records_in_force(project):
    record(project, "0001-a", status="superseded by ADR-0002")
    record(project, "0002-b", status="superseded by ADR-0003 and ADR-0004")
    record(project, "0003-c")
    record(project, "0004-d")
    site = Site(project)
    assert heirs(site.page("records/0001*")) == ["0003-c.html", "0004-d.html"]
    assert heirs(site.page("records/0003*")) == []


def test_a_cycle_or_a_missing_successor_leads_nowhere_and_says_so(project):
    record(project, "0001-a", status="superseded by ADR-0002")
    record(project, "0002-b", status="superseded by ADR-0001")
    record(project, "0003-c", status="superseded by ADR-0099")
    site = Site(project)
    assert "no record that is in force" in site.page("records/0001*").text
    assert "Superseded by ADR-0099, which is not on this site" in site.page("records/0003*").text


def test_a_rejected_replacement_leads_to_the_record_that_still_stands(project):
    old = project.add("Use Kafka", status="accepted")
    new = project.add("Use NATS", supersedes=old)
    assert "A replacement is proposed: ADR-0002" in Site(project).page("records/0001*").text
    project.service.reject_adr(new, "It cannot replay.")
    page = Site(project).page("records/0002*")
    assert heirs(page) == ["0001-use-kafka.html"]
    assert "This proposal was rejected. It cannot replay." in page.text


def test_history_and_evidence_come_from_the_fields_not_the_trailing_section(project):
    adr = project.add(scope=["src/**"])
    project.service.verdict(adr, "partially_confirmed", "p95 <40 ms", ["One region"], actor="bo")
    project.service.deprecate_adr(adr, "Too dear")
    project.service.undo(adr, "Wrong record")
    site = Site(project)
    text = site.page("records/*").text
    for words in ("Confirmed with caveats", "by bo", "Evidence p95 <40 ms", "Caveat One region"):
        assert words in text
    assert "Record history" not in text
    assert "Context and Problem Statement" not in text
    events = re.findall("<strong>(.*?)</strong>", site.page("timeline.html").html)
    assert events == [
        "Undone, back to accepted",
        "Deprecated",
        "Confirmed with caveats",
        "Proposed",
    ]


def test_the_list_sums_a_record_up_by_its_decision_alone_without_markup(project):
    record(project, "0001-a", "Use `jq` and [**more**](gone.md).\n\n## Consequences\n\nFew.")
    assert '"auto">Do it. Use jq and more.</p>' in Site(project).page("index.html").html


def test_front_matter_is_shown_unless_it_is_for_a_site_generator(project):
    project.write(
        "docs/decisions/0001-a.md",
        "---\nstatus: accepted\nconsulted: [Ada, Bo]\nnav_order: 77\n---\n# A\n\nText.\n",
    )
    text = Site(project).page("records/*").text
    assert "ConsultedAda, Bo" in text
    assert "77" not in text


def test_task_and_feature_ids_link_to_the_tracker(project):
    project.write(
        ".adrl.toml",
        '[site]\ntask_url = "https://t.example/{id}"\nfeature_url = "https://f.example/{number}"\n',
    )
    project.add("One", source_task_id="PAY 1/2", source_feature_id="FEAT-42")
    project.add("Two", source_feature_id="checkout")
    site = Site(project)
    addresses = site.page("records/0001*").values("a", "href")
    assert {"https://t.example/PAY%201%2F2", "https://f.example/42"} <= set(addresses)
    assert "f.example" not in site.page("records/0002*").html


@pytest.mark.parametrize(
    "pattern", ["javascript:go({id})", "https://t.example/", "https://t.example/{task}"]
)
def test_an_unusable_tracker_pattern_is_bad_input(project, pattern):
    project.write(".adrl.toml", f'[site]\ntask_url = "{pattern}"\n')
    run = project.run("site", "public")
    assert run.status == 2
    assert "`site.task_url` must be an http" in run.err


def test_records_with_alike_names_get_a_page_each_and_their_folder_as_a_tag(project):
    for name in ("web/0001-a b", "web/0001-a-b", "0002-決定/README"):
        record(project, name)
    site = Site(project)
    assert len(list(site.folder.glob("records/*"))) == 3
    assert site.page("index.html").values("input", "value") == ["accepted", "web/"]
    assert site.page("index.html").broken_addresses() == []


def test_a_record_that_cannot_be_rendered_is_shown_plain(project, monkeypatch):
    monkeypatch.setattr(articles, "LONGEST_RENDERED", 9000)
    record(project, "0001-long", "<b>word</b> " * 1000)
    project.write("docs/decisions/0002-deep.rst", "Deep\n====\n\nStill *here*")
    monkeypatch.setattr(articles, "render_rst", lambda *_: 1 / 0)
    site = Site(project)
    assert "<b>word</b>" in site.page("records/0001*").text
    assert "Still *here*" in site.page("records/0002*").text
    assert site.warnings.count("shown as plain text") == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_page(project, encoding):
    file = record(project, "0001-a", "| é |\n| - |\n| 1 |\n\n```\na\nb\n```")
    clean = Site(project).page("records/*").html
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert Site(project).page("records/*").html == clean


def test_an_empty_project_gets_a_site_that_says_how_to_start(project):
    assert "adrl new TITLE" in Site(project, "--title", "Shop").page("index.html").text


def test_the_board_shows_options_verdicts_learnings_and_debt(project):
    site_example.write_records(project.root)
    site_example.plan_epics(project.root)
    project.write("docs/epics/broken.yaml", "id: [")
    site = Site(project)
    assert site.report["epics"] == 3
    assert "broken.yaml" in site.warnings
    for text in (site.page("epics.html").text.lower(), site.page("epics/quotes.html").text.lower()):
        assert "cache quotes in each worker failed" in text
        assert "cache quotes in redis chosen" in text
        assert "confirmed" in text
        assert "all workers must see the same quote" in text
        assert "nothing clears the cache" in text
    assert heirs(site.page("records/0009*")) == ["0010-cache-quotes-in-redis.html"]
    assert [page.broken_addresses() for page in site.pages() if page.broken_addresses()] == []


def test_an_epic_says_in_plain_words_what_it_is_stuck_on(project):
    team = Team(project)
    team.reach("in_progress")
    team.send("ralph_blocked")
    team.reach("implemented", "E2", title="Send mail", lane="mail")
    team.send("bart_fail_implementation", "E2")
    site = Site(project)
    blocked, reviewed = site.page("epics/[eE]1*").text, site.page("epics/[eE]2*").text
    assert "What it is stuck on" in blocked
    assert "Constraint Needs transactions" in blocked
    assert "The implementer met an obstacle" in blocked
    assert "Off by one" in reviewed
    assert "ralph_" not in blocked + reviewed
    assert "in Send mail" in site.page("records/0002*").text


def test_every_signal_has_plain_words():
    assert pages.SIGNALS.keys() == SENDERS.keys()


def test_the_winning_option_keeps_its_mean_after_the_review(project):
    Team(project).reach("verified")
    text = Site(project).page("epics/[eE]1*").text
    assert "The mean of 3 passes" in text
    assert "No longer counts" not in text


def test_a_broken_debt_register_costs_only_the_board(project):
    project.add()
    project.write("docs/epics/_debt.yaml", "items: [")
    site = Site(project)
    assert site.report["records"] == 1
    assert "The epics are left out" in site.warnings


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "nh3", None)
    run = project.run("site", "public")
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert "pip install '.[site]'" in run.err


def test_a_terminal_is_told_of_the_first_warnings_only(project):
    record(project, "0001-a", " ".join(f"[x](gone{n}.md)" for n in range(12)))
    run = project.run("site", "public")
    assert run.out.startswith("Built a site of 1 record. Open public")
    assert run.err.count("was not found") == 10
    assert "And 2 more" in run.err


def test_real_folders_build_with_every_address_leading_somewhere(project, corpus):
    by_markup = {file.suffix: file.parent for file in sorted(corpus.glob("adrs/*/*"))}
    for folder in by_markup.values():
        site = Site(project, "--dir", folder)
        assert site.report["records"] == len(list(site.folder.glob("records/*"))) > 0
        assert "plain text" not in site.warnings
        assert [page.broken_addresses() for page in site.pages() if page.broken_addresses()] == []


def test_a_proposal_is_not_listed_among_the_successors(project):
    old = project.add("Use Kafka", status="accepted")
    project.add("Use NATS", supersedes=old)
    project.run("supersede", old, "--by", project.add("Use Pulsar", status="accepted"))
    assert "Proposed replacement ADR-0002" in Site(project).page("records/0001*").text


def test_the_way_to_a_log_is_no_tag(project):
    project.write("DECISIONS.md", "# Log\n\n## Use NATS\n\nIt is small.\n")
    assert "../" not in Site(project).page("records/*nats*").text
