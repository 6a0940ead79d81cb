"""A model sifts the history's candidates and reads the maintainers' pages."""

import pytest

LESSON = {
    "quote": "Version 2 parses lazily",
    "title": "Parse dates with Day.js 2 or later",
    "decision": "Dates are parsed with Day.js, from version 2.",
    "rationale": "Version 2 parses lazily, so start-up is fast again",
    "alternatives": ["Moment"],
}


def asked(project):
    return project.service.assist_next(kind="discover")


def answers(project, *decisions):
    return project.service.assist_answer(asked(project)["id"], {"decisions": list(decisions)})


@pytest.fixture
def twice(story):
    """Day.js was adopted, reverted for its speed, and adopted again."""
    story.commit("2019-01-01", "Start", {"package.json": ["express", "moment"]})
    first = story.commit(
        "2020-01-01", "Replace Moment with dayjs", {"package.json": ["express", "dayjs"]}
    )
    message = f'Revert "Replace Moment with dayjs"\n\nThis reverts commit {first}.\n\nIt is slower.'
    story.commit("2020-03-01", message, {"package.json": ["express", "moment"]})
    message = "Use dayjs again\n\nVersion 2 parses lazily, so start-up is fast again."
    story.last = story.commit("2021-01-01", message, {"package.json": ["express", "dayjs"]})
    return story


def test_the_steps_of_a_story_become_one_item_dated_by_git(twice):
    project = twice.project
    twice.found("--save")
    shown = [each for each in asked(project)["material"]["candidates"] if "Day" in each["guess"]]
    assert [commit["date"][:7] for commit in shown[0]["commits"]][-3:] == [
        "2020-01",
        "2020-03",
        "2021-01",
    ]
    assert shown[0]["in_use_today"] == {"Day.js": True, "Moment": False}
    assert answers(project, LESSON | {"candidates": [each["id"] for each in shown]})["accepted"]
    (item,) = project.json("inbox")
    assert (item["title"], item["date"]) == (LESSON["title"], "2021-01-01")
    assert (item["evidence"][0], item["forbids"]) == (twice.last[:10], ["moment"])
    assert asked(project) is None
    assert not project.folder.exists()


@pytest.mark.parametrize(
    "change", [{"quote": "Day.js is the modern choice"}, {"candidates": ["in-1"]}]
)
def test_an_answer_that_the_history_does_not_bear_out_is_refused(twice, change):
    assert not answers(twice.project, LESSON | change)["accepted"]
    assert twice.project.json("inbox") == []


def test_a_reason_that_no_commit_gives_stays_empty(twice):
    answers(twice.project, LESSON | {"rationale": "It has a smaller bundle and an immutable API"})
    assert [item["rationale"] for item in twice.project.json("inbox")] == [""]


def test_a_page_of_policy_is_read_wherever_it_is_and_dated_by_its_line(story):
    project, page = story.project, "docs/explanation/about/limits.rst"
    others = {"docs/install.md": "# Install\nUse pip.", "examples/DESIGN.md": "Anything."}
    story.commit("2020-01-01", "Start", {page: "Project scope\n=============\n"} | others)
    rule = "We will never ship a daemon, because nobody should have to run a server."
    written = story.commit("2021-01-01", "Docs", {page: f"Project scope\n=============\n{rule}\n"})
    story.commit("2022-01-01", "More", {page: f"Project scope\n=============\n{rule}\nThanks.\n"})
    assert [each["file"] for each in asked(project)["material"]["pages"]] == [page]
    answers(project, {"quote": "never ship a daemon", "title": "Ship no daemon", "decision": rule})
    (item,) = project.json("inbox")
    assert (item["date"], item["evidence"]) == ("2021-01-01", [f"{written[:7]} {page}"])
    assert asked(project) is None


def test_two_decisions_from_one_candidate_are_two_items(twice):
    other = LESSON | {"title": "Measure start-up before changing a library", "decision": "Measure."}
    assert len(answers(twice.project, LESSON, other)["items"]) == 2


def test_a_page_that_is_not_committed_yet_is_read_too(project):
    project.write("ARCHITECTURE.md", "Workers run in the web process.")
    said = "Workers run in the web process"
    assert answers(project, {"quote": said, "title": said, "decision": said})["accepted"]
    assert [item["evidence"] for item in project.json("inbox")] == [["ARCHITECTURE.md"]]
