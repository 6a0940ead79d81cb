"""Epics in words, for a person at a terminal."""

from collections.abc import Iterable

from lifecycle.cli.output import inert_line
from lifecycle.planning.brief_types import Brief, NothingDue
from lifecycle.planning.results import EpicResult, EpicView, EscalationView, OptionView


def moved(result: EpicResult) -> str:
    lines = [inert_line(f"{result['id']} is now {result['state']}. {result['reason']}")]
    if result["adr"] in result["also_changed"]:
        lines.append(f"{result['adr']} is {result['adr_status']}.")
    if result["state"] == "ready":
        lines.append(f"The handoff is {result['handoff']}.")
    return "\n".join([*lines, *_section("To triage", feedback(result, "untriaged"))])


def options(document: EpicView) -> str:
    return "\n".join(_options(document))


def feedback(document: EpicView, status: str = "") -> list[str]:
    waits_for = {debt["id"]: f" as {debt['id']}, for {debt['epic']}" for debt in document["debt"]}
    return [
        inert_line(
            f"{item['id']} ({item['status']}{waits_for.get(item['debt'], '')}) {item['text']}"
        )
        for item in document["feedback"]
        if status in ("", item["status"])
    ]


def whole(epic: EpicView) -> str:
    changed = "" if epic["handoff_intact"] else " (its fixed layers have been changed)"
    facts = {
        "State": f"{epic['state']} (fidelity: {epic['fidelity']}; lane: {epic['lane']})",
        "Reason": epic["reason"],
        "Waits for": epic["waits_for"],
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
            *_section("Escalations", map(_escalation, epic["escalations"])),
            *_section("Feedback", feedback(epic)),
            *_section("Debt to pay off", (f"{debt['id']} {debt['text']}" for debt in owed)),
        ]
    )


def turn(brief: Brief | NothingDue) -> str:
    if brief["id"] is None:
        return brief["task"]
    whose = f" It waits for {brief['waits_for']}." if brief["waits_for"] else ""
    if brief["due"]:
        whose = f" The {brief['role']} ({brief['actor']}) is next."
    allowed = (f"{s['signal']} ({s['role'] or 'anyone'}) -> {s['to']}" for s in brief["allowed"])
    findings = brief["context"]["findings"]
    guarded = (signal for signal in brief["blocked"] if signal["code"] != "illegal_transition")
    return "\n".join(
        [
            inert_line(f"{brief['id']} is {brief['state']}.{whose} {brief['reason']}"),
            brief["task"],
            *(f"Meanwhile, for the {role}: {text}" for role, text in brief["meanwhile"].items()),
            *_section("Findings", (f"{f['file']}:{f['line']}: {f['message']}" for f in findings)),
            *_section("Allowed", allowed),
            *_section("Blocked", (f"{s['signal']}: {s['message']} {s['hint']}" for s in guarded)),
        ]
    )


def _options(document: EpicView) -> list[str]:
    return [
        inert_line(f"{option['id']}: {option['title']} ({_standing(option)})")
        for option in document["options"]
    ]


def _standing(option: OptionView) -> str:
    if option["failure"]:
        return f"failed: {option['failure']['constraint']}"
    if option["standing"] == "chosen":
        return "chosen"
    standing = option["standing"].replace("_", " ")
    tally = f"{standing}; passes: {len(option['passes'])}, spread: {option['spread']:g}"
    return f"{tally}. {option['why_not']}" if option["why_not"] else tally


def _escalation(raised: EscalationView) -> str:
    said = f"{raised['actor']} ({raised['outcome']}): {raised['evidence']} {raised['constraint']}"
    return f"{said} Answer: {raised['answer']}" if raised["answer"] else said


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {inert_line(line)}" for line in lines]
    return ["", f"{heading}:", *indented] if indented else []
