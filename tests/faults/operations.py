"""Every operation that changes several files: each prepares a project and gives its command."""


def _two_and_a_successor(project):
    old = [project.add(title, "accepted") for title in ("First", "Second")]
    return project.add("Both", links=[{"kind": "supersedes", "target": id} for id in old])


def accept(project):
    return ["accept", _two_and_a_successor(project)]


def verdict(project):
    return ["verdict", _two_and_a_successor(project), "confirmed", "--evidence", "Measured"]


def undo(project):
    project.service.accept_adr(_two_and_a_successor(project))
    return ["undo", 3, "--reason", "Mistake"]


def new(project):
    return ["new", "New", "--status", "accepted", "--supersedes", project.add("Old", "accepted")]


def supersede(project):
    return ["supersede", project.add("Old", "accepted"), "--by", project.add("New", "accepted")]


def link(project):
    return ["link", project.add("A"), project.add("B"), "--kind", "amends"]


def renumber(project):
    project.service.accept_adr(_two_and_a_successor(project))
    return ["renumber", 3, "--to", 9]


OPERATIONS = [accept, verdict, undo, new, supersede, link, renumber]
