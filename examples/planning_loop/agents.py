"""Four scripted agents. Each reads the brief on standard input, and prints its actions.

They keep no state of their own. The implementer writes real code and the reviewer runs it, so
each verdict follows from what the code does.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OPTIONS = {
    "orders": {
        "json": ("Keep orders in a JSON file", "Load the file at start, and save it on each sale."),
        "sqlite": ("Keep orders in SQLite", "Insert one row for each sale, in a transaction."),
    },
    "totals": {
        "query": ("Compute totals in SQL", "Sum the orders table on request, using an index."),
        "counter": ("Keep running totals", "Update a second table on each sale."),
    },
}

WEAKNESSES = {"sqlite": "Its tests need a schema.", "counter": "The two tables can drift apart."}

JSON_STORE = """\
import json, os

class Orders:
    def __init__(self, path):
        self.path = path
        self.rows = json.load(open(path)) if os.path.exists(path) else []

    def add(self, customer, amount):
        self.rows.append([customer, amount])
{saving}
    def count(self):
        return len(self.rows)
"""
SAVING = '        with open(self.path, "w") as file:\n            json.dump(self.rows, file)\n'
SQLITE_STORE = """\
import sqlite3

class Orders:
    def __init__(self, path):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.execute("CREATE TABLE IF NOT EXISTS orders (customer, amount)")

    def add(self, customer, amount):
        self.db.execute("INSERT INTO orders VALUES (?, ?)", (customer, amount))

    def count(self):
        return self.db.execute("SELECT count(*) FROM orders").fetchone()[0]
"""
TOTALS = """\
def totals(orders):
    orders.db.execute("CREATE INDEX IF NOT EXISTS by_customer ON orders (customer)")
    return dict(orders.db.execute("SELECT customer, sum(amount) FROM orders GROUP BY customer"))
"""


def action(op: str, /, **values: Any) -> Json:
    return {"op": op, "input": values}


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], text=True)


def planner(epic: str, context: Json) -> list[Json]:
    if context["feedback"]:
        deferral = {"as": "defer", "epic": "totals"}
        return [action("triage", item=item["id"], **deferral) for item in context["feedback"]]
    if not context["acceptance_criteria"]:
        return [action("edit", acceptance_criteria=["Sales of 2 and 3 to Ann total 5."])]
    if not context["options"]:
        options = [
            {"id": name, "title": title, "approach": approach}
            for name, (title, approach) in OPTIONS[epic].items()
        ]
        return [action("options", options=options)]
    stable = [option for option in context["options"] if option["standing"] == "stable"]
    choice = max(stable, key=lambda option: sum(option["means"].values()))["id"]
    signal = "lisa_redecide" if context["hypothesis"] else "lisa_ready"
    why = "It is the simplest option that meets every known constraint."
    return [action(signal, option=choice, rationale=why, scope=[f"{epic}.py"])]


def one_pass(option: str) -> list[Json]:
    weakness = WEAKNESSES.get(option, "")
    names = ("constraints", "farley", "adzic", "debt", "learnings")
    scores = dict.fromkeys(names, 0.8) | ({"farley": 0.6} if weakness else {})
    return [action("evaluate", option=option, viable=True, scores=scores, notes=weakness)]


def implementer(epic: str, context: Json) -> list[Json]:
    if epic == "totals":
        code = TOTALS
    elif "SQLite" in context["hypothesis"]["title"]:
        code = SQLITE_STORE
    else:
        # The first attempt forgets to save. Feedback puts that right.
        code = JSON_STORE.format(saving=SAVING if context["feedback"] else "")
    Path(f"{epic}.py").write_text(code)
    git("add", f"{epic}.py")
    git("commit", "-q", "--allow-empty", "-m", context["hypothesis"]["title"])
    return [action("note", text=f"Wrote {epic}.py."), action("ralph_done")]


def holds(check: str) -> bool:
    """Run a check on the code in this worktree, with `path` as a new data file."""
    with tempfile.TemporaryDirectory() as folder:
        script = f"from orders import Orders; path = {str(Path(folder, 'data'))!r}; {check}"
        return subprocess.run([sys.executable, "-B", "-c", script]).returncode == 0


def reviewer(epic: str, context: Json) -> list[Json]:
    sales = "a, b = Orders(path), Orders(path); a.add('Ann', 2)"
    if not holds(f"{sales}; assert Orders(path).count() == 1"):
        return [action("bart_fail_implementation", feedback=[{"text": "A restart loses orders."}])]
    if not holds(f"{sales}; b.add('Ann', 3); assert Orders(path).count() == 2"):
        evidence = "With two tills open, the second sale overwrote the first."
        return [action("bart_fail_adr", evidence=evidence, constraint="Tills write concurrently.")]
    if epic == "orders":
        approval = action(
            "bart_ok",
            verdict="partially_confirmed",
            evidence="Two tills on one machine kept both sales across a restart.",
            caveats=["It was shown on one machine only."],
            feedback=[{"text": "The orders table has no index on customer."}],
            retrospective={"next_epic": "Test with two tills first.", "decomposability": "Good."},
        )
        return [approval]
    if not holds(f"from totals import *; {sales}; b.add('Ann', 3); assert totals(a)['Ann'] == 5"):
        return [action("bart_fail_implementation", feedback=[{"text": "The total is wrong."}])]
    retrospective = {"next_epic": "", "decomposability": "One step was enough."}
    evidence = "Sales of 2 and 3 gave 5."
    return [action("bart_ok", verdict="confirmed", evidence=evidence, retrospective=retrospective)]


def releaser(epic: str, context: Json) -> list[Json]:
    # A turn that was killed is asked again, so each step looks at what is left to do.
    branch, worktree = f"feat/epic-{epic}", f"worktrees/epic-{epic}"
    if Path(worktree).exists():
        git("merge", "--squash", branch)
        if git("diff", "--cached", "--name-only"):
            git("commit", "-q", "-m", f"{context['title']} ({context['hypothesis']['id']})")
        git("worktree", "remove", "--force", worktree)
    if git("branch", "--list", branch):
        git("branch", "-D", branch)
    return [action("lovejoy_merge")]


if __name__ == "__main__":
    brief = json.load(sys.stdin)
    agents = {agent.__name__: agent for agent in (planner, implementer, reviewer, releaser)}
    agent, option = agents[brief["role"]], brief["evaluate"]
    actions = one_pass(option) if option else agent(brief["id"], brief["context"])
    print(json.dumps({"actions": actions}))
