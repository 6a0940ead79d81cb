"""Epics in words, for a person at a terminal."""

from collections.abc import Iterable

from lifecycle.cli.output import inert_line
from lifecycle.planning.views import Document


def moved(result: Document) -> str:
    lines = [inert_line(f"{result['id']} is now {result['state']}. {result['reason']}")]
    if result["adr"] in result["also_changed"]:
        lines.append(f"{result['adr']} is {result['adr_status']}.")
    if result["state"] == "ready":
        lines.append(f"The handoff is {result['handoff']}.")
    untriaged = [item for item in result["feedback"] if item["status"] == "untriaged"]
    return "\n".join([*lines, *_section("To triage", feedback(result | {"feedback": untriaged}))])


def options(document: Document) -> str:
    return "\n".join(_options(document))


def feedback(document: Document) -> list[str]:
    waits_for = {debt["id"]: f" as {debt['id']}, for {debt['epic']}" for debt in document["debt"]}
    return [
        inert_line(
            f"{item['id']} ({item['status']}{waits_for.get(item['debt'], '')}) {item['text']}"
        )
        for item in document["feedback"]
    ]


def whole(epic: Document) -> str:
    changed = "" if epic["handoff_intact"] else " (its fixed layers have been changed)"
    facts = {
        "State": f"{epic['state']} (fidelity: {epic['fidelity']}; lane: {epic['lane']})",
        "Reason": epic["reason"],
        "Turn": epic["role"],
        "ADR": epic["adr"] and f"{epic['adr']} ({epic['adr_status'] or 'missing'})",
        "Handoff": epic["handoff"] and f"{epic['handoff']}{changed}",
    }
    owed = (debt for debt in epic["debt"] if debt["epic"] == epic["id"] and not debt["closed_at"])
    return "\n".join(
        [
            f"{epic['id']}: {epic['title']}",
            *(f"{name}: {inert_line(value)}" for name, value in facts.items() if value),
            "",
            epic["intent"],
            *_section("Acceptance criteria", epic["acceptance_criteria"]),
            *_section("Options", _options(epic)),
            *_section("Notes", (f"{note['actor']}: {note['text']}" for note in epic["notes"])),
            *_section("Feedback", feedback(epic)),
            *_section("Debt to pay off", (f"{debt['id']} {debt['text']}" for debt in owed)),
        ]
    )


def turn(brief: Document) -> str:
    if brief["id"] is None:
        return str(brief["task"])
    whose = f" The {brief['role']} ({brief['actor']}) is next." if brief["role"] else ""
    allowed = (f"{s['signal']} ({s['role'] or 'anyone'}) -> {s['to']}" for s in brief["allowed"])
    guarded = (signal for signal in brief["blocked"] if signal["code"] != "illegal_transition")
    return "\n".join(
        [
            inert_line(f"{brief['id']} is {brief['state']}.{whose} {brief['reason']}"),
            brief["task"],
            *(f"Meanwhile, for the {role}: {text}" for role, text in brief["meanwhile"].items()),
            *_section("Allowed", allowed),
            *_section("Blocked", (f"{s['signal']}: {s['message']} {s['hint']}" for s in guarded)),
        ]
    )


def _options(document: Document) -> list[str]:
    return [
        inert_line(f"{option['id']}: {option['title']} ({_standing(option)})")
        for option in document["options"]
    ]


def _standing(option: Document) -> str:
    if option["failure"]:
        return f"failed: {option['failure']['constraint']}"
    if option["standing"] == "chosen":
        return "chosen"
    standing = option["standing"].replace("_", " ")
    return f"{standing}; passes: {len(option['passes'])}, spread: {option['spread']:g}"


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {inert_line(line)}" for line in lines]
    return ["", f"{heading}:", *indented] if indented else []
