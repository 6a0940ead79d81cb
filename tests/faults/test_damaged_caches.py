import os
import random
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from lifecycle.project.cache import Cache

QUESTIONS = [
    ("list",),
    ("show", 2),
    ("search", "queue storage"),
    ("context", "src/part3/main.py", "src/part11/main.py"),
    ("epic", "list"),
    ("check",),
]


def cut(data, chance):
    return data[: -chance.choice([1, 10, 100, 4096, chance.randint(1, len(data))])]


def flip(data, chance, within=None):
    at = chance.randrange(min(within or len(data), len(data)))
    return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]


def flip_in_header(data, chance):
    return flip(data, chance, 100)


def zero(data, chance):
    at = chance.randrange(len(data))
    return (data[:at] + bytes(4096) + data[at + 4096 :])[: len(data)]


def excise(data, chance):
    at = chance.randrange(len(data))
    return data[:at] + data[at + 10 :]


def append(data, chance):
    return data + chance.randbytes(chance.choice([1, 4096]))


def reword(data, chance):
    """Leaves a database that SQLite finds sound."""
    return data.replace(b"accepted", b"rejected").replace(b"part3", b"part4")


DAMAGES = [cut, flip, flip_in_header, zero, excise, append, reword]


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """Large files have another kind of seal."""
    if request.param == "large":
        monkeypatch.setattr("lifecycle.project.cache.MAX_CHECKSUMMED_BYTES", 0)
    return request.param


@pytest.fixture
def caches(project):
    for n in range(12):
        project.write(f"src/part{n}/main.py", "import os\n")
        project.add(f"Use queue {n} for storage", "accepted", scope=[f"src/part{n}/**"])
    project.json("epic", "add", "E1", "--title", "T", "--intent", "I")
    project.commit()
    folder = Path(os.environ["ADRL_CACHE_DIR"])
    shutil.rmtree(folder)
    return folder


def answers(project):
    return [project.run(*question, "--json") for question in QUESTIONS]


def test_any_damage_to_any_cache_gives_the_fresh_answer(project, size, caches):
    fresh, chance = answers(project), random.Random(size)
    assert [run.status for run in fresh] == [0] * len(QUESTIONS)
    files = sorted(file for file in caches.rglob("*") if file.is_file() and file.stat().st_size)
    assert sum(file.suffix == ".db" for file in files) >= 2
    for damage in DAMAGES:
        for file in files:
            file.write_bytes(damage(file.read_bytes() or b"x", chance))
            assert answers(project) == fresh, (file.name, damage.__name__)


def test_ten_bytes_cut_from_each_cache_hide_no_decision(project, caches):
    paths = [f"src/part{n}/main.py" for n in range(12)]
    fresh = [project.json("context", path) for path in paths]
    for file in list(caches.rglob("*.db")):
        file.write_bytes(file.read_bytes()[:-10])
        assert [project.json("context", path) for path in paths] == fresh


def test_sound_caches_are_neither_rebuilt_nor_written_by_a_read(project, size, caches, monkeypatch):
    monkeypatch.setattr(Cache, "discard", lambda *_, **__: pytest.fail("a sound cache was dropped"))
    answers(project)
    project.service.deprecate_adr(1, "Gone")
    next(project.folder.glob("0005*")).unlink()
    answers(project)
    stored = {file: file.read_bytes() for file in caches.rglob("*.db")}
    answers(project)
    catalog = next(file for file in stored if file.name == "index.db")
    # The catalog reads again the files that are too new for their times to be trusted.
    assert {file for file in stored if file.read_bytes() != stored[file]} <= {catalog}


class Notes(Cache):
    def __init__(self, file):
        super().__init__(file, ["CREATE VIRTUAL TABLE notes USING fts5(text)"])

    def _catch_up(self, db):
        pass

    def add(self, text):
        self.write(lambda db: db.execute("INSERT INTO notes VALUES (?)", (text,)))

    def count(self):
        return self.query("SELECT count(*) FROM notes")[0][0]


def count(file):
    with Notes(file) as notes:
        return notes.count()


def test_every_way_of_writing_keeps_the_seal(tmp_path, size):
    with Notes(file := tmp_path / "notes.db") as notes:
        notes.add("word " * 20_000)
        notes.write(lambda db: db.execute("DELETE FROM notes"))
        notes.add("one")
        notes.add("two")

        def abandoned(db):
            with db.transaction():
                db.execute("INSERT INTO notes VALUES (?)", ("word " * 600_000,))
                raise KeyError

        with pytest.raises(KeyError):
            notes.use(abandoned)
    assert count(file) == 2


def test_cache_may_grow_past_the_checksummed_size(tmp_path):
    for expected in range(1, 5):
        with Notes(file := tmp_path / "notes.db") as notes:
            notes.add("word " * 100_000)
        assert count(file) == expected


def test_writers_at_once_do_not_take_each_other_for_damage(tmp_path, size):
    def add_some():
        for _ in range(15):
            with Notes(tmp_path / "notes.db") as notes:
                notes.add("word")

    threads = [threading.Thread(target=add_some) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert count(tmp_path / "notes.db") == 60


def test_damage_under_an_open_cache_is_not_sealed_in(tmp_path, size):
    with Notes(file := tmp_path / "notes.db") as notes:
        notes.add("one")
        with closing(sqlite3.connect(file)) as other, other:
            other.execute("UPDATE notes SET text = 'forged'")
        notes.add("two")
    with Notes(file) as notes:
        assert notes.query("SELECT text FROM notes") == [("two",)]
