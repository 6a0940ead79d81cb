"""What people wrote in commit messages."""

import json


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


def test_odd_messages_and_names_are_saved_without_failing(story):
    story.commit("2020-01-01", "[a][b]\n\nRejected: " + "word " * 5000, {"a": ""})
    story.commit("2020-01-02", ":100644 odd", {":odd\nname/package.json": ["react", "x" * 999]})
    assert len(story.found("--save")) == len(story.project.json("inbox")) == 2
