"""The plugin in the real Claude Code, where adrl is neither on the PATH nor in the settings."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.hosts.harness import allow
from tests.hosts.scripted_model import Call
from tests.hosts.shop import BRIEFED, REMARK, titles

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = "mcp__plugin_adrl_adrl__"
QUESTION = "Which database should the billing service use?"
OPTIONS = [{"label": name, "description": name} for name in ("PostgreSQL", "SQLite")]
ASKED = {"question": QUESTION, "header": "Database", "options": OPTIONS, "multiSelect": False}
ASK = Call("AskUserQuestion", {"questions": [ASKED]})

pytestmark = pytest.mark.skipif(
    not os.environ.get("ADRL_TEST_INSTALL"), reason="set ADRL_TEST_INSTALL=1 to build and install"
)


def person(tool, given):
    answers = {"answers": {QUESTION: "PostgreSQL"}} if tool == "AskUserQuestion" else {}
    return allow(given | answers)


def once_connected(*steps):
    """On first use the server is still starting, and the host does not wait for it."""
    left = iter(steps)

    def step(request):
        is_ready = f"{TOOLS}search" in request.tools + request.text
        return next(left, "Done.") if is_ready else Call("Bash", {"command": "sleep 1"})

    return [step] * 200


@pytest.fixture(scope="module")
def marketplace(tmp_path_factory):
    """What a clone of this repository holds."""
    copy = tmp_path_factory.mktemp("market place")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    return copy


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The dependencies, since the host has no network. adrl itself is not among them."""
    folder = tmp_path_factory.mktemp("wheels")
    settings = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    project, building = settings["project"], settings["build-system"]["requires"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["mcp"], *building]
    pip = [sys.executable, "-m", "pip", "wheel", "-qq", "-c", CHECKOUT / "constraints.txt"]
    subprocess.run([*pip, "--wheel-dir", folder, *needed], check=True)
    return folder


@pytest.fixture
def plugged(claude_code, marketplace, wheels):
    (claude_code.bin / "adrl").rename(claude_code.bin / "adrl.off")
    for name in ("python", "python3"):
        (claude_code.bin / name).symlink_to(Path(sys.executable).resolve())
    (claude_code.bin / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    claude_code.environment |= {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
        "PIP_CONFIG_FILE": os.devnull,
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": str(wheels),
        # Else the results would depend on the speed of the machine.
        "MCP_TIMEOUT": "500000",
    }
    for words in (["marketplace", "add", str(marketplace)], ["install", "adrl@adr-lifecycle"]):
        done = claude_code.execute(["claude", "plugin", *words], [])
        assert done.status == 0, done
    return claude_code


@pytest.mark.parametrize("name", ["plugin.json", "marketplace.json"])
def test_claude_code_validates_the_manifests(claude_code, marketplace, name):
    file = str(marketplace / ".claude-plugin" / name)
    done = claude_code.execute(["claude", "plugin", "validate", file, "--strict"], [])
    assert done.status == 0, done.out


@pytest.mark.parametrize("setup", ["pip", "settings too", "settings without adrl"])
def test_the_briefing_an_answer_and_a_request_each_reach_the_model_once(plugged, shop, setup):
    if setup == "pip":
        (plugged.bin / "uv").unlink()
        shop.write("venv.py", "raise SystemExit('the project ran as part of the installation')")
    else:
        shop.json("install", "claude")
    if setup == "settings too":
        (plugged.bin / "adrl.off").rename(plugged.bin / "adrl")
    steps = [
        ASK,
        Call(f"{TOOLS}assist_next", {"kind": "distill", "record": 2}),
        Call("Bash", {"command": "adrl --version"}),
    ]
    last = plugged.run("Ask me.", once_connected(*steps), person=person).requests[-1]
    once = (f"{BRIEFED}.", "adrl has recorded", '"answer_schema"', "- adrl:adrl: ")
    assert {text: last.text.count(text) for text in once} == dict.fromkeys(once, 1)
    version = json.loads((CHECKOUT / ".claude-plugin/plugin.json").read_text())["version"]
    assert f"adrl {version}" in last.text
    assert "PostgreSQL" in titles(shop, "accepted")[-1]
    assert f"{TOOLS}transition" not in last.tools + last.text


def test_without_records_it_says_nothing_and_writes_nothing(plugged, project):
    project.write("app.py", "")
    project.commit()
    before = sorted(project.root.rglob("*"))
    outcome = plugged.run(
        "We will use Kafka, not NATS.", once_connected(ASK, REMARK), person=person
    )
    assert f"{TOOLS}search" in outcome.requests[-1].tools + outcome.requests[-1].text
    assert outcome.first_seen("hook additional context") is None
    assert outcome.first_seen("before changing files") is None
    assert sorted(project.root.rglob("*")) == before
