import os
import re
from pathlib import Path

import pytest

from lifecycle.cli.pattern_cache import PatternCache

FIXED = r"(?i)(?P<word>[^\W\d]+)-(\d++)(?<!0)"


@pytest.fixture
def started(monkeypatch):
    """Starts the cache as a new process would."""
    usual = re._compiler.compile
    monkeypatch.setattr(re._compiler, "compile", usual)

    def start():
        re._compiler.compile = usual
        re.purge()
        cache = PatternCache()
        cache.install()
        return cache

    return start


def stored():
    (file,) = Path(os.environ["ADRL_CACHE_DIR"]).glob("patterns-*")
    return file


def test_a_stored_pattern_is_the_same_and_is_not_parsed_again(started, monkeypatch):
    wanted = re.compile(FIXED)
    cache = started()
    re.compile(FIXED)
    cache.save()
    started()
    with monkeypatch.context() as patched:
        patched.setattr(re._parser, "parse", None)
        again = re.compile(FIXED)
    assert again == wanted and again is not wanted
    assert again.search("see Größe-12").groupdict() == {"word": "Größe"}


def test_users_text_is_not_stored_and_damage_is_not_trusted(project):
    project.add("Use Zanzibar", "accepted")
    first = project.spawn("search", "zanzibar").communicate()
    assert "ADR-0001" in first[0] and b"anzibar" not in stored().read_bytes()
    data = stored().read_bytes()
    for damaged in (data[:-10], data[:500] + b"\xff" * 20 + data[520:], b""):
        stored().write_bytes(damaged)
        assert project.spawn("search", "zanzibar").communicate() == first


def test_a_plain_question_loads_no_click_and_gets_the_same_answer(project):
    project.add("Use Kafka", "accepted")
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    out, imported = project.spawn("search", "--json", "kafka", env=env).communicate()
    assert "click" not in imported
    assert out == project.run("search", "kafka", "--limit", 10, "--json").out
