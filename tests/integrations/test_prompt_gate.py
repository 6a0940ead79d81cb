import os

import pytest

from lifecycle.integrations.claude.prompt_gate import is_quiet, watch
from lifecycle.project.config import user_cache_folder


@pytest.fixture
def quiet(project):
    project.add()
    place = {"cwd": str(project.root)}
    assert not is_quiet(place | {"prompt": "hello there"})
    watch(place, project.service.workspace, lambda: ["cach", "SQL Server"])
    return lambda prompt="hello there": is_quiet(place | {"prompt": prompt})


def test_only_a_prompt_without_a_watched_word_is_quiet(quiet):
    assert quiet("why isn’t the build green?")
    assert not any(map(quiet, ("add Caching", "use sql-server", "añade una caché")))


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.add("Use NATS"),
        lambda project: project.service.reject_adr(1, "Too heavy"),
        lambda project: project.write(".adrl.toml", 'dir = "adr"'),
        lambda _: os.utime(next((user_cache_folder() / "turns").iterdir()), (0, 0)),
        lambda _: next((user_cache_folder() / "turns").iterdir()).write_text("[1"),
    ],
)
def test_a_change_or_age_spoils_the_note(project, quiet, change):
    change(project)
    assert not quiet()
