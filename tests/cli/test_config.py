import os
from pathlib import Path

import pytest

from detectors.chain import DetectorSettings
from detectors.llm.settings import LLMSettings
from lifecycle.core.adr.machine import ADR_TABLE
from lifecycle.planning.loop.agents import LoopSettings
from lifecycle.planning.session import EpicSettings
from lifecycle.project.config import PROJECT, USER

CAPTURE = ("capture", "--answer", "We will use PostgreSQL because we need ACID transactions")


@pytest.mark.parametrize(
    ("text", "command", "name", "advice"),
    [
        ('[permission]\naccept = ["a"]', ("accept", 1), "permission", "`permissions`"),
        ('[capture]\nstaus = "proposed"', CAPTURE, "capture.staus", "`capture.status`"),
        ('[site]\ndir = "adr"', ("list",), "site.dir", "`dir`"),
        ("lock_timout = 3", ("list",), "lock_timout", "`lock_timeout`"),
        ('[llm]\nmodel = "x"', ("list",), "llm", "other config file"),
        ("zzz = 1", ("list",), "zzz", "Remove it"),
    ],
)
def test_an_unknown_setting_is_named_by_check_and_by_the_command_it_bears_on(
    project, text, command, name, advice
):
    project.add()
    project.write(".adrl.toml", f"version = 1\n{text}\n")
    told = project.run(*command).err
    assert told.count(f"`{name}` is not a setting") == 1 and advice in told
    [finding] = project.json("check")["findings"]
    assert (finding["code"], finding["location"]) == ("unknown_setting", ".adrl.toml")
    assert advice in finding["remedy"]
    assert name.rpartition(".")[2] in text.split("\n")[finding["line"] - 2]


def test_a_command_says_nothing_of_a_table_that_it_does_not_read(project):
    project.add()
    project.write(".adrl.toml", '[site]\ntitel = "Shop"\n')
    assert project.run("list").err == ""


def test_the_users_own_config_is_checked_too(project):
    folder = Path(os.environ["ADRL_CONFIG_DIR"])
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text("shared_dir = []\n")
    assert "`shared_dirs`" in project.run("list").err


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        (PROJECT["epics"], EpicSettings.model_fields),
        (PROJECT["loop"], LoopSettings.model_fields),
        (PROJECT["detector"], DetectorSettings._fields),
        (PROJECT["permissions"], [*ADR_TABLE.events, "verdict"]),
        (USER["llm"], LLMSettings._fields),
    ],
    ids=["epics", "loop", "detector", "permissions", "llm"],
)
def test_the_schema_agrees_with_the_models(keys, fields):
    assert sorted(keys.split()) == sorted(fields)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ('[permission]\naccept = ["a"]', ("accept", 1)),
        ('[permissions]\nacept = ["a"]', ("accept", 1)),
        ('[access]\naccept = ["a"]', ("accept", 1)),
        ('accept = ["a"]', ("edit", 1, "--title", "Other")),
        ("[sites]\ncode = false", ("site", "public")),
        ('[capture]\nstaus = "proposed"', CAPTURE),
        ("[epic]\nmin_passes = 5", ("epic", "add", "E1", "--title", "T", "--intent", "I")),
    ],
)
def test_a_slip_in_a_table_that_protects_stops_the_commands_that_it_bears_on(
    project, text, command
):
    project.add("Use Kafka")
    project.write(".adrl.toml", text)
    before = project.snapshot()
    assert project.run(*command, "--json").json["error"]["code"] == "bad_config"
    assert project.snapshot() == before
    assert len(project.json("list")) == 1


@pytest.mark.parametrize(
    "change",
    [
        ("edit", 1, "--title", "Use Requests"),
        ("edit", 1, "--title", "Use Requests", "--rename"),
        ("edit", 1, "--decision", "Use Requests"),
        ("edit", 1, "--scope", "**"),
        ("edit", 1, "--alternative", "HTTPX"),
        ("edit", 1),
        ("undo", 1, "--reason", "No"),
        ("edit", 2, "--decision", "Use FTP"),
    ],
)
def test_changing_what_was_decided_takes_the_right_to_decide(project, change, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i s/HTTPX/Requests/")
    project.service.accept_adr(project.add("Use HTTPX"))
    project.service.reject_adr(project.add("Use SOAP"), "Too heavy")
    project.write(".adrl.toml", '[permissions]\naccept = ["architect"]\nreject = ["architect"]')
    assert "actor_not_allowed" in project.run(*change, "--actor", "bot").err
    assert project.json("edit", 1, "--tag", "http", "--actor", "bot")["changed"]
    assert project.json(*change, "--actor", "architect")["changed"]
