"""The product as users get it. Builds environments, so it runs where ADRL_TEST_INSTALL is set."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.skipif(
    not os.environ.get("ADRL_TEST_INSTALL"), reason="set ADRL_TEST_INSTALL=1 to build and install"
)


def output_of(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_bare_install_runs_the_demo_beside_a_module_named_prompts(tmp_path, source):
    if source == "wheel":
        output_of(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=CHECKOUT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    python = os.environ.get("ADRL_TEST_OLDEST_PYTHON", sys.executable)
    output_of(python, "-m", "venv", "env", cwd=tmp_path)
    programs = tmp_path / "env" / "bin"
    output_of(
        programs / "pip", "install", "-c", CHECKOUT / "constraints.txt", package, cwd=tmp_path
    )
    (tmp_path / "prompts.py").write_text("raise SystemExit('the wrong prompts')")

    assert "ADR-0001 is now superseded" in output_of(programs / "adrl", "demo", cwd=tmp_path)
    assert "Publish:" in output_of(programs / "python", "-m", "lifecycle", "--help", cwd=tmp_path)
    for prompt in (CHECKOUT / "prompts").rglob("*.md"):
        name = prompt.relative_to(CHECKOUT / "prompts").with_suffix("").as_posix()
        code = f"from detectors.llm.client import load_prompt; print(load_prompt({name!r}))"
        assert output_of(programs / "python", "-c", code, cwd=tmp_path).strip()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_as_the_readme_says_it_runs_the_tutorial(tmp_path, monkeypatch, source):
    uv = Path(sys.executable).with_name("uv")
    if source == "wheel":
        output_of(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, cwd=CHECKOUT)
    url = next(tmp_path.glob("*.whl")).as_uri() if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    pinned = ("--python", sys.executable, "--constraints", CHECKOUT / "constraints.txt")
    output_of(uv, "tool", "install", *pinned, f"adr-lifecycle[mcp] @ {url}", cwd=tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")

    tutorial = (CHECKOUT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```$", tutorial))
    script += "touch CLAUDE.md && adrl install && adrl doctor && cat .claude/skills/adrl/SKILL.md"
    printed = output_of("bash", "-ec", script, cwd=tmp_path)
    assert "stopped" in printed
    assert "ADR-0002 is now accepted" in printed
    assert "`adrl mcp --propose-only` starts." in printed
    assert "name: adrl" in printed
