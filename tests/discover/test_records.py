"""Candidates and records: saving, keeping, covering, and records left behind."""

import datetime as dt
import shlex

from lifecycle.mcp.inbox_tools import InboxTools
from lifecycle.mcp.project import Project
from tests.discover.test_tools import REPLACEMENT


def record(project, title, day="2020-06-01", **fields):
    return project.add(title, "accepted", date=dt.date.fromisoformat(day), **fields)


def test_kept_is_marked_and_comes_last_and_dropped_does_not_return(shop):
    project, found = shop.project, shop.found("--save")
    shop.found("--save")
    assert [item["id"] for item in project.json("inbox")] == [f["id"] for f in found.values()]
    kept = project.json("inbox", "keep", found[REPLACEMENT]["id"], "--title", "Dates")
    assert (kept["trigger"], kept["date"]) == ("discovered", "2021-05-02")
    assert kept["suggested_rules"] == ["adrl rule add ADR-0001 --forbid-dependency moment"]
    project.json("inbox", "drop", found["Abandon Kafka"]["id"])
    again = [(title, each["recorded_in"]) for title, each in shop.found("--save").items()]
    assert again == [("Use Express as the web framework", None), (REPLACEMENT, "ADR-0001")]
    assert len(project.json("inbox")) == 1
    assert "(recorded in ADR-0001)" in project.run("discover").out


def test_a_record_covers_what_it_chose_and_not_what_it_turned_down(shop):
    record(shop.project, "Serve the API with Express")
    record(shop.project, "Use Luxon instead of Day.js")
    record(shop.project, "Do not run Kafka")
    covered = {title: each["recorded_in"] for title, each in shop.found().items()}
    assert next(iter(covered.items())) == (REPLACEMENT, None)
    assert covered["Use Express as the web framework"] == "ADR-0001"
    assert covered["Abandon Kafka"] == "ADR-0003"


def test_since_and_limit_narrow_the_list(shop):
    assert list(shop.found("--since", shop.removed)) == ["Abandon Kafka"]
    assert len(shop.found("--limit", 1)) == 1
    for wrong in (["--since", "nothing"], ["--since", "--all"], ["--drift", "--save"]):
        assert shop.project.run("discover", *wrong).status == 2


def test_a_chosen_library_that_is_gone_is_named_with_a_command_that_works(shop):
    project = shop.project
    record(project, "Use Moment for dates")
    record(project, "Publish events", "2022-01-01", decision="Events go through Kafka.")
    record(project, "Use Express", scope=["src/**"])
    record(project, "Explain why Moment left", "2023-01-01")
    gone = project.json("discover", "--drift")
    assert [(each["adr"], each["kind"]) for each in gone] == [
        ("ADR-0001", "chosen_is_gone"),
        ("ADR-0002", "chosen_is_gone"),
    ]
    assert (gone[0]["commit"], gone[0]["file"]) == (shop.removed, "package.json")
    assert "replaced with Day.js" in project.run("discover").out
    for each in gone:
        project.json(*shlex.split(each["fix"])[1:])
    assert project.run("discover", "--drift").out == "No record has drifted.\n"


def test_drift_is_checked_against_the_records_words_and_todays_files(shop):
    record(shop.project, "Publish events", decision="Events are JSON. A test may use Kafka.")
    record(shop.project, "Use Moment for dates")
    shop.commit("2023-01-01", "Load it", {"web/index.html": '<script src="/lib/moment.js">\n'})
    assert shop.project.json("discover", "--drift") == []


def test_a_recorded_successor_is_offered(shop):
    record(shop.project, "Use Moment")
    record(shop.project, "Use Day.js", "2021-05-02")
    (gone,) = shop.project.json("discover", "--drift")
    assert gone["fix"] == "adrl supersede ADR-0001 --by ADR-0002"


def test_a_replaced_library_that_is_back_is_named(shop):
    record(shop.project, "Replace Moment with Day.js", "2021-05-02")
    assert shop.project.json("discover", "--drift") == []
    back = shop.commit("2023-01-01", "Charts", {"package.json": ["express", "dayjs", "moment"]})
    (found,) = shop.project.json("discover", "--drift")
    assert (found["kind"], found["commit"]) == ("replaced_is_back", back)


def test_code_that_cites_a_superseded_record_is_named(story):
    project = story.project
    record(project, "Keep money in floats")
    files = {"src/a.py": "\n# ADR-0001\n", "src/b.py": "# ADR-2 replaced ADR-1\n"}
    files |= {"run.sh": 'lint --from ADR-0001\n# An id is "ADR-0001".\n'}
    files |= {"src/c.py": "# In the ADR-1 era\n", "index.json": '{"id": "ADR-0001"}'}
    story.commit("2020-06-01", "Start", files | {"CHANGELOG.md": "ADR-0001"})
    record(project, "Keep money in cents", supersedes="ADR-0001")
    retired = story.commit("2021-01-01", "Use cents")
    (found,) = project.json("discover", "--drift")
    assert (found["file"], found["line"], found["commit"]) == ("src/a.py", 2, retired)
    assert found["fix"] == "adrl show ADR-0002"


def test_an_agent_gets_the_same_answers(shop):
    record(shop.project, "Use Moment")
    tools = InboxTools(Project(shop.project.root))
    assert [each["title"] for each in tools.discover()["candidates"]] == list(shop.found())
    assert [each["commit"] for each in tools.left_behind()["records"]] == [shop.removed]


def test_a_name_that_only_qualifies_another_thing_is_neither_chosen_nor_refused(shop):
    record(shop.project, "Name Express routes after resources", decision="Routes are nouns.")
    record(shop.project, "Remove the Day.js wrapper", "2020-06-01", decision="It goes.")
    record(shop.project, "Moment objects stay inside the core", decision="They do.")
    assert {each["recorded_in"] for each in shop.found().values()} == {None}
    assert shop.project.json("discover", "--drift") == []


def test_init_says_what_it_found_and_what_to_run_next(story):
    project = story.project
    assert project.json("init", "--dry-run")["next"][0]["command"].startswith("adrl new")
    story.commit("2020-01-01", "Start", {"src/orders.py": "total = 1\n"})
    record(project, "Keep totals in cents", scope=["src/**"])
    record(project, "Hold a weekly zither recital")
    done = project.json("init")
    assert (done["records"], done["in_force"], done["reach_code"]) == (2, 2, 1)
    commands = [step["command"] for step in done["next"]]
    assert commands == ["adrl discover", "adrl edit ADR-0002 --scope GLOB"]
