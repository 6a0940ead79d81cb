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
