import json
import os
import subprocess

import pytest


class Story:
    """Writes a project's history, one dated commit at a time."""

    def __init__(self, project):
        self.project = project

    def commit(self, day, message, files=None, author="tester"):
        """A list stands for a package.json with those dependencies, and None deletes a file."""
        for path, content in (files or {}).items():
            if content is None:
                (self.project.root / path).unlink()
            elif isinstance(content, list):
                manifest = {"name": "shop", "dependencies": dict.fromkeys(content, "^1.0.0")}
                self.project.write(path, json.dumps(manifest, indent=2))
            else:
                self.project.write(path, content)
        self.project.git("add", "-A")
        self.git(
            day, "commit", "--allow-empty", "-m", message, f"--author={author} <a@example.com>"
        )
        return self.project.git("rev-parse", "HEAD")

    def git(self, day, *arguments):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
        command = ["git", *arguments, "-q"]
        subprocess.run(command, cwd=self.project.root, env=os.environ | dates, check=True)

    def found(self, *arguments):
        return {each["title"]: each for each in self.project.json("discover", *arguments)}


@pytest.fixture
def story(project):
    return Story(project)


@pytest.fixture
def shop(story):
    """Moment gave way to Day.js over three commits, and Kafka was tried for a month."""
    app = "import express from 'express';\nimport dayjs from 'dayjs';\n"
    story.commit("2020-01-10", "Start", {"package.json": ["express", "moment", "lodash"]})
    both = ["express", "moment", "dayjs", "lodash"]
    reason = "Moment is no longer maintained."
    story.added = story.commit("2021-03-01", f"Add dayjs\n\n{reason}", {"package.json": both})
    story.commit("2021-03-20", "Port the reports", {"src/app.js": app})
    left = ["express", "dayjs", "lodash"]
    story.removed = story.commit("2021-05-02", "Tidy up", {"package.json": left})
    story.commit("2022-01-01", "Publish events", {"package.json": [*left, "kafkajs"]})
    reason = "One broker is too costly for two consumers."
    story.commit("2022-02-01", f"Remove Kafka\n\n{reason}", {"package.json": left})
    return story
