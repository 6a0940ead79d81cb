import json


def test_a_wide_record_in_a_component_applies_to_that_component(project):
    project.add("Use Python", "accepted")
    project.write("gateway/src/main.rs", "fn main() {}\n")
    project.write(
        "gateway/adr/0001-rust.md", "# Use Rust\n\nStatus: accepted\n\n## Decision\n\nRust.\n"
    )
    project.commit()
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)})
    briefing = project.run("hook", "claude", stdin=start).out
    assert (briefing.count("to all of gateway"), briefing.count("project-wide")) == (1, 1)
