"""The project that the hosts work in, and what its records say."""

BRIEFED = "Keep money in integer cents"
FOR_FILE = "Publish order events to NATS"
DEAD_END = "Two outages came from lost writes"
#: From the line that opens the records of a file.
FILE_CONTEXT = "that apply to"
REQUEST = "Store the orders in MongoDB."
REMARK = "I chose Redis for the session store instead of Memcached, because we need persistence."
DENIED = "This edit was denied"
EVENTS = "src/orders/events.py"
PROPOSAL = {"title": "Use gRPC between services", "decision": "Services call each other by gRPC."}


def fill(project):
    project.write(EVENTS, "import json\n")
    project.add(BRIEFED, "accepted")
    project.add(FOR_FILE, "accepted", scope=["src/orders/**"])
    project.service.reject_adr(project.add("Store the orders in MongoDB"), DEAD_END)
    return project


def forbid_requests(project):
    project.json("rule", "add", project.add("Use httpx", "accepted"), "--forbid-import", "requests")
    project.write(".adrl.toml", "enforce.deny_edits = true\n")


def noticed(project):
    """The titles of what is proposed or waits in the inbox, as one text."""
    queued = [item["title"] for item in project.json("inbox")]
    return "\n".join([*titles(project, "proposed"), *queued])


def titles(project, status):
    return [record["title"] for record in project.json("list") if record["status"] == status]
