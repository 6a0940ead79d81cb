import os
import random
import shutil
import sqlite3

import pytest

from lifecycle.search import semantic, vectors
from tests.faults.test_damaged_caches import DAMAGES
from tests.search.local_model import model_folder

PARAPHRASE = "how do people sign in?"


@pytest.fixture
def indexed(project, record):
    record(1, "Authenticate with OAuth", "Users log on through the company's identity provider.")
    record(2, "Compress backups", "Nightly dumps are gzipped.")
    return project.json("index", "--semantic", "--model", model_folder())


def test_vectors_find_a_paraphrase_until_they_are_skipped_or_turned_off(project, indexed, found):
    assert indexed["embedded"] == 2
    assert found(PARAPHRASE) == [1]
    assert found(PARAPHRASE, "--lexical") == found(PARAPHRASE, "--status", "rejected") == []
    assert found("zebra crossing") == []
    assert project.json("index", "--no-semantic")["semantic"] is False
    assert found(PARAPHRASE) == []


def test_an_interrupted_indexing_resumes(project, indexed, monkeypatch):
    def interrupt(label, done, total):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("lifecycle.cli.output.show_progress", interrupt)
        assert project.run("index", "--rebuild").status == 130
    assert [project.json("index")["embedded"] for _ in range(2)] == [1, 0]


def test_stale_vectors_are_renewed_or_left_out(project, indexed, record, found, monkeypatch):
    record(1, "Paint the shed", "It is blue.")
    with monkeypatch.context() as patch:
        patch.setattr(semantic, "_CATCH_UP_SECONDS", 0)
        assert (found(PARAPHRASE), found("shed")) == ([], [1])
        assert "1 record(s) were searched by words alone" in project.run("search", "shed").err
    assert found("which colour?") == [1]


def test_damaged_vectors_are_rebuilt(project, indexed, found):
    db = sqlite3.connect(project.service.workspace.cache_dir / "vectors.db")
    db.executescript("UPDATE vectors SET matrix = x'0102'")
    db.close()
    project.run("search", PARAPHRASE)
    assert found(PARAPHRASE) == [1]


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_damage_to_the_vectors_gives_the_fresh_answer(project, indexed, damage):
    fresh, chance = project.json("search", PARAPHRASE), random.Random(damage.__name__)
    assert len(fresh) == 1
    file = project.service.workspace.cache_dir / "vectors.db"
    for _ in range(3):
        file.write_bytes(damage(file.read_bytes(), chance))
        assert project.json("search", PARAPHRASE) == fresh


@pytest.mark.parametrize("lost", ["model", "choice"])
def test_without_its_model_search_still_works_and_says_so(project, record, tmp_path, lost):
    record(1, "Use Kafka")
    copy = shutil.copytree(model_folder(), tmp_path / "model", copy_function=os.symlink)
    project.json("index", "--model", copy)
    vectors.load.cache_clear()
    if lost == "model":
        shutil.rmtree(copy)
    else:
        (project.service.workspace.cache_dir / "semantic.json").write_text("[")
    run = project.run("search", "kafka")
    assert (run.status, "ADR-0001" in run.out, "by words alone" in run.err) == (0, True, True)


def test_a_repository_cannot_choose_the_model(project, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    asked = set()

    def offline(name, file, **options):
        asked.add(name)
        raise ConnectionError

    monkeypatch.setattr(hub, "hf_hub_download", offline)
    project.write(".adrl.toml", '[search]\nmodel = "someone/else"\n')
    project.write(f"{vectors.DEFAULT_MODEL}/model.onnx", "")
    run = project.run("index", "--semantic", "--json")
    assert (run.json["error"]["code"], asked) == (
        "model_unavailable",
        {vectors.DEFAULT_MODEL},
    )


def test_a_wrong_folder_or_a_missing_extra_gets_one_line(project, monkeypatch):
    model_folder()
    assert "tokenizer.json" in project.run("index", "--model", project.root).err
    monkeypatch.setattr(vectors, "find_spec", lambda name: None)
    assert "`semantic` extra" in project.run("index", "--semantic").err


def test_scripts_that_the_model_cannot_read_are_ranked_by_words(project, indexed, record, found):
    record(3, "Кэширование каталога товаров", "Мы используем Redis для кэширования каталога")
    record(4, "使用消息队列处理订单", "我们决定使用消息队列处理所有订单")
    record(5, "استخدام قاعدة البيانات", "قررنا استخدام التخزين المؤقت")
    project.json("index")
    assert found("почему слон") == found("为什么看电视") == []
    assert (found("каталог"), found("消息队列"), found("redis")[0]) == ([3], [4], 3)
    assert found(PARAPHRASE) == [1]
