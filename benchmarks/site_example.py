"""A made-up project with records in every status and epics at every stage."""

import datetime as dt
from pathlib import Path
from typing import Any, Final

from lifecycle.planning.service import SyncEpicService

# Title, status, tags, context, decision, and any link.
_RECORDS: Final = (
    (
        "Keep orders in MongoDB",
        "superseded by ADR-0004",
        "storage",
        "The shape of an order changes every week while we look for our market.",
        "Each order is one MongoDB document, so that a new field needs no migration.",
        "",
    ),
    (
        "Poll the carriers for tracking updates",
        "superseded by ADR-0008",
        "carriers",
        "Only two of our five carriers can push tracking events.",
        "A worker asks every carrier about every open parcel each ten minutes.",
        "",
    ),
    (
        "Store money as integer minor units",
        "accepted",
        "billing",
        "Two invoices in March were a cent out because of floating-point sums.",
        "An amount is an integer of the currency's smallest unit, kept beside its ISO code.",
        "",
    ),
    (
        "Move orders to PostgreSQL",
        "accepted",
        "storage",
        "A refund must change an order, its parcels and the ledger together, or not at all.",
        "Orders live in PostgreSQL. Details that vary by carrier go in one `jsonb` column.",
        "Supersedes ADR-0001",
    ),
    (
        "Split the monolith into a service per carrier",
        "rejected",
        "carriers",
        "One slow carrier can hold up label printing for all of them.",
        "Four engineers cannot run nine services. A worker pool per carrier isolates them as well.",
        "Relates to ADR-0008",
    ),
    (
        "Publish events through an outbox",
        "accepted",
        "messaging, storage",
        "A crash between the commit and the publish loses the event.",
        "An event is written in its order's transaction, and a relay publishes it afterwards.",
        "Relates to ADR-0004",
    ),
    (
        "Partition the parcels table by month",
        "proposed",
        "storage",
        "Vacuuming the parcels table now takes most of the night.",
        "Parcels are partitioned by the month of dispatch, and archived after two years.",
        "Amends ADR-0004",
    ),
    (
        "Take tracking updates by webhook",
        "accepted",
        "carriers, messaging",
        "Polling now spends four fifths of our API quota on parcels that have not moved.",
        "Carriers push to one signed endpoint. A nightly sweep catches what they miss.",
        "Supersedes ADR-0002\n* Relates to ADR-0006",
    ),
)
_SCOPES: Final = {4: "scope: [services/orders/**]\n", 8: "scope: [services/tracking/**]\n"}


def write_records(root: Path) -> None:
    folder = root / "docs" / "decisions"
    folder.mkdir(parents=True)
    (root / ".adrl.toml").write_text('[site]\ntitle = "Parcel Platform"\ncode = true\n')
    for number, (title, status, tags, context, decision, links) in enumerate(_RECORDS, 1):
        date = dt.date(2024, 11, 4) + dt.timedelta(days=53 * number)
        (folder / f"{number:04d}-{title.lower().replace(' ', '-')}.md").write_text(
            f"---\nstatus: {status}\ndate: {date}\ntags: [{tags}]\n{_SCOPES.get(number, '')}"
            f"---\n\n# {title}\n\n"
            f"## Context\n\n{context}\n\n## Decision\n\n{decision}\n"
            + (f"\n## Links\n\n* {links}\n" if links else "")
        )


def plan_epics(root: Path) -> None:
    """One is done after a failed first choice, one is under way, and it left debt to a third."""
    epics = SyncEpicService(root)

    def weigh(epic: str, *options: str) -> None:
        for option, score in zip(options, (0.9, 0.6), strict=False):
            scores = {"constraints": score, "farley": 0.8, "adzic": 0.7, "debt": score}
            evaluation = {"option": option, "viable": True, "scores": scores | {"learnings": 0.8}}
            for _ in range(3):
                epics.evaluate(epic, evaluation, actor="lisa")

    def start(epic: str, title: str, intent: str, options: dict[str, tuple[str, str]]) -> None:
        criteria = ["It holds at twice the load of last December."]
        outline = {"title": title, "intent": intent, "acceptance_criteria": criteria}
        epics.add(epic, outline, actor="lisa")
        proposals = [{"id": k, "title": t, "approach": a} for k, (t, a) in options.items()]
        epics.options(epic, {"options": proposals}, actor="lisa")
        weigh(epic, *options)

    def build(epic: str, signal: str, option: str, rationale: str) -> None:
        epics.signal(epic, signal, {"option": option, "rationale": rationale}, actor="lisa")
        epics.signal(epic, "tick", actor="ralph")
        epics.signal(epic, "ralph_done", actor="ralph")

    quotes = {
        "memory": ("Cache quotes in each worker", "Keep the last hour of quotes in memory."),
        "redis": ("Cache quotes in Redis", "Share one cache, keyed by route and weight band."),
    }
    start("quotes", "Faster rate quotes", "Checkout shows prices within 300 ms.", quotes)
    build("quotes", "lisa_ready", "memory", "It adds nothing that we must operate.")
    failure = {
        "evidence": "Two workers quoted different prices for one basket.",
        "constraint": "All workers must see the same quote.",
    }
    epics.signal("quotes", "bart_fail_adr", failure, actor="bart")
    weigh("quotes", "redis")
    build("quotes", "lisa_redecide", "redis", "One cache gives one price.")
    approval: dict[str, Any] = {
        "verdict": "confirmed",
        "evidence": "The 95th percentile was 140 ms in the load test.",
        "feedback": [{"text": "Nothing clears the cache when a tariff changes."}],
        "retrospective": {"next_epic": "Test with several workers.", "decomposability": ""},
    }
    item = epics.signal("quotes", "bart_ok", approval, actor="bart")["feedback"][0]["id"]
    tariffs = {"title": "Self-service tariffs", "intent": "Operations upload tariffs themselves."}
    epics.add("tariffs", tariffs, actor="lisa")
    epics.triage("quotes", {"item": item, "as": "defer", "epic": "tariffs"}, actor="lisa")
    epics.signal("quotes", "lovejoy_merge", actor="lovejoy")
    labels = {
        "queue": ("Render labels from a queue", "Workers render ahead of the packing bench."),
        "printer": ("Render labels on the printer", "Send ZPL and let the printer draw it."),
    }
    start("labels", "Print labels in bulk", "A bench prints 500 labels without a pause.", labels)
    build("labels", "lisa_ready", "queue", "It works with every printer that we own.")
