from pathlib import Path
from xml.etree import ElementTree

from tests.docs.test_manual import blocks, execute
from tools import record_demo


def test_the_picture_tells_the_story_from_discover_to_enforce():
    text = "".join(ElementTree.fromstring(record_demo.draw(record_demo.record())).itertext())
    told = ["$ adrl discover", "Replace Requests with HTTPX", "ADR-0001 is accepted"]
    told += ["$ adrl context", "$ adrl enforce", "shop/payments/payout.py"]
    assert [text.index(part) for part in told] == sorted(text.index(part) for part in told)
    assert "$ adrl capture" not in text


def test_the_tutorial_runs_as_written(project):
    page = Path(__file__).parents[2] / "docs/tutorial.md"
    done = execute("sh", "".join(text for _, text in blocks(page, "sh")))
    assert (done.returncode, "\nstopped\n" in done.stdout) == (0, True), done.stdout
    assert "shop/payments/payout.py:1: error" in done.stdout
    assert project.run("demo", "--sample", "shop").status == 2
