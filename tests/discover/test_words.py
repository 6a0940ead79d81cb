"""What people wrote: commit messages, guides and changelogs."""

import json

from lifecycle.discover import run
from tests.discover.test_tools import REPLACEMENT


def test_trailers_state_a_decision_and_what_it_turned_down(story):
    body = "Rejected: cron polling | it adds a minute of delay\nRationale: Orders must ship at once"
    story.commit("2020-01-01", f"feat(orders): push order events (#7)\n\n{body}", {"src/a": "a"})
    (found,) = story.found().values()
    assert (found["title"], found["replaced"]) == ("Push order events", ["cron polling"])
    assert (found["rationale"], found["scope"]) == ("Orders must ship at once", ["src/**"])


def test_a_change_of_course_counts_and_a_chore_does_not(story):
    message = "Switch from polling to a queue\n\nPolling was too slow for checkout."
    story.commit("2020-01-01", message, {"src/a": "a"})
    story.commit("2020-01-02", "Use const instead of let", {"src/a": "b"})
    story.commit("2020-01-03", "Move the docs to a folder", {"src/a": "c"})
    (found,) = story.found().values()
    assert (found["chosen"], found["replaced"]) == (["a queue"], ["polling"])


def test_a_message_about_a_tool_joins_its_candidate(story):
    story.commit("2020-01-01", "Start", {"requirements.txt": "flask"})
    message = "Replace Flask with FastAPI\n\nRejected: Django | too heavy for one endpoint"
    story.commit("2021-01-01", message, {"requirements.txt": "fastapi"})
    assert len(story.found("--save")) == 1
    (item,) = story.project.json("inbox")
    assert item["alternatives"] == ["Flask", "Django: too heavy for one endpoint"]


def test_a_revert_counts_if_it_gives_a_reason_and_stands(story):
    def revert(subject, reason, again=False):
        sha = story.commit("2020-01-01", subject, {"src/a": subject})
        message = f'Revert "{subject}"\n\nThis reverts commit {sha}.\n\n{reason}'
        story.commit("2020-01-02", message, {"src/a": ""})
        if again:
            story.commit("2020-01-03", subject, {"src/a": subject})

    revert("Cache prices in memory", "Two servers showed different prices.")
    revert("Round totals", "")
    revert("Shard orders", "It broke the nightly export.", again=True)
    (found,) = story.found().values()
    assert (found["kind"], found["date"]) == ("reverted", "2020-01-02")
    assert found["rationale"] == "Two servers showed different prices."
    assert len(found["evidence"]) == 2


def test_a_guide_gives_its_rules_with_the_day_that_each_was_written(story):
    guide = "# Guide\n\nPlease open an issue first. Always run the tests before you push.\n"
    rule = "We use **optimistic locking** instead of\nrow locks because writes rarely collide.\n"
    story.commit("2020-01-01", "Start", {"api/AGENTS.md": guide})
    written = story.commit("2021-01-01", "Docs", {"api/AGENTS.md": f"{guide}\n{rule}"})
    saved = f"{guide}\n{rule}\n```\nWe use nothing because it is code.\n```\n".replace("\n", "\r\n")
    story.commit("2022-01-01", "More", {"api/AGENTS.md": saved.encode("utf-16")})
    (found,) = story.found().values()
    assert found["title"] == "Use optimistic locking instead of row locks"
    assert (found["date"], found["scope"]) == ("2021-01-01", ["api/**"])
    assert found["evidence"] == [{"commit": written, "file": "api/AGENTS.md"}]


def test_a_changelog_gives_its_breaking_changes(story):
    log = "## 2.0\n\n### Breaking changes\n\n- Drop support for the XML protocol.\n\n"
    log += "### Fixed\n\n- Drop support for a stray database file.\n"
    story.commit("2020-01-01", "Release", {"CHANGELOG.md": log})
    assert list(story.found()) == ["Drop support for the XML protocol"]


def test_secrets_are_redacted_and_commit_text_stays_text(story, tmp_path_factory):
    secret = "ghp_" + "a1B2" * 9
    message = f"Add Redis \x1b[2J$(touch x)\n\nWe need it because {secret} \x1b[2J expired."
    story.commit("2020-01-01", message, {"requirements.txt": "redis"})
    project = story.project
    printed = project.run("discover", "--save").out
    assert "[REDACTED]" in printed
    assert "\x1b" not in printed
    project.json("inbox", "keep", project.json("inbox")[0]["id"])
    stored = [*project.snapshot().values(), json.dumps(story.found()).encode()]
    stored += [file.read_bytes() for file in project.service.workspace.cache_dir.glob("*.sqlite")]
    assert not any(secret.encode() in data for data in stored)


def test_a_model_may_reword_a_reason_but_add_nothing(shop, monkeypatch):
    assert shop.project.run("discover", "--reword").status == 2
    monkeypatch.setenv("ADRL_LLM_MODEL", "any")
    replies = {REPLACEMENT: "Moment is not maintained.", "Abandon Kafka": "It cost 900 a month."}

    def ask(self, system, data, reply):
        return reply(rationale=replies[data["title"]])

    monkeypatch.setattr(run.LLMClient, "ask", ask)
    found = shop.found("--reword")
    assert found[REPLACEMENT]["rationale"] == "Moment is not maintained."
    assert found[REPLACEMENT]["quote"] == "Moment is no longer maintained."
    assert found["Abandon Kafka"]["rationale"] == "One broker is too costly for two consumers."


def test_an_argued_removal_and_a_design_page_count_and_a_bare_removal_does_not(story):
    files = {f"sync/{name}": "" for name in "abcdefghijklmnop"}
    design = "Workers run in the web process because the load is small. It has three parts.\n"
    story.commit("2020-01-01", "Start", files | {"ARCHITECTURE.md": design})
    first, second = list(files)[:8], list(files)[8:15]
    message = "Remove offline mode\n\nMerging edits caused lost orders."
    story.commit("2020-02-01", message, dict.fromkeys(first))
    story.commit("2020-03-01", "Remove the exporter", dict.fromkeys(second))
    assert set(story.found()) == {"Remove offline mode", "Workers run in the web process"}


def test_a_design_page_is_titled_by_the_main_clause_and_not_by_talk_to_the_reader(story):
    page = (
        "Because the load is small, workers run in the web process.\n\n"
        "Because people want different things from a framework.\n\n"
        "While that limit may go away, the decision to bundle an engine will not.\n\n"
        "The database is up to you because every team has its own.\n"
    )
    story.commit("2020-01-01", "Start", {"DESIGN.md": page})
    assert list(story.found()) == ["Workers run in the web process"]


def test_odd_messages_and_names_are_saved_without_failing(story):
    story.commit("2020-01-01", "[a][b]\n\nRejected: " + "word " * 5000, {"a": ""})
    story.commit("2020-01-02", ":100644 odd", {":odd\nname/package.json": ["react", "x" * 999]})
    assert len(story.found("--save")) == len(story.project.json("inbox")) == 2
